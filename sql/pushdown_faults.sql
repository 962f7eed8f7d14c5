-- Faults that other systems have shipped, each with its right answer.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all

-- NULL rows pass no negated predicate, whatever the index.
CREATE FUNCTION twins.compare_negations() RETURNS SETOF text LANGUAGE sql AS $body$
    SELECT compare('SELECT count(*) FROM t WHERE ' || condition)
    FROM unnest(ARRAY['k <> 4', 'NOT (k = 700)', 'k NOT IN (4, NULL)', 'k IS NULL OR k > 6']) condition
$body$;
CALL fill('k int', ARRAY['VALUES (4), (NULL)', 'VALUES (8)']);
SELECT compare_negations();
CALL fill($$k int OPTIONS (index 'inverted')$$, ARRAY['VALUES (4), (8), (NULL)']);
SELECT compare_negations();
CALL fill($$k int OPTIONS (index 'range')$$, ARRAY['VALUES (4), (8), (NULL)']);
SELECT compare_negations();
CALL fill('k int', ARRAY['VALUES (4), (8), (NULL)'], $$sort_by 'k'$$);
SELECT compare_negations();

-- count(column) skips NULLs.
CALL fill('shop int, qty int', ARRAY['SELECT i % 3, CASE WHEN i % 10 <> 0 THEN 2 END FROM generate_series(1, 3000) i']);
SELECT compare($$SELECT count(*), count(shop), count(qty), avg(qty) = 2 FROM t WHERE shop > 0$$);

-- A bloom filter finds a value of another integer width.
CALL fill($$s smallint OPTIONS (index 'bloom'), b bigint OPTIONS (index 'bloom')$$, ARRAY['VALUES (-3, -3), (9, 9)']);
SELECT compare($$SELECT count(*) FROM t WHERE s = -3$$);
SELECT compare($$SELECT count(*) FROM t WHERE s = 9::bigint AND b = 9::smallint$$);
SELECT compare($$SELECT count(*) FROM t WHERE s = 65545$$);

-- NaN and negative zero are PostgreSQL's.
CALL fill($$f float8 OPTIONS (index 'range, bloom')$$, ARRAY[$$VALUES ('NaN'::float8), ('-Infinity'), ('0'), ('-0'), (6)$$]);
SELECT compare($$SELECT count(*) FROM t WHERE f <> 'NaN'$$);
SELECT compare($$SELECT count(*) FROM t WHERE f > 'Infinity'$$);
SELECT compare($$SELECT min(f), max(f), count(DISTINCT f) FROM t$$);
SELECT compare($$SELECT count(*) FROM t WHERE f = 0 GROUP BY f$$);

-- The stored order is not the collation's.
CALL fill('w text COLLATE "en-x-icu"', ARRAY[$$VALUES ('pear'), ('Plum'), ('Zinc')$$], $$sort_by 'w'$$);
SELECT compare($$SELECT w FROM t ORDER BY w$$);
SELECT compare($$SELECT w FROM t ORDER BY w COLLATE "C"$$);
SELECT compare($$SELECT max(w), max(w COLLATE "C") FROM t$$);
SELECT compare($$SELECT count(*) FROM t WHERE w LIKE 'p%'$$);

-- A cached plan follows the session's time zone.
CALL fill('at timestamptz', ARRAY[$$VALUES (timestamptz '2024-05-01 20:00+00')$$]);
SET plan_cache_mode = force_generic_plan;
PREPARE since_midnight AS SELECT count(*) FROM t WHERE at >= timestamp '2024-05-02 00:00';
EXECUTE since_midnight;
SET TimeZone = 'Asia/Kolkata';
EXECUTE since_midnight;
SELECT pushed('EXECUTE since_midnight');
SELECT compare($$SELECT CAST(at AS date), date_trunc('hour', at) FROM t GROUP BY 1, 2$$);
SET TimeZone = 'UTC';
RESET plan_cache_mode;

-- bigint aggregates neither round nor wrap.
CALL fill('n bigint', ARRAY['VALUES (9000000000000000001)', 'VALUES (9000000000000000003)']);
SELECT compare($$SELECT min(n), max(n), sum(n) FROM t$$);
SELECT compare($$SELECT sum(n + n) FROM t$$);

-- Aggregates over no rows.
CALL fill('k int', '{}');
SELECT compare($$SELECT count(*), sum(k), avg(k), min(k) FROM t$$);
SELECT compare($$SELECT count(*), sum(k), avg(k), min(k), array_agg(k) FROM t$$);
CALL fill('k int', ARRAY['VALUES (3)']);
SELECT compare($$SELECT count(*), max(k) FROM t WHERE k > 50$$);
SELECT compare($$SELECT k, count(*) FROM t WHERE k > 50 GROUP BY k$$);
SELECT compare($$SELECT sum(k) FROM t WHERE k > 50 HAVING count(1) > 0$$);

-- FILTER removes no group.
CALL fill('shop text, qty int', ARRAY[$$VALUES ('a', 1), ('b', 2)$$, $$VALUES ('a', 9)$$]);
SELECT compare($$SELECT shop, count(*) FILTER (WHERE qty > 5) FROM t GROUP BY 1 ORDER BY 1$$);

-- count(DISTINCT) does not count NULL.
CALL fill('k int', ARRAY['VALUES (5), (6), (NULL)', 'VALUES (6), (7)']);
SELECT compare($$SELECT count(DISTINCT k), sum(DISTINCT k), count(DISTINCT k / 2) FROM t$$);
SELECT compare($$SELECT count(*) FROM (SELECT DISTINCT k FROM t) s$$);

-- The overall winner is last in each segment.
CALL fill('k int, v int', ARRAY['SELECT i, 10 FROM generate_series(1, 150000) i UNION ALL SELECT 0, 6', 'SELECT -i, 10 FROM generate_series(1, 150000) i UNION ALL SELECT 0, 6']);
SELECT compare($$SELECT k, sum(v) FROM t GROUP BY k ORDER BY 2 DESC LIMIT 1$$);

-- Keys that are absent from the select list.
CALL fill('x int, y varchar(8)', ARRAY[$$SELECT i % 7, 'y' || i % 2 FROM generate_series(1, 70) i$$, $$SELECT i % 7, 'y' || i % 2 FROM generate_series(71, 140) i$$]);
SELECT compare($$SELECT count(*), min(c) FROM (SELECT count(*) c FROM t GROUP BY x, y) s$$);
SELECT compare($$SELECT CAST(y AS text), count(*) FROM t GROUP BY ROLLUP (1) ORDER BY 1$$);

-- A generic plan keeps its filter, and sees new rows.
CALL fill('k int', ARRAY['VALUES (1), (2), (2)']);
SET plan_cache_mode = force_generic_plan;
PREPARE count_of(int) AS SELECT count(*) FROM t WHERE k = $1;
EXECUTE count_of(1);
EXECUTE count_of(2);
EXECUTE count_of(NULL);
INSERT INTO t VALUES (2);
EXECUTE count_of(2);
SELECT olap.seal('t') \g /dev/null
EXECUTE count_of(2);
SELECT pushed('EXECUTE count_of(2)');
RESET plan_cache_mode;

-- Settings that favour parallel plans.
CALL fill('k int', ARRAY['SELECT generate_series(1, 200000)', 'VALUES (0)']);
ANALYZE twin_heap.t, twin_open.t, twin_sealed.t, twin_mixed.t;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT count(*), sum(k) FROM t;
SET parallel_leader_participation = off;
SELECT count(*), sum(k) FROM t;
SELECT count(*), sum(k) FROM t JOIN twin_heap.t h USING (k);
SELECT count(*), sum(k) FROM (SELECT k FROM t UNION ALL SELECT k FROM twin_heap.t) s;
SELECT count(*) FROM twin_heap.t WHERE k > (SELECT avg(k) FROM t);
SELECT compare($$SELECT count(*), sum(k) FROM t$$);

CALL twins.finish();
