-- The SQL that BI tools write.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
CALL fill_events();

-- Metabase
SELECT compare($$SELECT CAST(ts AS date) AS ts, count(*) AS count FROM t GROUP BY CAST(ts AS date) ORDER BY CAST(ts AS date) ASC$$);
SELECT compare($$SELECT date_trunc('week', source.ts + interval '1 day') + interval '-1 day' AS ts, sum(source.amount) FROM (SELECT t.ts AS ts, t.amount AS amount, t.doc AS doc FROM t) AS source GROUP BY 1 ORDER BY 1$$);
SELECT compare($$SELECT true AS "_" FROM t WHERE 1 <> 1 LIMIT 0$$);
SELECT compare($$SELECT t.note AS note FROM t GROUP BY t.note ORDER BY t.note ASC LIMIT 1000$$);
SELECT compare($$SELECT source.shop, source.total FROM (SELECT shop, sum(amount) AS total FROM t GROUP BY shop ORDER BY shop ASC) AS source WHERE source.total > 5980 LIMIT 2000$$);
SELECT compare($$SELECT source.half, count(*) FROM (SELECT CAST(amount AS float) / 2 AS half, ok FROM t) AS source WHERE source.ok = true GROUP BY source.half ORDER BY source.half LIMIT 3$$);

-- Superset
SELECT compare($$SELECT date_trunc('hour', ts) + interval '5 minutes' * floor(extract(minute FROM ts) / 5) AS ts, count(*) AS count FROM (SELECT * FROM t) AS virtual_table WHERE ts >= to_timestamp('2024-03-05 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') AND ts < to_timestamp('2024-03-12 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US') GROUP BY 1 ORDER BY count DESC, 1 LIMIT 10000$$);
SELECT compare($$SELECT date_trunc('month', ts), country, sum(amount) FROM t JOIN (SELECT country AS country__, sum(amount) AS mme_inner__ FROM t GROUP BY country ORDER BY mme_inner__ DESC LIMIT 2) AS series_limit ON country = country__ GROUP BY 1, 2 ORDER BY 3 DESC LIMIT 10000$$);
SELECT compare($$SELECT count(*), sum(id) FROM (SELECT shop AS top FROM t GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 2) s JOIN t ON top = shop WHERE ok$$);
SELECT compare($$SELECT shop, count(*) FROM t WHERE shop IN (SELECT id / 2 FROM twin_heap.t ORDER BY id LIMIT 4) GROUP BY 1$$);
SELECT compare($$SELECT id FROM t WHERE note IN (SELECT note FROM t ORDER BY id DESC LIMIT 2) ORDER BY 1$$);
SELECT compare($$SELECT count(*) FROM t WHERE id IN (SELECT id FROM t WHERE id < 0 LIMIT 9)$$);
SELECT compare($$SELECT g, (SELECT count(*) FROM t WHERE shop IN (SELECT id FROM t WHERE id > g ORDER BY 1 LIMIT 2)) FROM generate_series(3, 5) g$$);
SELECT compare($$SELECT max(n) FROM (SELECT count(*) AS n FROM t JOIN (SELECT shop AS top FROM t GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 2) s ON top = shop GROUP BY ok) counts$$);
SELECT compare($$SELECT n FROM (SELECT shop, count(*) AS n FROM t GROUP BY 1) counts JOIN (SELECT shop AS top FROM t GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 2) s ON top = shop ORDER BY 1$$);
-- These joins do more than filter.
SELECT compare($$SELECT sum(top), count(*) FROM t JOIN (SELECT shop AS top FROM t GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 2) s ON top = shop$$);
SELECT compare($$SELECT count(*) FROM t LEFT JOIN (SELECT shop AS top FROM t GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 2) s ON top = shop WHERE top IS NULL$$);
SELECT compare($$SELECT count(*) FROM (SELECT shop AS top FROM t GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 2) s WHERE top IN (SELECT shop FROM t)$$);
SELECT compare($$SELECT count(*) FROM t JOIN (SELECT id / 2 AS half FROM t ORDER BY id LIMIT 4) s ON half = shop$$);
SELECT compare($$SELECT count(*) FROM t JOIN (SELECT shop AS top FROM t GROUP BY 1 ORDER BY sum(amount) DESC LIMIT 2) s ON top = shop AND top < id$$);

-- Grafana
SELECT compare($$SELECT floor(extract(epoch FROM ts) / 300) * 300 AS "time", country AS metric, avg(score) FROM t WHERE ts BETWEEN '2024-03-09T00:00:00Z' AND '2024-03-11T00:00:00Z' GROUP BY 1, 2 ORDER BY 1, 2$$);

-- Tableau
SELECT compare($$SELECT CAST(t.note AS text) AS note, sum(t.amount) AS "sum:amount:ok" FROM t GROUP BY 1 ORDER BY 1 ASC NULLS FIRST LIMIT 3$$);
SELECT compare($$SELECT CAST(t.shop AS text), CAST(trunc(extract(year FROM t.ts)) AS integer), count(DISTINCT t.country) FROM t GROUP BY 1, 2$$);
SELECT compare($$SELECT sum(t.amount) FROM t HAVING count(1) > 0$$);
BEGIN;
DECLARE "SQL_CUR1" CURSOR WITH HOLD FOR SELECT CAST(country AS text), count(*) FROM t GROUP BY 1 ORDER BY 1 NULLS FIRST;
FETCH 2 IN "SQL_CUR1";
COMMIT;
FETCH 2048 IN "SQL_CUR1";
CLOSE "SQL_CUR1";

-- Other time zones, across a change to summer time
SET TimeZone = 'America/New_York';
SELECT compare($$SELECT date_trunc('day', ts), CAST(ts AS date), count(*) FROM t GROUP BY 1, 2 ORDER BY 1$$);
SELECT compare($$SELECT date_bin('6 hours', ts, '2024-01-01'), extract(dow FROM ts AT TIME ZONE 'Asia/Kathmandu'), count(*) FROM t GROUP BY 1, 2$$);

-- Bound parameters
SET plan_cache_mode = force_generic_plan;
PREPARE chart(text, timestamptz, text[], int) AS
    SELECT date_trunc($1, ts), count(*) FROM (SELECT * FROM t) AS source
    WHERE ts >= $2 AND country = ANY ($3) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $4;
SELECT pushed($$EXECUTE chart('week', '2024-03-10', '{de,US}', 2)$$);
SELECT compare($$EXECUTE chart('week', '2024-03-10', '{de,US}', 2)$$);
SELECT compare($$EXECUTE chart('day', '2024-03-20', '{fr}', 3)$$);

CALL twins.finish();
