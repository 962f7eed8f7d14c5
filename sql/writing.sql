-- INSERT and COPY, and when their rows can be seen.
CREATE SCHEMA writing;
SET search_path = writing;
CREATE FOREIGN TABLE t (k int, twice int GENERATED ALWAYS AS (k * 2) STORED, n serial) SERVER olap;
INSERT INTO t VALUES (1), (2) RETURNING *;
COPY t (k) FROM stdin;
3
\.
INSERT INTO t VALUES (4) ON CONFLICT DO NOTHING;
INSERT INTO t SELECT 0 WHERE false;
SELECT * FROM t ORDER BY 1;

-- A statement does not see its own rows, though they fill segments.
ALTER FOREIGN TABLE t OPTIONS (segment_rows '2');
INSERT INTO t SELECT k + 4 FROM t;
WITH added AS (INSERT INTO t VALUES (9), (10), (11) RETURNING k)
SELECT (SELECT count(*) FROM added) AS added, (SELECT count(*) FROM t) AS before;
SELECT count(*), sum(k) FROM t;
DROP FOREIGN TABLE t;

-- Triggers and volatile functions see what they would see in a heap table.
CREATE FOREIGN TABLE t (k int, seen bigint) SERVER olap;
CREATE FUNCTION count_rows() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT count(*) FROM t); END $$;
CREATE FUNCTION count_stably() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM t';
INSERT INTO t SELECT k, count_rows() * 10 + count_stably() FROM generate_series(1, 3) k RETURNING *;
CREATE FUNCTION report() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% %: % rows', TG_WHEN, TG_LEVEL, count_rows();
    RETURN CASE WHEN NEW.k <> 0 THEN NEW END;
END $$;
CREATE TRIGGER a BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION report();
CREATE TRIGGER b AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION report();
CREATE TRIGGER c AFTER INSERT ON t FOR EACH STATEMENT EXECUTE FUNCTION report();
INSERT INTO t VALUES (4), (0), (5);
COPY t (k) FROM stdin;
6
7
\.
DROP FOREIGN TABLE t;

-- Rows that were stored for a reader survive the rollback of that reader's subtransaction.
CREATE FOREIGN TABLE t (k int, seen bigint) SERVER olap;
CREATE FUNCTION count_in_blocks(k int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    seen bigint;
BEGIN
    BEGIN
        BEGIN
            seen := count_rows();
            INSERT INTO t VALUES (-1);
            IF k % 2 = 0 THEN RAISE division_by_zero; END IF;
        EXCEPTION WHEN division_by_zero THEN
            seen := count_rows();
        END;
        IF k % 3 <> 0 THEN RAISE division_by_zero; END IF;
    EXCEPTION WHEN division_by_zero THEN
    END;
    RETURN seen;
END $$;
INSERT INTO t SELECT k, count_in_blocks(k) FROM generate_series(1, 8) k;
SELECT * FROM t ORDER BY 1;
TRUNCATE t;
INSERT INTO t SELECT k FROM generate_series(1, 4) k WHERE count_in_blocks(k) >= 0 AND k + random() < 2;
SELECT * FROM t ORDER BY 1;

-- The rows of a failed statement are gone, buffered or not.
TRUNCATE t;
ALTER FOREIGN TABLE t OPTIONS (segment_rows '200');
DO $$ BEGIN
    BEGIN
        INSERT INTO t SELECT 1 / (500 - k) FROM generate_series(1, 500) k;
    EXCEPTION WHEN division_by_zero THEN
        INSERT INTO t VALUES (1);
    END;
END $$;
SELECT count(*) FROM t;

-- A bulk load seals its long rest too; a short rest, or a load that fills no segment, stays open.
CREATE FOREIGN TABLE bulk (k int) SERVER olap OPTIONS (segment_rows '102400');
BEGIN;
INSERT INTO bulk SELECT generate_series(1, 172400);
INSERT INTO bulk SELECT generate_series(1, 102500);
INSERT INTO bulk SELECT generate_series(1, 80000);
SELECT row_count, state FROM olap.segments WHERE table_name = 'bulk'::regclass ORDER BY 1;
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA writing CASCADE;
