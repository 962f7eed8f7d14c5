-- The kinds of query in scan.sql on other columns, and as BI tools write them. The engine is held
-- to the same ratios here, so that it cannot be tuned to one list of queries.
-- name: extremes
SELECT min(latency_ms), max(amount), sum(customer_id), avg(score), count(phrase) FROM events;
-- name: either_filter
SELECT count(*), sum(latency_ms) FROM events WHERE (amount > 500 OR device = 'tv') AND channel <> 'email';
-- name: weighted
SELECT status, browser, sum(latency_ms * clicks), avg(score * 2 + clicks), sum(amount + 1) FROM events WHERE score >= 10 GROUP BY 1, 2 ORDER BY 1, 2;
-- name: bands
SELECT CASE WHEN latency_ms < 50 THEN 'fast' WHEN latency_ms < 500 THEN 'fair' ELSE 'slow' END, count(*), sum(amount) FILTER (WHERE device = 'phone') FROM events GROUP BY 1 ORDER BY 1;
-- name: spread
SELECT device, stddev_samp(score), var_pop(latency_ms) FROM events GROUP BY 1 ORDER BY 1;
-- clickhouse: SELECT device, stddevSamp(score), varPop(latency_ms) FROM events GROUP BY 1 ORDER BY 1;
-- name: rollup
SELECT device, channel, count(*), sum(amount) FROM events GROUP BY ROLLUP (device, channel) ORDER BY 3 DESC, 4 DESC;
-- clickhouse: SELECT nullIf(device, ''), nullIf(channel, ''), count(*) AS n, sum(amount) AS total FROM events GROUP BY ROLLUP (device, channel) ORDER BY n DESC, total DESC;
-- name: by_product
SELECT product_id, avg(score), min(latency_ms), count(*) FROM events WHERE status = 200 GROUP BY 1 ORDER BY 4 DESC, 1 LIMIT 10;
-- name: by_account_country
SELECT account_id, country, sum(amount) FROM events GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- name: by_user_device
SELECT user_id, device, sum(clicks) FROM events GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- name: by_event
SELECT event_id, sum(amount) FROM events WHERE device <> 'phone' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: two_distincts
SELECT browser, count(DISTINCT customer_id), count(DISTINCT product_id) FROM events GROUP BY 1 ORDER BY 1;
-- name: distinct_urls
SELECT count(DISTINCT url) FROM events WHERE clicks > 0;
-- name: any_case
SELECT channel, count(*) FROM events WHERE phrase ILIKE '%MARING%' GROUP BY 1 ORDER BY 1;
-- name: by_prefix
SELECT upper(substring(url, 9, 4)), count(*), max(amount) FROM events WHERE url NOT LIKE '%ref=A%' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- name: median
SELECT device, percentile_cont(0.5) WITHIN GROUP (ORDER BY score) FROM events GROUP BY 1 ORDER BY 1;
-- clickhouse: SELECT device, quantileExactInclusive(0.5)(score) FROM events GROUP BY 1 ORDER BY 1;
-- name: second_page
SELECT ts, event_id, phrase FROM events WHERE phrase IS NOT NULL ORDER BY amount DESC, event_id LIMIT 50 OFFSET 50;
-- name: metabase_day
SELECT CAST(ts AS date), count(*), sum(amount) FROM (SELECT * FROM events) AS source GROUP BY 1 ORDER BY 1;
-- name: metabase_week
SELECT date_trunc('week', ts + interval '1 day') + interval '-1 day', count(DISTINCT account_id) FROM (SELECT * FROM events) AS source GROUP BY 1 ORDER BY 1;
-- clickhouse: SELECT toStartOfWeek(ts), count(DISTINCT account_id) FROM events GROUP BY 1 ORDER BY 1;
-- name: metabase_values
SELECT phrase FROM (SELECT * FROM events) AS source WHERE phrase IS NOT NULL GROUP BY 1 ORDER BY 1 LIMIT 1000;
-- name: superset_minutes
SELECT date_trunc('hour', ts) + interval '5 minutes' * floor(extract(minute FROM ts) / 5), sum(clicks) FROM events WHERE ts >= '2026-02-01 00:00:00' AND ts < '2026-02-08 00:00:00' GROUP BY 1 ORDER BY 1;
-- clickhouse: SELECT toStartOfFiveMinutes(ts), sum(clicks) FROM events WHERE ts >= '2026-02-01 00:00:00' AND ts < '2026-02-08 00:00:00' GROUP BY 1 ORDER BY 1;
-- name: grafana_series
SELECT floor(extract(epoch FROM ts) / 3600) * 3600, avg(score), max(latency_ms) FROM events GROUP BY 1 ORDER BY 1;
-- clickhouse: SELECT intDiv(toUnixTimestamp(ts), 3600) * 3600, avg(score), max(latency_ms) FROM events GROUP BY 1 ORDER BY 1;
-- name: tableau_text
SELECT CAST(status AS text), CAST(country AS text), sum(amount) FROM events GROUP BY 1, 2 ORDER BY 1 NULLS FIRST, 2 NULLS FIRST;
