-- NOT NULL, CHECK, partition bounds and row security hold for new rows and for stored ones.
CREATE SCHEMA constraints;
SET search_path = constraints;
CREATE FOREIGN TABLE t (k int NOT NULL, v int CHECK (v > 0), s varchar(2)) SERVER olap;
INSERT INTO t VALUES (1, 1, 'a'), (NULL, 1, 'a');
INSERT INTO t VALUES (1, 0, 'a');
INSERT INTO t VALUES (1, 1, 'abc');
COPY t FROM stdin;
1	1	a
2	-1	b
\.
INSERT INTO t VALUES (1, NULL, 'a'), (2, 5, 'b');
SELECT * FROM t ORDER BY 1;

ALTER FOREIGN TABLE t ALTER v SET NOT NULL;
ALTER FOREIGN TABLE t ALTER s SET NOT NULL;
ALTER FOREIGN TABLE t ADD CONSTRAINT small CHECK (k + v < 7);
ALTER FOREIGN TABLE t ADD CONSTRAINT whole CHECK (t::text <> '(2,5,b)');
ALTER FOREIGN TABLE t ADD CONSTRAINT never CHECK (false);
ALTER FOREIGN TABLE t ADD CONSTRAINT small CHECK (k + v < 7) NOT VALID;
ALTER FOREIGN TABLE t ADD CONSTRAINT fine CHECK (k + v < 8);
ALTER FOREIGN TABLE t VALIDATE CONSTRAINT small;
INSERT INTO t VALUES (2, 5, 'c');

-- As a partition, with its columns in another order
CREATE TABLE p (day int, v bigint) PARTITION BY LIST (day);
CREATE TABLE hot PARTITION OF p FOR VALUES IN (2);
CREATE FOREIGN TABLE cold (v bigint, day int) SERVER olap;
INSERT INTO cold VALUES (5, 1), (5, 9);
ALTER TABLE p ATTACH PARTITION cold FOR VALUES IN (1);
TRUNCATE cold;
ALTER TABLE p ATTACH PARTITION cold FOR VALUES IN (1);
INSERT INTO p VALUES (1, 10), (2, 60) RETURNING tableoid::regclass, *;
COPY p FROM stdin;
1	20
2	1
\.
INSERT INTO cold VALUES (5, 2);
COPY cold FROM stdin;
5	2
\.
UPDATE p SET day = 1 WHERE day = 2 AND v = 1;
SELECT tableoid::regclass, * FROM p ORDER BY day, v;

CREATE FUNCTION move_row() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.day := 2; RETURN NEW; END $$;
CREATE TRIGGER move_row BEFORE INSERT ON cold FOR EACH ROW EXECUTE FUNCTION move_row();
INSERT INTO p VALUES (1, 0);
DROP TRIGGER move_row ON cold;

-- A new partition must not take rows that the default one has.
CREATE FOREIGN TABLE rest PARTITION OF p DEFAULT SERVER olap;
INSERT INTO p VALUES (3, 0);
CREATE TABLE third PARTITION OF p FOR VALUES IN (3);
CREATE TABLE third (day int, v bigint);
ALTER TABLE p ATTACH PARTITION third FOR VALUES IN (3);
ALTER TABLE p ATTACH PARTITION third FOR VALUES IN (4);

-- The parent's policies
CREATE ROLE regress_tenant;
GRANT USAGE ON SCHEMA constraints TO regress_tenant;
GRANT INSERT ON p TO regress_tenant;
ALTER TABLE p ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON p USING (v = 42);
SET ROLE regress_tenant;
INSERT INTO p VALUES (1, 41);
INSERT INTO p VALUES (1, 42);
RESET ROLE;
SELECT sum(v) FROM cold;

TRUNCATE p;
SELECT count(*) FROM p;

SET client_min_messages = warning;
DROP SCHEMA constraints CASCADE;
DROP ROLE regress_tenant;
