-- Changing a table that has rows.
CREATE SCHEMA ddl;
CREATE SCHEMA ddl_other;
SET search_path = ddl;
CREATE VIEW stores AS
    SELECT relnamespace::regnamespace AS schema, substr(relname, 24) AS kind,
           relowner::regrole::text = 'regress_ddl_owner' AS handed_over
    FROM pg_class
    WHERE relname ~ '^_olap_' AND relkind = 'r' AND relnamespace::regnamespace::text ~ '^ddl'
    ORDER BY 1, 2;

-- An added column has its first default in old rows, which is not the same as NULL.
CREATE FOREIGN TABLE t (id int) SERVER olap;
CREATE FOREIGN TABLE IF NOT EXISTS t (other int) SERVER olap;
INSERT INTO t VALUES (1);
ALTER FOREIGN TABLE t ADD COLUMN tier int DEFAULT 5;
INSERT INTO t VALUES (2, NULL);
ALTER FOREIGN TABLE t ALTER COLUMN tier SET DEFAULT 8;
SELECT id, tier FROM t ORDER BY 1;
SELECT count(*) FROM t WHERE tier = 5;
SELECT olap.compact('t');
SELECT id, tier FROM t ORDER BY 1;
CREATE DOMAIN level AS int NOT NULL DEFAULT 3;
ALTER FOREIGN TABLE t ADD a numeric(4, 2) NOT NULL DEFAULT 1.5, ADD b text[] DEFAULT '{x}', ADD c text,
    ADD d level, ADD e text DEFAULT 'old', ALTER e SET DEFAULT 'new', ADD f int, ALTER f SET DEFAULT 1,
    ADD g text DEFAULT current_schema(), ADD COLUMN IF NOT EXISTS tier int DEFAULT 0;
INSERT INTO t (id) VALUES (3);
SELECT * FROM t ORDER BY 1;
SELECT olap.compact('t');
SELECT * FROM t ORDER BY 1;
ALTER FOREIGN TABLE t ADD x int NOT NULL;
ALTER FOREIGN TABLE t ADD x int DEFAULT 0 CHECK (x > 0);
ALTER FOREIGN TABLE t ADD x level DEFAULT NULL;
-- Values that differ from row to row are computed, and checked.
ALTER FOREIGN TABLE t ADD x int GENERATED ALWAYS AS (1 / (id - 2)) STORED;
ALTER FOREIGN TABLE t ADD x serial CHECK (x < 3);
ALTER FOREIGN TABLE t ADD r float8 DEFAULT random(), ADD s serial, ADD i int GENERATED ALWAYS AS IDENTITY,
    ADD five int DEFAULT 5, ADD x int GENERATED ALWAYS AS (id * five) STORED, ALTER tier TYPE text;
INSERT INTO t (id) VALUES (4);
SELECT id, tier, e, five, x FROM t ORDER BY 1;
SELECT count(DISTINCT r), array_agg(s ORDER BY s), bool_and(s = i) FROM t;
-- Without rows, a domain need not admit the value.
TRUNCATE t;
ALTER FOREIGN TABLE t ADD y level DEFAULT NULL;
DROP FOREIGN TABLE t;

-- A dropped column is gone, also for a new one of its name.
CREATE FOREIGN TABLE t (id int, note text OPTIONS (index 'inverted'), qty int) SERVER olap
    OPTIONS (segment_rows '1');
INSERT INTO t VALUES (1, 'old', 4);
ALTER FOREIGN TABLE t DROP COLUMN note;
SELECT to_json(t) FROM t;
ALTER FOREIGN TABLE t ADD COLUMN note text OPTIONS (id '2');
SELECT count(t.*), count(note) FROM t;
INSERT INTO t VALUES (2, 5, 'new');
ALTER FOREIGN TABLE t RENAME id TO swap;
ALTER FOREIGN TABLE t RENAME qty TO id;
ALTER FOREIGN TABLE t RENAME swap TO qty;
SELECT * FROM t ORDER BY 1;
BEGIN;
ALTER FOREIGN TABLE t DROP qty, DROP id, DROP note;
INSERT INTO t DEFAULT VALUES;
SELECT count(*) FROM t;
ROLLBACK;

-- The stores follow the table.
CREATE ROLE regress_ddl_owner;
TABLE stores;
ALTER FOREIGN TABLE t RENAME TO u;
ALTER FOREIGN TABLE u OWNER TO regress_ddl_owner;
ALTER TABLE u SET SCHEMA ddl_other;
TABLE stores;
SELECT * FROM ddl_other.u ORDER BY 1;
TRUNCATE ddl_other.u; -- whose owner may not use its schema
DROP FOREIGN TABLE ddl_other.u;
TABLE stores;
DROP ROLE regress_ddl_owner;

-- Changes reach olap tables from their parents.
CREATE TABLE parent (k int, old text) PARTITION BY LIST (k);
CREATE FOREIGN TABLE child PARTITION OF parent FOR VALUES IN (1) SERVER olap OPTIONS (sort_by 'old, k');
INSERT INTO parent VALUES (1, NULL);
ALTER TABLE parent ADD added int DEFAULT 7;
ALTER TABLE parent RENAME old TO renamed;
ALTER TABLE parent ALTER renamed SET NOT NULL;
ALTER TABLE parent ADD CHECK (added < 7);
ALTER TABLE parent DROP renamed;
SELECT * FROM parent;
DROP TABLE parent;

-- A column can also go with its type.
CREATE FOREIGN TABLE t (k int, l level) SERVER olap OPTIONS (sort_by 'l');
INSERT INTO t VALUES (1, 2);
DROP DOMAIN level CASCADE;
SELECT * FROM t;

CREATE FOREIGN TABLE pg_temp.scratch (k int) SERVER olap;
INSERT INTO scratch VALUES (1);
SELECT * FROM scratch;
DROP FOREIGN TABLE scratch;

SET client_min_messages = warning;
DROP SCHEMA ddl, ddl_other CASCADE;
