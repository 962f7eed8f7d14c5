-- ALTER COLUMN TYPE gives what it gives on a heap table, or fails alike and changes nothing.
CREATE SCHEMA retyping;
SET search_path = retyping;
CREATE DOMAIN small AS int CHECK (VALUE < 100);
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE heap (k int NOT NULL, n numeric(8,3) CHECK (n <> 1), s text, v varchar(8), d date, j json);
CREATE FOREIGN TABLE t (
    k int OPTIONS (index 'bloom') NOT NULL, n numeric(8,3) CHECK (n <> 1), s text, v varchar(8), d date, j json
) SERVER olap OPTIONS (time_column 'd', sort_by 'k', segment_rows '1000');
INSERT INTO heap
SELECT i, i + 0.251, nullif(i % 7, 0), (ARRAY['sad', 'glad'])[i % 2 + 1], date '2024-01-01' + i % 50,
       json_build_object('b', i, 'a', 1)
FROM generate_series(1, 2500) i;
INSERT INTO t TABLE heap;

CREATE FUNCTION contents(relation text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    digest text;
BEGIN
    EXECUTE format('SELECT md5(string_agg(r::text, '','' ORDER BY r::text)) FROM %I r', relation) INTO digest;
    RETURN digest;
END $$;
CREATE FUNCTION attempt(relation text, change text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER TABLE %I %s', relation, change);
    RETURN 'done';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;
CREATE FUNCTION on_both(change text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    outcomes text := format('heap %s, olap %s', attempt('heap', change), attempt('t', change));
BEGIN
    RETURN format('%s, same rows: %s', outcomes, contents('heap') = contents('t'));
END $$;

CREATE ROLE regress_retyping_owner;
GRANT ALL ON SCHEMA retyping TO regress_retyping_owner;
\pset format unaligned
SELECT change, on_both(change) FROM (VALUES
    ('ALTER k TYPE bigint'),
    ('ALTER k TYPE small'),
    ('ALTER k TYPE smallint USING k * 100'),
    ('ALTER k TYPE bigint USING nullif(k, 2000)'),
    ('ALTER n TYPE numeric(4,2)'),
    ('ALTER n TYPE int'),
    ('ALTER n TYPE numeric(8,3) USING trunc(n)'),
    ('ALTER n TYPE numeric(8,1)'),
    ('ALTER n TYPE float8, ALTER d TYPE timestamptz'),
    ('ALTER s TYPE int'),
    ('ALTER s TYPE int USING s'),
    ('ALTER s TYPE int USING (SELECT 1)'),
    ('ALTER s TYPE small USING s::int'),
    ('ALTER v TYPE varchar(3)'),
    ('ALTER v TYPE char(6)'),
    ('ALTER v TYPE mood USING v::text::mood'),
    ('ALTER j TYPE jsonb'),
    ('ALTER nothing TYPE int'),
    ('ALTER ctid TYPE int'),
    ('ALTER k TYPE nothing'),
    ('ALTER k TYPE int, ALTER k TYPE text'),
    ('ADD old int DEFAULT 7'),
    ('ALTER old TYPE text'),
    ('ALTER old TYPE text USING old || j::text, DROP j, ADD new text DEFAULT ''x'', ADD blank int'),
    ('ALTER k TYPE int USING s, ALTER s TYPE bigint USING k'),
    ('ALTER k TYPE int USING coalesce(s, 0), ALTER s TYPE bigint USING k'),
    ('ALTER k TYPE numeric, OWNER TO regress_retyping_owner')
) changes(change);
\pset format aligned
SELECT count(*), sum(s) FROM heap WHERE k = 2 AND d > '2024-01-20'
UNION ALL SELECT count(*), sum(s) FROM t WHERE k = 2 AND d > '2024-01-20';

-- Deleted rows stay deleted, and need not fit.
DELETE FROM heap WHERE s >= 100;
DELETE FROM t WHERE s >= 100;
SELECT on_both('ALTER s TYPE small');
INSERT INTO heap SELECT h.* FROM heap h, generate_series(1, 20);
INSERT INTO t SELECT t.* FROM t, generate_series(1, 20);
SELECT on_both('ALTER k TYPE bigint');

-- A change that keeps the bytes keeps the segments, and the value of an added column.
ALTER TABLE t ADD code varchar(3) DEFAULT 'abc';
CREATE TABLE ids AS SELECT segment_id FROM olap.segments WHERE table_name = 't'::regclass AND state = 'sealed';
ALTER TABLE t ALTER code TYPE varchar(9);
ALTER TABLE t ALTER code TYPE text COLLATE "C";
SELECT count(*) FROM ids JOIN olap.segments USING (segment_id) WHERE table_name = 't'::regclass;
SELECT code, count(*) FROM t GROUP BY code;
ALTER TABLE t DROP code;

BEGIN;
INSERT INTO t (k) VALUES (-1);
ALTER TABLE t ALTER k TYPE text;
SELECT min(k), max(k), count(*) FROM t;
ROLLBACK;
SELECT contents('heap') = contents('t');

-- Options must suit the new type.
ALTER TABLE t ALTER d TYPE text;
ALTER TABLE t ALTER k TYPE money;
ALTER TABLE t ALTER d TYPE text, OPTIONS (DROP time_column);
CREATE FOREIGN TABLE starred (g int, x numeric, twice int GENERATED ALWAYS AS (2) STORED)
    SERVER olap OPTIONS (star_tree 'SELECT sum(x) GROUP BY g');
INSERT INTO starred SELECT i % 2, 1.4 FROM generate_series(1, 1000) i;
SELECT olap.seal('starred');
ALTER TABLE starred ALTER x TYPE text;
ALTER TABLE starred ALTER twice TYPE bigint USING 3;
ALTER TABLE starred ALTER g TYPE text USING ctid;
ALTER TABLE starred ALTER x TYPE int, ALTER g TYPE text;
SELECT olap.seal('starred');
SELECT g, sum(x) FROM starred GROUP BY g ORDER BY g;

-- Through parents, whose children number their columns differently.
CREATE TABLE parent (k int, x numeric) PARTITION BY LIST (k);
CREATE TABLE one PARTITION OF parent FOR VALUES IN (1);
CREATE FOREIGN TABLE two (x numeric, k int) SERVER olap;
ALTER TABLE parent ATTACH PARTITION two FOR VALUES IN (2);
INSERT INTO parent VALUES (1, 1.5), (2, 70000.5);
ALTER TABLE parent ALTER x TYPE smallint;
ALTER TABLE parent ALTER x TYPE int USING x * 2;
\set VERBOSITY sqlstate
ALTER TABLE two ALTER x TYPE int;
\echo :LAST_ERROR_MESSAGE
\set VERBOSITY default
ALTER TABLE parent ALTER x TYPE int;
SELECT * FROM parent ORDER BY k;
CREATE TABLE ancestor (x int);
CREATE FOREIGN TABLE heir (y int) INHERITS (ancestor) SERVER olap;
INSERT INTO heir VALUES (1, 2);
ALTER TABLE ancestor ALTER x TYPE numeric(4,2);
TABLE heir;

-- Nothing can use the rows between the change of the catalogs and their conversion.
CREATE FUNCTION peek() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM max(y) FROM heir; END $$;
CREATE EVENT TRIGGER peek ON ddl_command_end EXECUTE FUNCTION peek();
\set VERBOSITY terse
ALTER TABLE heir ALTER y TYPE real;
DROP EVENT TRIGGER peek;

SET client_min_messages = warning;
DROP SCHEMA retyping CASCADE;
DROP ROLE regress_retyping_owner;
