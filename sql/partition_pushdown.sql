-- Queries on a partitioned parent: the heap's answer, and what each partition's scan pushes down.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
CALL twins.fill_events();
DROP FOREIGN TABLE twin_open.t, twin_sealed.t, twin_mixed.t;

-- By range: a heap partition, and two olap ones, of which one has its columns in another order.
CREATE TABLE twin_mixed.t (LIKE twin_heap.t) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE oldest PARTITION OF t FOR VALUES FROM (1) TO (500) SERVER olap;
CREATE FOREIGN TABLE older (
    doc jsonb, gone int, tags text[], ok boolean, score float8, amount numeric(10,2),
    note varchar(20), country text, big bigint, shop smallint, ts timestamptz, id int) SERVER olap;
ALTER FOREIGN TABLE older DROP gone;
ALTER TABLE t ATTACH PARTITION older FOR VALUES FROM (500) TO (1500);
CREATE TABLE recent PARTITION OF t FOR VALUES FROM (1500) TO (2000);
-- Two levels, a default partition and an empty one.
CREATE TABLE twin_open.t (LIKE twin_heap.t) PARTITION BY LIST (country);
CREATE FOREIGN TABLE twin_open.rest PARTITION OF twin_open.t DEFAULT SERVER olap;
CREATE FOREIGN TABLE twin_open.empty PARTITION OF twin_open.t FOR VALUES IN ('jp') SERVER olap;
CREATE TABLE twin_open.fr PARTITION OF twin_open.t FOR VALUES IN ('fr', 'FR') PARTITION BY HASH (shop);
CREATE FOREIGN TABLE twin_open.even PARTITION OF twin_open.fr FOR VALUES WITH (MODULUS 2, REMAINDER 0) SERVER olap;
CREATE TABLE twin_open.odd PARTITION OF twin_open.fr FOR VALUES WITH (MODULUS 2, REMAINDER 1);
-- Inheritance.
CREATE TABLE twin_sealed.t (LIKE twin_heap.t);
CREATE FOREIGN TABLE twin_sealed.child () INHERITS (twin_sealed.t) SERVER olap;
INSERT INTO twin_mixed.t TABLE twin_heap.t;
INSERT INTO twin_open.t TABLE twin_heap.t;
INSERT INTO twin_sealed.t SELECT * FROM twin_heap.t WHERE id % 3 = 0;
INSERT INTO twin_sealed.child SELECT * FROM twin_heap.t WHERE id % 3 <> 0;
SELECT olap.seal('t'), olap.seal('twin_sealed.child');

-- Aggregates in parts.
EXPLAIN (COSTS OFF) SELECT country, count(*), avg(amount) FROM t WHERE shop > 1 GROUP BY 1;
SELECT compare('SELECT count(*), count(shop), sum(shop), sum(id), sum(big), sum(amount), sum(score), sum(score::real) FROM t');
SELECT compare('SELECT avg(shop), avg(id), avg(big), avg(amount), avg(score), avg(score::real) FROM t');
SELECT compare('SELECT min(ts), max(note), min(country COLLATE "C"), max(amount), bool_and(ok), bool_or(ok) FROM t');
SELECT compare('SELECT variance(shop), var_pop(big), stddev(amount), stddev_pop(id), stddev(big), round(stddev(score)::numeric, 9) FROM t');
SELECT compare('SELECT variance(shop), var_pop(shop), stddev(score), var_pop(score) FROM t WHERE big = 8560000000000 AND id + 0 < 1000');
SELECT compare('SELECT count(*), sum(id), avg(id), avg(score), min(id), stddev(id), count(DISTINCT id), olap.approx_count_distinct(id), olap.approx_percentile(id, 0.5) FROM t WHERE score < 0');
SELECT compare($$SELECT avg(CASE id WHEN 7 THEN 'Infinity' ELSE score END), avg(CASE id WHEN 7 THEN 'NaN' ELSE amount END), avg(score * -0.0::float8), stddev(CASE id WHEN 7 THEN 'Infinity' ELSE amount END) FROM t$$);
SELECT compare('SELECT avg(score * 1e200) FROM t WHERE id < 100 OR big < 0');
SELECT compare('SELECT ok, olap.approx_count_distinct(note), olap.approx_count_distinct(id), olap.approx_percentile(score, 0.9), olap.approx_percentile(score, NULL) FROM t GROUP BY 1');
SELECT compare('SELECT olap.approx_percentile(score, 2) FROM t');
SELECT compare('SELECT ok, count(*) FILTER (WHERE shop = 1), avg(amount) FILTER (WHERE id > 1600), sum(id) + count(*) FROM t GROUP BY 1 HAVING max(id) > 1798 ORDER BY count(*), 1');
SELECT compare('SELECT ok, count(DISTINCT note), sum(DISTINCT shop), count(DISTINCT 10 / shop) FILTER (WHERE shop <> 0), count(*), max(DISTINCT id) FROM t GROUP BY 1');
SELECT compare('SELECT bit_or(id), max(tags) FROM t');
SELECT compare('SELECT ok, country, grouping(ok, country), count(*), count(DISTINCT ok) FROM t GROUP BY ROLLUP (1, 2)');
SELECT compare('SELECT a, b, avg(id) FROM (SELECT shop % 2 AS a, 5 AS b, id FROM t) v GROUP BY GROUPING SETS (a, b, ())');
SELECT compare('SELECT unnest(tags), count(*) FROM t GROUP BY 1');
SELECT compare('SELECT ok, rank() OVER (ORDER BY sum(id)), generate_series(1, 2) FROM t GROUP BY 1');
SELECT compare('SELECT DISTINCT ok, shop > 3 FROM t WHERE shop IS NOT NULL');
SELECT compare('SELECT n, (SELECT count(*) FROM t WHERE id < n AND shop > (SELECT 1)) FROM unnest(ARRAY[0, 10, 1700]) n');
SELECT compare('SELECT 1 FROM t HAVING true');

-- Groups that lie in one partition each need no merge, so any aggregate and a top-N of groups do.
SELECT compare('SELECT id, percentile_cont(0.5) WITHIN GROUP (ORDER BY score) FROM t GROUP BY 1 HAVING sum(shop) > 2 ORDER BY 2 DESC NULLS LAST, 1 LIMIT 3');
SELECT compare('SELECT country, shop, count(DISTINCT note) FROM t GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 3');
SELECT compare('SELECT ok, percentile_disc(0.5) WITHIN GROUP (ORDER BY big) FROM t WHERE id < 400 GROUP BY 1 ORDER BY 2');
-- The winner is second in each partition.
SELECT compare('SELECT CASE WHEN id IN (1, 501, 1501) THEN 0 ELSE id END, sum(CASE WHEN id IN (1, 501, 1501) THEN 4 ELSE 10 END) FROM t GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1');

-- Top-N.
EXPLAIN (COSTS OFF) SELECT note FROM t ORDER BY amount DESC LIMIT 3;
SELECT compare('SELECT id, note FROM t WHERE ok ORDER BY amount DESC NULLS LAST, id LIMIT 3 OFFSET 2');
SELECT compare('SELECT id FROM t ORDER BY score, id LIMIT 9223372036854775807 OFFSET 1797');
SELECT compare('SELECT id FROM t ORDER BY score, id LIMIT (SELECT 2) OFFSET (SELECT NULL::int)');
SELECT compare('SELECT id FROM t ORDER BY score LIMIT -1');
SELECT compare('SELECT id, t FROM t ORDER BY id DESC OFFSET 299 LIMIT 8');
SELECT compare('SELECT id, note FROM t ORDER BY id');
SELECT compare('SELECT shop FROM t ORDER BY shop FETCH FIRST 2 ROWS WITH TIES');

-- What stays with PostgreSQL.
SELECT compare('SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY score) FROM t');
SELECT compare('SELECT sum(id + 0 * random()) FROM t');
SELECT compare('SELECT count(*) FROM t WHERE ok OR id IN (SELECT generate_series(1, 9))');

-- Pruning when the plan is made, when it starts, and while it runs.
CREATE FUNCTION twins.scanned(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN string_agg(format('%s %s', coalesce(node ->> 'Table', node ->> 'Relation Name'), node -> 'Pushed Down'), ', ')
    FROM jsonb_path_query(plan, 'strict $.** ? (@."Node Type" like_regex "^(Seq|Foreign) Scan" && @."Actual Loops" > 0)') node;
END $$;
SELECT scanned('SELECT ok, count(*) FROM t WHERE id >= 500 GROUP BY 1');
SET plan_cache_mode = force_generic_plan;
PREPARE below(int) AS SELECT count(*), sum(id) FROM t WHERE id < $1;
SELECT scanned('EXECUTE below(10)'), scanned('EXECUTE below(501)'), scanned('EXECUTE below(0)');
EXECUTE below(10);
EXECUTE below(0);
RESET plan_cache_mode;
SELECT scanned('SELECT count(*) FROM t WHERE id = (SELECT 700)');
SELECT scanned('SELECT note FROM t WHERE id > (SELECT 700) ORDER BY score LIMIT 1');
SELECT scanned('SELECT note FROM t ORDER BY id LIMIT 5'), scanned('SELECT note FROM t ORDER BY id DESC LIMIT 400');

-- Heap partitions keep their parallel plans, and PostgreSQL's own setting does no harm.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET enable_partitionwise_aggregate = on;
SELECT compare('SELECT ok, count(*), avg(big), olap.approx_count_distinct(note) FROM t WHERE shop > (SELECT 1) GROUP BY 1');
SELECT compare('SELECT id, count(*) FROM t GROUP BY 1 ORDER BY 2, 1 LIMIT 2');
RESET parallel_setup_cost;
RESET parallel_tuple_cost;
RESET min_parallel_table_scan_size;
RESET enable_partitionwise_aggregate;

-- Tenants: a policy on the parent, and no privilege on any partition.
CREATE ROLE regress_tenant;
GRANT USAGE ON SCHEMA twin_mixed, twins TO regress_tenant;
GRANT SELECT (id, shop, amount) ON t TO regress_tenant;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_shop ON t USING (shop = current_setting('app.shop')::int);
CREATE FUNCTION twins.peek(shop int) RETURNS boolean LANGUAGE plpgsql STABLE COST 0.0001 AS $$
BEGIN
    ASSERT shop = 2, 'saw the row of another tenant';
    RETURN true;
END $$;
SELECT count(*), sum(amount) FROM twin_heap.t WHERE shop = 2;
SET ROLE regress_tenant;
SET app.shop = 2;
SELECT count(*), sum(amount) FROM t WHERE peek(shop);
SELECT scanned('SELECT count(*), sum(amount) FROM t WHERE peek(shop)');
SELECT id FROM t WHERE peek(shop) ORDER BY amount, id LIMIT 2;
SELECT count(note) FROM t;
SELECT count(*) FROM oldest;
RESET ROLE;

-- Routed rows reach a partition with another column order, by INSERT and by COPY.
CREATE TABLE p (day int, v bigint) PARTITION BY LIST (day);
CREATE TABLE hot PARTITION OF p FOR VALUES IN (2);
CREATE FOREIGN TABLE cold (v bigint, day int) SERVER olap;
ALTER TABLE p ATTACH PARTITION cold FOR VALUES IN (1);
INSERT INTO p VALUES (1, 10), (1, 20), (2, 60);
SELECT day, sum(v) FROM p GROUP BY 1 ORDER BY 1;
SELECT avg(v) = 30 FROM p;
TRUNCATE p;
SELECT count(*) FROM p;
COPY p FROM STDIN;
1	10
2	60
1	20
\.
SET enable_partitionwise_aggregate = on;
SELECT day, sum(v) FROM p GROUP BY 1 ORDER BY 1;
SELECT avg(v) = 30 FROM p;
TRUNCATE p;
SELECT count(*) FROM p;

-- The merge takes bytes from anyone.
SELECT olap.merge_distinct_sketches('\x0102030405060708090a');

CALL twins.finish();
DROP ROLE regress_tenant;
