-- Aggregates, GROUP BY, HAVING, DISTINCT, grouping sets and unnest.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
CALL fill_events();

-- Each aggregate, with PostgreSQL's type and scale
SELECT compare($$SELECT count(*), count(shop), count(doc), count(1), count(NULL::int) FROM t$$);
SELECT compare($$SELECT sum(shop), sum(id), sum(big), sum(amount), sum(score), sum(shop::real) FROM t$$);
SELECT compare($$SELECT avg(shop), avg(id), avg(big), avg(amount), avg(score), avg(shop::real) FROM t$$);
SELECT compare($$SELECT min(id), max(big), min(amount), max(score), min(ts), max(ts::date), min(country), max(note) FROM t$$);
SELECT compare($$SELECT var_pop(shop), var_samp(id), variance(big), stddev_pop(amount), stddev_samp(big), stddev(id) FROM t$$);
SELECT compare($$SELECT round(variance(score)::numeric, 6), round(stddev_pop(score)::numeric, 6) FROM t$$);
SELECT compare($$SELECT country, bool_and(ok), bool_or(ok), every(id > 0) FROM t GROUP BY 1$$);
SELECT compare($$SELECT ok, count(DISTINCT shop), count(DISTINCT note), sum(DISTINCT amount), avg(DISTINCT big), max(DISTINCT id) FROM t GROUP BY 1$$);
SELECT compare($$SELECT ok, count(*) FILTER (WHERE shop = 1), sum(6 / shop) FILTER (WHERE shop > 0), count(DISTINCT note) FILTER (WHERE ok) FROM t GROUP BY 1$$);

-- Percentiles
SELECT compare($$SELECT ok, percentile_cont(0.37) WITHIN GROUP (ORDER BY score), percentile_cont(0.25) WITHIN GROUP (ORDER BY id DESC) FROM t GROUP BY 1$$);
SELECT compare($$SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY amount), percentile_disc(0.1) WITHIN GROUP (ORDER BY country COLLATE "en-x-icu" DESC), percentile_disc(1) WITHIN GROUP (ORDER BY ts) FILTER (WHERE ok) FROM t$$);
SELECT compare($$SELECT g, (SELECT percentile_cont(g) WITHIN GROUP (ORDER BY id) FROM t) FROM unnest('{0,0.5,NULL}'::float8[]) g$$);
SELECT compare($$SELECT percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY 1 / shop) FROM t$$);
SELECT compare($$SELECT percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY 1 / shop) FILTER (WHERE shop > 0), percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY score + 'NaN'), percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY note), percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY amount / 3) FROM t$$);
SELECT compare($$SELECT ok, percentile_cont(ARRAY[0.9, 0.25, 0.9]) WITHIN GROUP (ORDER BY score DESC) FILTER (WHERE ok), percentile_disc('{0,0.5}'::float8[]) WITHIN GROUP (ORDER BY note COLLATE "en-x-icu") FROM t GROUP BY ROLLUP (1) ORDER BY GROUPING(ok), 1$$);
SELECT compare($$SELECT shop FROM t GROUP BY 1 ORDER BY (percentile_disc(ARRAY[0.1, 0.5]) WITHIN GROUP (ORDER BY amount))[2], 1 LIMIT 2$$);
SELECT compare($$SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY id) FROM t$$);
SELECT compare($$SELECT percentile_disc('NaN') WITHIN GROUP (ORDER BY id) FROM t WHERE id < 0$$);
SELECT compare($$SELECT percentile_cont(-1) WITHIN GROUP (ORDER BY id) FROM t WHERE id < 0 GROUP BY shop$$);
SELECT compare($$SELECT percentile_cont(-1) WITHIN GROUP (ORDER BY id) FROM t GROUP BY shop HAVING count(*) < 0 ORDER BY 1 LIMIT 1$$);
SELECT compare($$SELECT ok, olap.approx_count_distinct(note), olap.approx_percentile(score, 0.5), olap.approx_percentile(id, NULL) FROM t GROUP BY 1$$);
SELECT compare($$SELECT olap.approx_percentile(score, 2) FROM t$$);
SELECT compare($$SELECT olap.approx_percentile(score, 2) FROM t WHERE id < 0$$);
SELECT compare($$SELECT count(*), olap.approx_percentile(score, 2) FILTER (WHERE id < 0) FROM t$$);
SELECT compare($$SELECT count(p) FROM (SELECT percentile_cont(2) WITHIN GROUP (ORDER BY id) AS p FROM t WHERE id < 0 GROUP BY ok) s$$);

-- Keys
SELECT compare($$SELECT shop % 2, upper(country), sum(amount * shop) FROM t GROUP BY 1, 2$$);
SELECT compare($$SELECT doc ->> 'kind', count(*) FROM t GROUP BY 1$$);
SELECT compare($$SELECT count(*) FROM t GROUP BY ok$$);
SELECT compare($$SELECT ok FROM t GROUP BY ok$$);
SELECT compare($$SELECT shop + 1, shop * 2, count(*) FROM t WHERE shop < 2 GROUP BY shop, shop + 1$$);
SELECT compare($$SELECT 'all', ok, count(*) FROM t GROUP BY 1, 2$$);
SELECT compare($$SELECT 'all', count(*) FROM t GROUP BY 1$$);
SELECT compare($$SELECT 'all', count(*) FROM t WHERE id < 0 GROUP BY 1$$);
SELECT compare($$SELECT ok AS a, ok AS b, count(*) FROM t GROUP BY a, b$$);
SELECT compare($$SELECT shop, count(*) FROM t WHERE shop = 2 GROUP BY shop ORDER BY shop$$);
SELECT compare($$SELECT (SELECT 7), now() > '2000-01-01', count(*) FROM t GROUP BY 1, 2$$);
SELECT compare($$SELECT ok, (SELECT count(*) FROM generate_series(1, max(t.shop))) FROM t GROUP BY 1$$);

-- HAVING, and expressions over aggregates
SELECT compare($$SELECT shop, sum(amount) / count(*) FROM t GROUP BY 1 HAVING count(*) > 257 OR min(id) = 2 ORDER BY 2 DESC LIMIT 2$$);
SELECT compare($$SELECT shop FROM t GROUP BY 1 HAVING shop > 3 AND sum(id) > (SELECT 1000)$$);
SELECT compare($$SELECT shop FROM t GROUP BY 1 HAVING max(id) + random() >= 1799 AND count(*) > 0 ORDER BY 1$$);
SELECT compare($$SELECT 1 FROM t HAVING true$$);

-- DISTINCT
SELECT compare($$SELECT DISTINCT country FROM t$$);
SELECT compare($$SELECT DISTINCT ok, shop > 2 FROM t ORDER BY 1, 2 DESC LIMIT 4$$);
SELECT compare($$SELECT DISTINCT count(*) FROM t GROUP BY shop$$);

-- Grouping sets
SELECT compare($$SELECT ok, country, GROUPING(ok, country), GROUPING(country), count(*), sum(amount) FROM t GROUP BY ROLLUP (ok, country)$$);
SELECT compare($$SELECT ok, country, shop, count(DISTINCT note) FROM t GROUP BY shop, CUBE (ok, country)$$);
SELECT compare($$SELECT ok, count(*) FROM t GROUP BY GROUPING SETS (ok, ok, (), ()) HAVING ok IS NOT FALSE$$);
SELECT compare($$SELECT ok, count(*) FROM t GROUP BY DISTINCT ROLLUP (ok), ROLLUP (ok)$$);
SELECT compare($$SELECT ok, count(*), sum(id) FROM t WHERE id < 0 GROUP BY GROUPING SETS (ok, (), ())$$);
SELECT compare($$SELECT count(*) FROM t GROUP BY GROUPING SETS ((), ())$$);
SELECT compare($$SELECT shop + 1, shop, count(*) FROM t WHERE shop < 2 GROUP BY GROUPING SETS (shop + 1, shop)$$);
SELECT compare($$SELECT ok, count(*) FROM t GROUP BY ROLLUP (ok) HAVING GROUPING(ok) = 0 OR count(*) > 0 ORDER BY GROUPING(ok) DESC, 1 LIMIT 3$$);
SELECT compare($$SELECT ok, GROUPING(ok) FROM t GROUP BY ok$$);
SELECT compare($$SELECT label, half, count(*) FROM (SELECT 'x' AS label, id % 2 AS half FROM t) s GROUP BY ROLLUP (label, half)$$);
-- Only the answer: whether a constant key can be pushed depends on PostgreSQL's version.
SELECT split_part(compare($$SELECT 'x', count(*) FROM t GROUP BY ROLLUP (1)$$), E'\n', 1);

-- unnest
SELECT compare($$SELECT unnest(tags), count(*), sum(id) FROM t GROUP BY 1$$);
SELECT compare($$SELECT upper(unnest(tags)), count(DISTINCT id) FROM t WHERE ok GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3$$);
SELECT compare($$SELECT DISTINCT unnest(tags) FROM t$$);
SELECT compare($$SELECT tag, count(*) FROM t, unnest(t.tags) tag GROUP BY 1 ORDER BY 1$$);
SELECT compare($$SELECT tag, ok, count(*) FROM t CROSS JOIN LATERAL unnest(tags) tag WHERE shop > 1 AND tag <> 'a' AND (tag < 't' OR ok) GROUP BY 1, 2$$);
SELECT compare($$SELECT count(*), max(tag) FROM t JOIN unnest(tags) tag ON tag = 't' || shop$$);
SELECT compare($$SELECT count(*) FROM t, unnest(tags) tag WHERE now() < '2000-01-01'$$);
SELECT compare($$SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag, id FROM t) s WHERE id > 9 AND tag > 'a' GROUP BY 1$$);
SELECT compare($$SELECT id, tag FROM t, unnest(tags) tag ORDER BY id, tag LIMIT 4$$);
SELECT compare($$SELECT unnest(ARRAY[min(id), max(id)]) FROM t ORDER BY 1 DESC LIMIT 1$$);
SELECT compare($$SELECT tag, count(*) FROM t, unnest(array_append(tags, 'z')) tag GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 2$$);
SELECT compare($$SELECT n, count(*) FROM t, unnest(ARRAY[shop, id % 2]) n WHERE n < 2 GROUP BY 1$$);
SELECT compare($$SELECT word, count(*) FROM t, regexp_split_to_table(note, ' ') word GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 2$$);
SELECT compare($$SELECT jsonb_object_keys(doc), count(*) FROM t GROUP BY 1$$);
SELECT compare($$SELECT generate_series(4, shop), count(*) FROM t GROUP BY 1$$);
SELECT compare($$SELECT unnest(ARRAY[1, 2]), count(*) FROM t GROUP BY 1$$);
SELECT compare($$SELECT n, count(*) FROM (SELECT unnest(ARRAY[min(shop), max(shop)]) AS n FROM t GROUP BY ok) s GROUP BY 1$$);

-- Subqueries
SELECT compare($$SELECT count(*), max(n) FROM (SELECT note, count(*) AS n FROM t GROUP BY 1) s$$);
SELECT compare($$SELECT n, count(*) FROM (SELECT count(*) AS n FROM t GROUP BY note) s WHERE n < 3 GROUP BY 1 ORDER BY 1$$);
SELECT compare($$SELECT count(*) FROM (SELECT n FROM (SELECT count(*) AS n FROM t GROUP BY note) a GROUP BY 1) b$$);
SELECT compare($$WITH totals AS (SELECT shop, sum(amount) AS total FROM t GROUP BY 1) SELECT * FROM totals ORDER BY total DESC LIMIT 2$$);
SELECT compare($$SELECT count(s), max(s::text) FROM (SELECT ok, count(*) FROM t GROUP BY 1) s$$);
SELECT compare($$SELECT g, (SELECT max(n) FROM (SELECT count(*) AS n FROM t WHERE shop < g GROUP BY ok) s) FROM generate_series(1, 3) g$$);
SELECT compare($$SELECT count(*) FROM (SELECT ok FROM t GROUP BY 1) s WHERE now() < '2000-01-01'$$);
SELECT compare($$SELECT shop, sum(count(*)) OVER (ORDER BY shop) FROM t GROUP BY 1 ORDER BY 1 LIMIT 3$$);

CALL twins.finish();
