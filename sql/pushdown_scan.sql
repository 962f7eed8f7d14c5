-- Scans: columns, filters, rescans, cursors, locks, snapshots and partitions.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
CALL fill_events();

-- Columns
SELECT compare($$SELECT * FROM t$$);
SELECT compare($$SELECT note, id, note FROM t$$);
SELECT compare($$SELECT 1 FROM t$$);
SELECT compare($$SELECT t FROM t WHERE id = 4$$);
SELECT compare($$SELECT to_jsonb(t) ->> 'country', tableoid = 't'::regclass FROM t WHERE id = 5$$);
SELECT ctid IS NOT NULL, tableoid::regclass FROM t WHERE id = 5;
SELECT xmin FROM t WHERE id = 5;

-- Filters
SELECT compare($$SELECT id FROM t WHERE shop = 3 AND amount BETWEEN 10 AND 11.5 AND country IN ('de', 'US')$$);
SELECT compare($$SELECT id FROM t WHERE ok OR NOT (score > 5) OR big IS NULL$$);
SELECT compare($$SELECT id FROM t WHERE note ~ '^note 1.+1$' AND doc @> '{"kind": 1}' AND tags && '{a}'$$);
SELECT compare($$SELECT id FROM t WHERE ts > now() OR id = (SELECT max(id) FROM t)$$);
SELECT compare($$SELECT id FROM t WHERE now() < '2000-01-01'$$);
SELECT compare($$SELECT count(*) FROM t WHERE now() < '2000-01-01'$$);
SELECT compare($$SELECT count(*) FROM t WHERE (SELECT true)$$);

-- A condition sees only the rows that passed those before it.
SELECT compare($$SELECT count(*) FROM t WHERE shop <> 0 AND 6 / shop = 2$$);
SELECT compare($$SELECT count(*) FROM t WHERE 6 / shop = 2$$);
CREATE FUNCTION twins.is_positive(n int) RETURNS boolean VOLATILE COST 0.1 LANGUAGE plpgsql AS 'BEGIN RETURN n > 0; END';
SELECT compare($$SELECT count(*) FROM t WHERE is_positive(shop) AND 6 / shop = 2 AND id < 100$$);
SELECT compare($$SELECT id FROM t WHERE id IN (SELECT g FROM generate_series(1, 3) g) OR id = 9$$);

-- Rescans with new parameters
SELECT compare($$SELECT g, (SELECT count(*) FROM t WHERE shop = g) FROM generate_series(4, 7) g$$);
SELECT compare($$SELECT g, (SELECT sum(id * g) FILTER (WHERE shop < g) FROM t) FROM generate_series(1, 3) g$$);
SELECT compare($$SELECT g, s.id FROM generate_series(0, 2) g, LATERAL (SELECT id FROM t WHERE shop = g ORDER BY id DESC LIMIT g OFFSET g) s$$);
SELECT compare($$SELECT g, (SELECT count(*) FROM t WHERE g > 1) FROM generate_series(1, 2) g$$);
SELECT compare($$SELECT g FROM generate_series(4, 7) g WHERE EXISTS (SELECT FROM t WHERE shop = g OFFSET 0)$$);
SELECT compare($$SELECT g, s.* FROM generate_series(1, 2) g LEFT JOIN LATERAL (SELECT id, g AS echo FROM t WHERE id < 3) s ON s.id = g$$);
SELECT compare($$SELECT a.id, b.id FROM t a JOIN t b ON a.id = b.id + 1 WHERE b.id < 3$$);

-- Cursors
BEGIN;
DECLARE backwards SCROLL CURSOR FOR SELECT id FROM t ORDER BY id DESC;
DECLARE held CURSOR WITH HOLD FOR SELECT shop, count(*) FROM t GROUP BY 1 ORDER BY 1;
DECLARE unstarted CURSOR FOR SELECT count(*) FROM t;
FETCH 2 FROM backwards;
FETCH 2 FROM held;
INSERT INTO t (id, shop) VALUES (5000, 5);
FETCH BACKWARD 1 FROM backwards;
FETCH LAST FROM backwards;
FETCH unstarted;
SAVEPOINT before_error;
SELECT 1 / (id - 5000) FROM t WHERE id > 4000;
ROLLBACK TO before_error;
FETCH FIRST FROM backwards;
COMMIT;
FETCH ALL FROM held;
CLOSE held;

-- A statement does not see its own rows.
CALL fill('k int', ARRAY['VALUES (1), (2)', 'VALUES (3)']);
INSERT INTO t SELECT k + 10 FROM t;
INSERT INTO t SELECT (SELECT count(*) + g FROM t WHERE k > -g) FROM generate_series(100, 101) g;
WITH added AS (INSERT INTO t VALUES (1000) RETURNING k) SELECT (SELECT k FROM added), max(k) FROM t;
SELECT string_agg(k::text, ' ' ORDER BY k) FROM t;

-- Row locks, and writes to heap tables that read olap ones
CALL fill('k int, v text', ARRAY[$$VALUES (1, 'a'), (2, 'b')$$, $$VALUES (3, 'c')$$]);
SELECT compare($$SELECT v FROM t WHERE k > 1 ORDER BY k LIMIT 1 FOR UPDATE$$);
UPDATE twin_heap.t h SET v = t.v || (SELECT count(*) FROM t WHERE k <= h.k) FROM t WHERE t.k = h.k AND t.k > 1 RETURNING h.v;

-- Partitions and inheritance children, in another column order
CREATE TABLE twins.parent (day int, v bigint) PARTITION BY LIST (day);
CREATE TABLE twins.hot PARTITION OF parent FOR VALUES IN (3);
CREATE FOREIGN TABLE twins.cold (v bigint, day int) SERVER olap;
ALTER TABLE parent ATTACH PARTITION cold FOR VALUES IN (1, 2);
INSERT INTO parent VALUES (1, 10), (1, 20), (2, 5), (3, 60);
SELECT tableoid::regclass, parent FROM parent WHERE v > 5 ORDER BY v;
SELECT pushed('SELECT day, sum(v) FROM parent WHERE v > 5 GROUP BY 1 ORDER BY 1');
SET enable_partitionwise_aggregate = on;
SELECT day, sum(v), avg(v) FROM parent GROUP BY 1 HAVING max(v) > 5 ORDER BY 1;
SELECT pushed('SELECT day, sum(v), avg(v) FROM parent GROUP BY 1 HAVING max(v) > 5');
SELECT avg(v), count(*) FROM parent;
CREATE FOREIGN TABLE twins.base (k int) SERVER olap;
CREATE FOREIGN TABLE twins.derived (extra text) INHERITS (base) SERVER olap;
INSERT INTO base VALUES (1);
INSERT INTO derived VALUES (2, 'x');
SELECT (SELECT sum(k) FROM base), (SELECT sum(k) FROM ONLY base), (SELECT max(base::text) FROM base);

-- Nothing is computed under a condition that reads no column and fails.
CREATE FUNCTION twins.tenth(n int) RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 10 / n; END';
SELECT compare(format('SELECT g, (%s) FROM generate_series(0, 5, 5) g', query)) FROM unnest(ARRAY[
    'SELECT count(*) FROM t WHERE g <> 0 AND k > tenth(g)',
    'SELECT count(*) FROM t WHERE nullif(g, 0) > 0 AND k > (SELECT 10 / g) HAVING count(*) < 9',
    'SELECT k FROM t WHERE g <> 0 GROUP BY k HAVING sum(k) > tenth(g)',
    'SELECT count(*) FROM t WHERE g <> 0 GROUP BY ROLLUP (k) ORDER BY 1 DESC LIMIT 1',
    'SELECT max(s) FROM (SELECT sum(k * 10 / g) AS s FROM t GROUP BY v) sums WHERE g <> 0',
    'SELECT max(s) FROM (SELECT 9 / count(*) AS s FROM t WHERE k <= g) ratio WHERE g <> 0',
    'SELECT percentile_disc(1.0 / g) WITHIN GROUP (ORDER BY k) FROM t WHERE g <> 0 GROUP BY k > 0'
]) query;

-- A cached plan follows a function that is replaced.
CREATE FUNCTION twins.threshold(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n; END';
PREPARE above AS SELECT count(*) FROM t WHERE threshold(k) > 1;
EXECUTE above;
ALTER FUNCTION threshold VOLATILE;
SELECT pushed('EXECUTE above');

CALL twins.finish();
