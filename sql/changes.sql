-- UPDATE and DELETE do to an olap table what they do to a heap table.
SET client_min_messages = warning;
CREATE TABLE h (id int NOT NULL, kind text, amount numeric CHECK (amount <> 13), day date);
CREATE FOREIGN TABLE t (id int OPTIONS (index 'bloom') NOT NULL, kind text OPTIONS (index 'inverted'),
                        amount numeric OPTIONS (index 'range') CHECK (amount <> 13), day date)
  SERVER olap OPTIONS (time_column 'day', sort_by 'day', segment_rows '40000');
INSERT INTO h SELECT i, CASE WHEN i % 97 > 0 THEN 'k' || i % 61 END, 100 + i % 1000,
                     date '2024-01-01' + i / 1000
FROM generate_series(1, 90000) i;
INSERT INTO t TABLE h;
CREATE TABLE keys AS SELECT 10 * (i / 2) AS id FROM generate_series(2, 9) i;

-- Runs a statement, with @ for the table, on both; gives its row count or error, or what differs.
CREATE FUNCTION on_both(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  name text;
  count bigint;
  outcomes text[];
  contents text[];
  content text;
BEGIN
  FOREACH name IN ARRAY '{h,t}'::text[] LOOP
    BEGIN
      EXECUTE replace(statement, '@', name);
      GET DIAGNOSTICS count = ROW_COUNT;
      outcomes := outcomes || count::text;
    EXCEPTION WHEN OTHERS THEN
      outcomes := outcomes || SQLSTATE;
    END;
    EXECUTE replace($q$
      SELECT ((SELECT (count(*), sum(id), sum(amount), min(day), max(id), count(kind)) FROM @),
              (SELECT count(*) FROM @), (SELECT count(*) FROM @ WHERE kind = 'k7'),
              (SELECT count(*) FROM @ WHERE kind <> 'k7'),
              (SELECT sum(id) FROM @ WHERE amount BETWEEN 200 AND 203),
              (SELECT sum(id) FROM @ WHERE day = '2024-01-20'),
              array(SELECT id FROM @ ORDER BY id DESC LIMIT 3))$q$, '@', name) INTO content;
    contents := contents || content;
  END LOOP;
  RETURN CASE WHEN outcomes[1] = outcomes[2] AND contents[1] = contents[2] THEN outcomes[1]
              ELSE format('DIFFERENT: %s %s', outcomes, contents) END;
END $$;
CREATE VIEW parts AS
  SELECT state, row_count, deleted_rows FROM olap.segments WHERE table_name = 't'::regclass
  ORDER BY min_time, row_count;

-- One transaction keeps the workers from merging meanwhile.
BEGIN;
SELECT statement, on_both(statement) FROM unnest(ARRAY[
  $$DELETE FROM @ WHERE id = 90000$$,
  $$DELETE FROM @ WHERE id = 90000$$,
  $$DELETE FROM @ WHERE kind = 'k7' AND id % 2 = 0$$,
  $$DELETE FROM @ WHERE id % 20 = 3$$,
  $$DELETE FROM @ WHERE id < 900 AND random() < 2 AND id > 800$$,
  $$DELETE FROM @ USING keys WHERE keys.id = @.id$$,
  $$DELETE FROM @ WHERE ctid IN (SELECT ctid FROM @ ORDER BY id LIMIT 4)$$,
  $$UPDATE @ SET amount = amount + 0.5, kind = NULL WHERE kind = 'k9'$$,
  $$UPDATE @ SET amount = amount + 1 FROM keys WHERE keys.id + 1 = @.id$$,
  $$UPDATE @ a SET id = a.id + 100000 FROM @ b WHERE b.id = a.id + 1 AND b.id < 200$$,
  $$UPDATE @ SET amount = (SELECT max(amount) FROM @) WHERE day = '2024-01-20'$$,
  $$UPDATE @ SET amount = 13 WHERE id = 5000$$,
  $$UPDATE @ SET id = NULL WHERE id = 5000$$,
  $$DELETE FROM @ WHERE 1 / (id - 6000) = 1$$,
  $$DELETE FROM @ WHERE id = 6000$$,
  $$DELETE FROM @ WHERE 1 / (id - 6000) = 1$$,
  $$WITH gone AS (DELETE FROM @ WHERE id BETWEEN 300 AND 310 RETURNING *)
    INSERT INTO @ SELECT -id, kind, amount, day FROM gone$$,
  $$WITH gone AS (DELETE FROM @ WHERE id BETWEEN 400 AND 410)
    DELETE FROM @ WHERE id BETWEEN 405 AND 415$$]) statement;
TABLE parts;
SELECT row_count = (SELECT count(*) FROM h) FROM olap.tables WHERE table_name = 't'::regclass;
ANALYZE t;
SELECT reltuples = (SELECT count(*) FROM h) FROM pg_class WHERE oid = 't'::regclass;

DELETE FROM t WHERE id = 7001 RETURNING *, tableoid::regclass;
UPDATE t SET amount = -amount WHERE id = 7002 RETURNING t;
DELETE FROM h WHERE id = 7001;
UPDATE h SET amount = -amount WHERE id = 7002;

-- Indexes find the rows, and a segment that a delete covers is dropped unread.
CREATE FUNCTION work_of(statement text, OUT node text, OUT rows int, OUT indexes jsonb,
                        OUT segments_matched int) LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  EXECUTE 'EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) ' || statement INTO plan;
  plan := plan #> '{0,Plan,Plans,0}';
  SELECT plan->>'Operation', (plan->'Actual Rows')::numeric, plan->'Indexes Used',
         plan->'Segments Matched' INTO node, rows, indexes, segments_matched;
END $$;
SAVEPOINT measured;
SELECT * FROM work_of($$UPDATE t SET amount = 1 WHERE kind = 'k11' AND id < 30000$$);
ROLLBACK TO measured;
SELECT * FROM work_of($$DELETE FROM t WHERE id BETWEEN 40001 AND 80000$$);
SELECT count(*) FROM parts WHERE row_count = 40000;
ROLLBACK TO measured;
SELECT * FROM work_of($$DELETE FROM t$$);
TABLE parts;
ROLLBACK TO measured;

-- Compaction leaves no deleted row.
SELECT olap.compact('t');
SELECT sum(deleted_rows), bool_and(state = 'sealed') FROM parts;
SELECT on_both($$DELETE FROM @ WHERE day < '2024-02-20'$$);
SELECT on_both($$DELETE FROM @ WHERE id > 100$$);
SELECT olap.compact('t');
SELECT count(*) FROM parts;
COMMIT;

-- Triggers see the statement's changes so far, also from a subtransaction that is rolled back.
INSERT INTO h SELECT i, 'k', 1, '2024-01-01' FROM generate_series(1, 12) i;
INSERT INTO t TABLE h;
CREATE TABLE log (name text, entry text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  total text;
BEGIN
  BEGIN
    EXECUTE format('SELECT (count(*), sum(amount)) FROM %I', TG_TABLE_NAME) INTO total;
    RAISE division_by_zero;
  EXCEPTION WHEN division_by_zero THEN
    INSERT INTO log VALUES (TG_TABLE_NAME, concat_ws(' ', TG_WHEN, TG_OP, OLD, NEW, total));
  END;
  IF OLD.id = 2 THEN
    RETURN NULL;
  ELSIF OLD.id = 8 AND TG_WHEN = 'BEFORE' THEN
    EXECUTE format('DELETE FROM %I WHERE id = 9', TG_TABLE_NAME);
  ELSIF OLD.id = 11 AND TG_TABLE_NAME = 't' THEN
    PERFORM olap.compact('t');
  END IF;
  NEW.kind := 'seen';
  RETURN CASE WHEN TG_OP = 'DELETE' THEN OLD ELSE NEW END;
END $$;
CREATE TRIGGER early BEFORE UPDATE OR DELETE ON h FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER early BEFORE UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER late AFTER UPDATE OR DELETE ON h FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER late AFTER UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note();
SELECT statement, on_both(statement) FROM unnest(ARRAY[
  $$UPDATE @ SET amount = 2 WHERE id <= 3$$,
  $$DELETE FROM @ WHERE id IN (2, 4, 5)$$,
  $$DELETE FROM @ WHERE id IN (8, 9)$$,
  $$UPDATE @ SET amount = 5 WHERE id >= 10$$]) statement;
SELECT entry FROM log WHERE name = 't' LIMIT 6;
SELECT entry FROM log GROUP BY entry HAVING count(DISTINCT name) < 2;

-- A partitioned parent, with heap and olap partitions.
CREATE TABLE p (day int, v int, doubled int GENERATED ALWAYS AS (2 * v) STORED)
  PARTITION BY LIST (day);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE FOREIGN TABLE p2 PARTITION OF p FOR VALUES IN (2) SERVER olap;
CREATE FOREIGN TABLE p3 (gone int, v int, doubled int GENERATED ALWAYS AS (2 * v) STORED, day int)
  SERVER olap;
ALTER FOREIGN TABLE p3 DROP gone;
ALTER TABLE p ATTACH PARTITION p3 FOR VALUES IN (3, 4);
INSERT INTO p SELECT day, v FROM generate_series(1, 3) day, generate_series(1, 4) v;
UPDATE p SET v = v + 10 WHERE v = 1 RETURNING tableoid::regclass, *;
DELETE FROM p WHERE v = 2 RETURNING *;
EXPLAIN (COSTS OFF) DELETE FROM p WHERE v = 3;
WITH gone AS (DELETE FROM p WHERE v = 3) SELECT count(*) FROM p;
UPDATE p SET day = CASE day WHEN 3 THEN 4 ELSE 2 END WHERE v = 4;
UPDATE p SET day = 1 WHERE day = 2;
SELECT tableoid::regclass, * FROM p ORDER BY day, v;

-- A trigger on one partition only.
CREATE FUNCTION spare() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
BEGIN;
CREATE TRIGGER spare BEFORE DELETE ON p3 FOR EACH ROW EXECUTE FUNCTION spare();
DELETE FROM p USING generate_series(1, 4) n WHERE v = n;
SELECT day FROM p WHERE v = 4;
ROLLBACK;

-- The parent's row security holds.
CREATE ROLE regress_changer;
GRANT SELECT, UPDATE, DELETE ON p TO regress_changer;
ALTER TABLE p ENABLE ROW LEVEL SECURITY;
CREATE POLICY small ON p USING (v < 10);
SET ROLE regress_changer;
UPDATE p SET v = 20 WHERE day = 2;
DELETE FROM p;
DELETE FROM p2;
RESET ROLE;
SELECT * FROM p ORDER BY day;
BEGIN READ ONLY;
DELETE FROM p2;
ROLLBACK;

DROP VIEW parts;
DROP TABLE h, keys, log, p;
DROP FOREIGN TABLE t;
DROP FUNCTION on_both, work_of, note, spare;
DROP ROLE regress_changer;
