-- Other star joins than those of the join suite, so that tuning for that one alone would show.
-- name: by_city
SELECT c.city, count(*), max(e.latency_ms) FROM events e JOIN customers c ON c.customer_id = e.customer_id GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: margin_by_day
SELECT date_trunc('day', e.ts), sum(e.amount - p.cost * e.clicks) FROM events e JOIN products p ON p.product_id = e.product_id WHERE e.amount > p.cost GROUP BY 1 ORDER BY 1;
-- name: one_city
SELECT e.browser, count(*), sum(e.amount) FROM events e JOIN customers c ON c.customer_id = e.customer_id WHERE c.city = 'city-42' GROUP BY 1 ORDER BY 1;
-- name: anti
SELECT e.device, count(*) FROM events e WHERE NOT EXISTS (SELECT 1 FROM products p WHERE p.product_id = e.product_id AND p.cost < 40) GROUP BY 1 ORDER BY 1;
-- clickhouse: SELECT e.device, count(*) FROM events e LEFT ANTI JOIN (SELECT product_id FROM products WHERE cost < 40) p ON p.product_id = e.product_id GROUP BY 1 ORDER BY 1;
-- name: not_in
SELECT count(*), sum(clicks) FROM events WHERE customer_id NOT IN (SELECT customer_id FROM customers WHERE gender = 'M');
-- name: text_key
SELECT r.region, count(*), sum(e.amount) FROM events e JOIN (SELECT 'search' AS channel, 'paid' AS region UNION ALL SELECT 'display', 'paid' UNION ALL SELECT 'email', 'owned' UNION ALL SELECT 'push', 'owned' UNION ALL SELECT 'social', 'earned') r ON r.channel = e.channel GROUP BY 1 ORDER BY 1;
-- name: composite_key
SELECT p.category, count(*), sum(e.amount) FROM events e JOIN (SELECT product_id, product_id % 20 AS tier, category FROM products) p ON p.product_id = e.product_id AND p.tier = e.clicks GROUP BY 1 ORDER BY 1;
-- name: repeated_keys
SELECT t.tag, count(*), sum(e.clicks) FROM events e JOIN (SELECT product_id, category AS tag FROM products UNION ALL SELECT product_id, brand FROM products) t ON t.product_id = e.product_id GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: three_sides
SELECT c.gender, p.category, count(*) FROM events e JOIN customers c ON c.customer_id = e.customer_id JOIN products p ON p.product_id = e.product_id JOIN customers a ON a.customer_id = e.account_id WHERE a.state = 'state-2' AND p.cost BETWEEN 10 AND 30 GROUP BY 1, 2 ORDER BY 1, 2;
-- name: top_accounts
SELECT e.country, count(*) FROM events e JOIN (SELECT account_id FROM events GROUP BY 1 ORDER BY sum(clicks) DESC, 1 LIMIT 100) t ON t.account_id = e.account_id GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: sparse_key
SELECT e.channel, count(*) FROM events e WHERE e.user_id IN (SELECT user_id FROM events WHERE status = 503 AND country = 'AB') GROUP BY 1 ORDER BY 1;
-- name: top_rows
SELECT e.event_id, p.brand, e.score FROM events e JOIN products p ON p.product_id = e.product_id WHERE p.category = 'category-3' ORDER BY e.score DESC, e.event_id LIMIT 10;
