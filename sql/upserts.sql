-- primary_key, version_column and delete_column.
CREATE SCHEMA upserts;
SET search_path = upserts, public;
\pset null NULL

-- The later row wins: within a statement, against open and sealed rows, and through COPY.
CREATE FOREIGN TABLE t (id int, note text) SERVER olap OPTIONS (primary_key 'id', sort_by 'note');
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (1, 'c'), (3, 'd');
INSERT INTO t VALUES (2, 'e');
SELECT olap.seal('t');
COPY t FROM STDIN;
3	f
4	g
4	h
\.
SELECT * FROM t ORDER BY id;
INSERT INTO t VALUES (5, 'i'), (NULL, 'j');
UPDATE t SET id = NULL;
WITH a AS (INSERT INTO t VALUES (6, 'k')) INSERT INTO t VALUES (6, 'k');
WITH gone AS (DELETE FROM t WHERE id < 3 RETURNING *) INSERT INTO t SELECT id + 1, note FROM gone;
SELECT * FROM t ORDER BY id;

-- DO NOTHING keeps the row that is there.
INSERT INTO t VALUES (2, 'x'), (7, 'l'), (7, 'x') ON CONFLICT DO NOTHING RETURNING *;
INSERT INTO t VALUES (2, 'x') ON CONFLICT (id) DO UPDATE SET note = 'x';
-- An UPDATE to a key that is taken fails, be it by a stored row or by another that it moves.
UPDATE t SET id = 2 WHERE id = 6;
UPDATE t SET id = 50 WHERE id > 4;
DELETE FROM t WHERE id = 6;
SELECT * FROM t ORDER BY id;

-- Rollbacks.
BEGIN; INSERT INTO t VALUES (2, 'x'); ROLLBACK;
BEGIN; TRUNCATE t; INSERT INTO t VALUES (2, 'x'); ROLLBACK;
BEGIN;
INSERT INTO t VALUES (3, 'm');
SAVEPOINT s; INSERT INTO t VALUES (3, 'x'), (4, 'x'); ROLLBACK TO s;
DECLARE earlier CURSOR FOR SELECT * FROM t ORDER BY id;
INSERT INTO t VALUES (4, 'n');
FETCH ALL earlier;
COMMIT;
SELECT * FROM t ORDER BY id;
DROP FOREIGN TABLE t;

-- Versions and deletions.
CREATE FOREIGN TABLE t (id int, v int, gone bool, note text NOT NULL CHECK (note <> ''), ts date)
  SERVER olap OPTIONS (primary_key 'id', version_column 'v', delete_column 'gone', time_column 'ts');
INSERT INTO t VALUES (1, 5, false, 'new'), (1, 4, false, 'old'), (2, 5, NULL, 'first'), (3, 5, NULL, 'a');
INSERT INTO t VALUES (1, 3, false, 'older'), (2, 5, false, 'tie'), (3, 4, true, 'old deletion');
INSERT INTO t VALUES (4, NULL, false, 'no version');
SELECT * FROM t ORDER BY id;
-- A deletion need not satisfy constraints, nor find a row.
INSERT INTO t (id, v, gone, ts) VALUES (1, 6, true, '2000-01-01'), (9, 6, true, '2000-01-01');
UPDATE t SET gone = true WHERE id = 2;
ALTER FOREIGN TABLE t OPTIONS (retention '1 day');
SELECT olap.compact('t');
INSERT INTO t VALUES (1, 5, false, 'late'), (9, 5, false, 'late'), (2, 4, false, 'late');
INSERT INTO t VALUES (1, 2, true, 'older deletion');
INSERT INTO t VALUES (1, 3, false, 'late');
SELECT * FROM t ORDER BY id;
-- Tombstones are converted with the rows.
ALTER FOREIGN TABLE t ALTER id TYPE text USING 'k' || id, ALTER v TYPE numeric USING v * 10;
INSERT INTO t VALUES ('k1', 59.9, false, 'late'), ('k9', 60.0, false, 'back'), ('k3', 50.00, false, 'tie');
SELECT * FROM t ORDER BY id;
-- UPDATE may lower a version, and takes a deleted key whatever its version, but no taken one.
UPDATE t SET v = 1 WHERE id = 'k3';
UPDATE t SET id = 'k9' WHERE id = 'k3';
UPDATE t SET id = 'k3', gone = true WHERE id = 'k9';
UPDATE t SET id = 'k1' WHERE id = 'k3';
-- The keys that UPDATE and DELETE leave keep older versions out.
DELETE FROM t WHERE id = 'k9';
INSERT INTO t VALUES ('k9', 59, false, 'late'), ('k3', 0, false, 'late');
SELECT * FROM t ORDER BY id;
INSERT INTO t VALUES ('k9', 60, false, 'back');
WITH gone AS (DELETE FROM t RETURNING *) INSERT INTO t SELECT id, v, false, 'put back' FROM gone;
SELECT * FROM t ORDER BY id;
-- A batch takes over its range with any version.
INSERT INTO t VALUES ('k7', 9, false, 'streamed', '2999-01-01');
SELECT olap.replace_range('t', '2999-01-01', 'infinity');
INSERT INTO t VALUES ('k7', 1, false, 'batch', '2999-01-01');
SELECT note FROM t WHERE id = 'k7';
-- Tombstones last for their own retention, and without one for the table's.
DELETE FROM t;
ALTER FOREIGN TABLE t OPTIONS (SET retention '1 millisecond', tombstone_retention '1 day');
SELECT pg_sleep(0.002);
SELECT olap.compact('t');
INSERT INTO t VALUES ('k9', 0, false, 'late');
ALTER FOREIGN TABLE t OPTIONS (SET tombstone_retention '30');
ALTER FOREIGN TABLE t OPTIONS (DROP tombstone_retention);
SELECT olap.compact('t');
INSERT INTO t VALUES ('k7', 0, false, 'anew');
SELECT * FROM t ORDER BY id;
-- TRUNCATE forgets them.
ALTER FOREIGN TABLE t OPTIONS (DROP retention);
INSERT INTO t VALUES ('k1', 9, true, 'deletion');
TRUNCATE t;
INSERT INTO t VALUES ('k1', 0, false, 'anew');
SELECT * FROM t ORDER BY id;
DROP FOREIGN TABLE t;

-- No tombstone stands in the way of a conversion: not by its NULLs, its key's value or a collision.
CREATE DOMAIN short AS int CHECK (VALUE < 100);
CREATE DOMAIN required AS text NOT NULL;
CREATE FOREIGN TABLE t (id numeric, v int, note text) SERVER olap
  OPTIONS (primary_key 'id', version_column 'v');
INSERT INTO t VALUES (1.1, 1, 'live'), (1.2, 9, ''), (2.1, 9, ''), (2.2, 3, ''), (500, 1, '');
DELETE FROM t WHERE note = '';
ALTER FOREIGN TABLE t ALTER id TYPE short, ALTER note TYPE required;
INSERT INTO t VALUES (2, 8, 'late');
SELECT * FROM t;
DROP FOREIGN TABLE t;

-- One statement that writes many segments, and deletes and brings back its own keys.
CREATE FOREIGN TABLE t (id int, v int, gone bool) SERVER olap
  OPTIONS (primary_key 'id', version_column 'v', delete_column 'gone', segment_rows '100',
           partition_by 'v', partitions '2', sort_by 'v');
CREATE TABLE source AS
  SELECT i % 150 AS id, i * 7919 % 3001 AS v, i % 7 = 0 AS gone FROM generate_series(1, 3000) i;
CREATE VIEW winners AS
  SELECT * FROM (SELECT DISTINCT ON (id) * FROM source ORDER BY id, v DESC) w WHERE NOT gone;
INSERT INTO t TABLE source;
SELECT count(*) FROM ((TABLE t EXCEPT ALL TABLE winners) UNION ALL (TABLE winners EXCEPT ALL TABLE t)) d;
-- Keys that move do not meet those that have yet to.
TRUNCATE t;
INSERT INTO t TABLE winners;
UPDATE t SET id = 149 - id;
SELECT (SELECT count(*) FROM t JOIN winners w ON (t.id, t.v) = (149 - w.id, w.v)) AS moved,
       (SELECT count(*) FROM t) AS rows,
       (SELECT count(*) FROM winners) AS before;
DROP FOREIGN TABLE t;

-- Equality is PostgreSQL's. Each list is inserted value by value, with a merge halfway.
CREATE FUNCTION kept(type text, VARIADIC keys text[], OUT keys_kept text, OUT as_on_heap bool)
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE FOREIGN TABLE k (key %s, n int) SERVER olap OPTIONS (primary_key ''key'');
                  CREATE TABLE h (key %1$s, n int)', type);
  FOR n IN 1..cardinality(keys) LOOP
    EXECUTE format('INSERT INTO k VALUES (%L, %s); INSERT INTO h VALUES (%1$L, %2$s)', keys[n], n);
    PERFORM olap.seal('k') WHERE n = 2;
  END LOOP;
  SELECT string_agg(key::text, ' | ' ORDER BY n),
         array_agg(n ORDER BY n) = ARRAY(SELECT max(n) FROM h GROUP BY key ORDER BY 1)
    INTO keys_kept, as_on_heap FROM k;
  INSERT INTO k SELECT * FROM h ORDER BY n;
  as_on_heap := as_on_heap AND
    ARRAY(SELECT n FROM k ORDER BY 1) = ARRAY(SELECT max(n) FROM h GROUP BY key ORDER BY 1);
  DROP FOREIGN TABLE k;
  DROP TABLE h;
END $$;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE pair AS (m mood, n numeric);
CREATE DOMAIN price AS numeric;
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
SELECT type, k.* FROM (VALUES
  ('numeric', '{1.0,NaN,1.00,1.0000000000000000000000,NaN,2,1e1,10}'::text[]),
  ('price', '{1.0,2,1.00}'),
  ('float8', '{0,NaN,-0,-NaN,1}'),
  ('float4', '{-0,0.1,0,0.1}'),
  ('text', '{a,A,"a ",a,""}'),
  ('text COLLATE any_case', '{a,b,A,á}'),
  ('text[] COLLATE any_case', '{"{a,NULL}","{a}","{A,NULL}"}'),
  ('bpchar', '{a,b,"a  "}'),
  ('bytea', '{a,b,a}'),
  ('bool', '{t,f,t}'),
  ('uuid', '{00000000000000000000000000000001,00000000000000000000000000000002,00000000000000000000000000000001}'),
  ('timestamptz', '{"2024-01-01 01:00+01",infinity,"2024-01-01 00:00+00"}'),
  ('interval', '{"1 day","1 hour","24 hours"}'),
  ('jsonb', '{[1.0],[2],[1.00]}'),
  ('inet', '{10.0.0.1,10.0.0.1/8,10.0.0.1/32}'),
  ('varbit', '{1,10,1}'),
  ('numrange', '{"[1.0,2)",empty,"[1,2.00)"}'),
  ('mood', '{sad,glad,sad}'),
  ('numeric[]', '{"{1.0,2}","{2,1}","{1,2.0}"}'),
  ('pair', '{"(sad,1.0)","(sad,)","(sad,1)","(sad,)","(glad,1)"}')
) AS cases (type, keys), kept(type, VARIADIC keys) k;

-- A key of several columns, and a version that only PostgreSQL can order.
CREATE FOREIGN TABLE t (a text, b numeric, v mood, n int) SERVER olap
  OPTIONS (primary_key 'b, a', version_column 'v');
INSERT INTO t VALUES ('x', 1.0, 'glad', 1), ('x', 2, 'sad', 2), ('y', 1, 'sad', 3);
INSERT INTO t VALUES ('x', 1.00, 'sad', 4), ('x', 2.0, 'glad', 5);
INSERT INTO t VALUES ('x', NULL, 'sad', 6);
SELECT * FROM t ORDER BY n;

-- Schema changes.
ALTER FOREIGN TABLE t ADD tier int DEFAULT 5, DROP n;
ALTER FOREIGN TABLE t RENAME a TO "A";
ALTER FOREIGN TABLE t OPTIONS (SET primary_key '"A", b');
INSERT INTO t VALUES ('y', 1, 'glad', NULL), ('Y', 1, 'glad', 7);
SELECT * FROM t ORDER BY "A" COLLATE "C", b;
ALTER FOREIGN TABLE t DROP b;
ALTER FOREIGN TABLE t OPTIONS (SET primary_key 'b');
ALTER FOREIGN TABLE t ALTER b TYPE int USING 1;
ALTER FOREIGN TABLE t ALTER b TYPE int USING NULL;
ALTER FOREIGN TABLE t ALTER "A" TYPE text COLLATE any_case;
ALTER FOREIGN TABLE t ADD gone bool DEFAULT true, OPTIONS (delete_column 'gone');
ALTER FOREIGN TABLE t ADD gone bool, OPTIONS (delete_column 'gone'), ALTER b TYPE int;
INSERT INTO t VALUES ('x', 2, 'glad', 0, true);
ALTER FOREIGN TABLE t DROP v;
INSERT INTO t VALUES ('x', 1, 8);
SELECT * FROM t ORDER BY "A" COLLATE "C", b;
ALTER FOREIGN TABLE t OPTIONS (DROP primary_key);
ALTER FOREIGN TABLE t OPTIONS (DROP primary_key, DROP delete_column);
INSERT INTO t VALUES ('x', 1, 9);
SELECT olap.compact('t');
ALTER FOREIGN TABLE t OPTIONS (primary_key 'b');
SELECT count(*) FROM t;
DELETE FROM t;
ALTER FOREIGN TABLE t OPTIONS (primary_key 'b');
INSERT INTO t VALUES ('x', 1), ('y', 1);
SELECT * FROM t;
DROP FOREIGN TABLE t;

CREATE FOREIGN TABLE t (id int) SERVER olap OPTIONS (primary_key 'ib');
CREATE FOREIGN TABLE t (id json) SERVER olap OPTIONS (primary_key 'id');
CREATE FOREIGN TABLE t (id regclass) SERVER olap OPTIONS (primary_key 'id');
CREATE FOREIGN TABLE t (id int, v int) SERVER olap OPTIONS (version_column 'v');
CREATE FOREIGN TABLE t (id int, v point) SERVER olap OPTIONS (primary_key 'id', version_column 'v');
CREATE FOREIGN TABLE t (id int) SERVER olap OPTIONS (primary_key 'id', version_column 'id');
CREATE FOREIGN TABLE t (id int, d int) SERVER olap OPTIONS (primary_key 'id', delete_column 'd');

-- Functions that read and write the table while a statement does, also in a block that fails.
CREATE FOREIGN TABLE t (id int, n bigint) SERVER olap OPTIONS (primary_key 'id');
CREATE FUNCTION total_then_fail() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  total bigint;
BEGIN
  SELECT sum(n) INTO total FROM t;
  INSERT INTO t VALUES (1, -1000);
  RAISE EXCEPTION 'undo';
EXCEPTION WHEN raise_exception THEN
  RETURN total;
END $$;
INSERT INTO t VALUES (0, 1), (1, 1);
INSERT INTO t SELECT i % 2, total_then_fail() FROM generate_series(0, 5) i;
SELECT * FROM t ORDER BY id;
CREATE FUNCTION overwrite(id int) RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (id - 1, 0) RETURNING 7';
INSERT INTO t SELECT i, overwrite(i) FROM generate_series(1, 3) i;
SELECT * FROM t ORDER BY id;
DROP FOREIGN TABLE t;

-- Each partition has its own key.
CREATE TABLE p (day int, id int, n int) PARTITION BY LIST (day);
CREATE TABLE hot PARTITION OF p FOR VALUES IN (3);
CREATE FOREIGN TABLE one PARTITION OF p FOR VALUES IN (1) SERVER olap OPTIONS (primary_key 'id');
CREATE FOREIGN TABLE two (n int, id int, day int) SERVER olap OPTIONS (primary_key 'id');
ALTER TABLE p ATTACH PARTITION two FOR VALUES IN (2);
INSERT INTO p VALUES (1, 1, 1), (2, 1, 2), (2, 1, 3), (2, 2, 4), (3, 2, 5);
COPY p FROM STDIN;
1	1	6
\.
INSERT INTO p VALUES (2, 1, 0), (2, 3, 7) ON CONFLICT DO NOTHING;
UPDATE p SET day = 2 WHERE day = 3;
DELETE FROM two WHERE id = 2;
UPDATE p SET day = 2 WHERE day = 3;
UPDATE p SET id = id + 1;
SELECT * FROM p ORDER BY day, id;
CREATE ROLE regress_upserter;
GRANT USAGE ON SCHEMA upserts TO regress_upserter;
GRANT ALL ON p TO regress_upserter;
ALTER TABLE p ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON p USING (n >= 7);
SET ROLE regress_upserter;
INSERT INTO p VALUES (1, 2, 7);
UPDATE p SET id = 2;
UPDATE p SET n = 8 RETURNING *;
RESET ROLE;
-- A DELETE through the parent leaves tombstones where there are versions.
ALTER FOREIGN TABLE two OPTIONS (version_column 'n');
INSERT INTO p VALUES (3, 2, 1);
DELETE FROM p;
INSERT INTO p SELECT day, 2, 0 FROM generate_series(1, 3) day;
SELECT * FROM p ORDER BY day, id;

SET client_min_messages = warning;
DROP SCHEMA upserts CASCADE;
DROP ROLE regress_upserter;
