-- olap.convert keeps all that a table has but its indexes, or says why not and changes nothing.
CREATE SCHEMA converting;
SET search_path = converting;
CREATE ROLE regress_convert_owner;
CREATE ROLE regress_convert_reader;
GRANT ALL ON SCHEMA converting TO PUBLIC;
SET ROLE regress_convert_owner;
CREATE TABLE "odd ""name""; --" (
    id int GENERATED ALWAYS AS IDENTITY, gone int, n serial, "a, b" text COMPRESSION pglz DEFAULT 'none',
    x numeric(6,2) NOT NULL CHECK (x >= 0), twice numeric GENERATED ALWAYS AS (x * 2) STORED
) WITH (fillfactor = 50);
\set t '"odd ""name""; --"'
INSERT INTO :t (x, "a, b") SELECT i, nullif(i % 5, 0) FROM generate_series(1, 3000) i;
INSERT INTO :t (x, "a, b") SELECT 0, string_agg(md5(i::text), '') FROM generate_series(1, 3000) i;
DELETE FROM :t WHERE id % 3 = 0;
ALTER TABLE :t DROP gone, ADD late int DEFAULT 7, ADD CONSTRAINT small CHECK (x < 9) NOT VALID;
CREATE INDEX by_x ON :t (x);
COMMENT ON TABLE :t IS 'kept';
COMMENT ON COLUMN :t.x IS 'kept too';
GRANT SELECT (x), INSERT ON :t TO regress_convert_reader;
CREATE VIEW total AS SELECT count(*), sum(x) FROM :t;
CREATE VIEW simple AS SELECT id, x FROM :t;
CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'fired'; RETURN NEW; END $$;
CREATE TRIGGER announce BEFORE INSERT ON :t FOR EACH ROW EXECUTE FUNCTION announce();
CREATE TABLE twin AS TABLE :t;
PREPARE counted AS SELECT count(*) FROM :t;
EXECUTE counted;

BEGIN;
SELECT olap.convert(:'t');
ROLLBACK;
SELECT relkind, relhasindex, (SELECT sum(length("a, b")) FROM :t) FROM pg_class WHERE oid = :'t'::regclass;
BEGIN READ ONLY;
SELECT olap.convert(:'t');
ROLLBACK;
BEGIN;
DECLARE c CURSOR FOR TABLE :t;
SELECT olap.convert(:'t');
ROLLBACK;
SET ROLE regress_convert_reader;
SELECT olap.convert(:'t');
RESET ROLE;

SELECT olap.convert(:'t');
SELECT olap.convert(:'t');
(TABLE :t EXCEPT ALL TABLE twin) UNION ALL (TABLE twin EXCEPT ALL TABLE :t);
SELECT row_count FROM olap.tables WHERE table_name = :'t'::regclass;
SELECT relkind, relowner::regrole, replace(relacl::text, 'tm/', 't/') AS relacl, obj_description(oid), col_description(oid, 5), pg_relation_size(oid)
FROM pg_class WHERE oid = :'t'::regclass;
EXECUTE counted;
TABLE total;
INSERT INTO :t (x) VALUES (1) RETURNING *;
\set VERBOSITY terse
INSERT INTO :t (x) VALUES (-1);
INSERT INTO :t (x) VALUES (NULL);
INSERT INTO :t (x) VALUES (10);
\set VERBOSITY default
UPDATE simple SET x = 3 WHERE id = 1 RETURNING *;
SET ROLE regress_convert_reader;
SELECT max(x) FROM :t;
SELECT max(id) FROM :t;
RESET ROLE;

-- A partition keeps its bound, and leaves its parent's index.
CREATE TABLE parent (k int, v int) PARTITION BY RANGE (k);
CREATE TABLE old PARTITION OF parent FOR VALUES FROM (0) TO (10);
CREATE TABLE new PARTITION OF parent DEFAULT;
CREATE INDEX by_v ON parent (v);
INSERT INTO parent VALUES (1, 1), (11, 11);
SELECT olap.convert('parent');
SELECT olap.convert('old');
INSERT INTO parent VALUES (2, 2);
INSERT INTO old VALUES (12, 12);
SELECT tableoid::regclass, * FROM parent ORDER BY k;
DROP INDEX by_v;

-- In the transaction that made it, and as a parent.
BEGIN;
CREATE TABLE ancestor AS SELECT 1 AS k;
CREATE TABLE heir () INHERITS (ancestor);
INSERT INTO heir VALUES (2);
SELECT olap.convert('ancestor');
COMMIT;
SELECT tableoid::regclass, k FROM ancestor ORDER BY k;

-- All obstacles are listed at once.
CREATE TABLE other (k int PRIMARY KEY);
CREATE TABLE tied (k int PRIMARY KEY, o int REFERENCES other, r int4range, tree pg_node_tree, EXCLUDE USING gist (r WITH &&));
CREATE TABLE referrer (k int REFERENCES tied);
CREATE UNIQUE INDEX one_o ON tied (o);
ALTER TABLE tied ENABLE ROW LEVEL SECURITY;
CREATE POLICY everyone ON tied USING (true);
CREATE RULE quiet AS ON DELETE TO tied DO INSTEAD NOTHING;
CREATE TRIGGER batch AFTER INSERT ON tied REFERENCING NEW TABLE AS added EXECUTE FUNCTION announce();
CREATE VIEW sampled AS SELECT k FROM tied TABLESAMPLE SYSTEM (1);
CREATE VIEW versions AS SELECT xmin AS version FROM tied;
SET client_min_messages = error;
CREATE PUBLICATION regress_convert FOR TABLE tied;
SELECT olap.convert('tied');
DROP PUBLICATION regress_convert;
CREATE TEMP TABLE brief ();
SELECT olap.convert('brief');
SELECT olap.convert('total');
SELECT olap.convert(0);

DROP SCHEMA converting CASCADE;
DROP ROLE regress_convert_owner, regress_convert_reader;
