-- olap.seal and olap.compact
CREATE SCHEMA sealing;
SET search_path = sealing;
CREATE FOREIGN TABLE t (k int, d date) SERVER olap OPTIONS (time_column 'd', segment_rows '100');
CREATE VIEW layout AS
    SELECT state, row_count, min_time::date, max_time::date FROM olap.segments
    WHERE table_name = 't'::regclass ORDER BY 3, 1, 2;
SELECT olap.seal('t'), olap.compact('t');

-- Segments are grouped by time, not by arrival. The transaction keeps the workers out.
BEGIN;
INSERT INTO t SELECT i, '2024-01-01' FROM generate_series(1, 40) i;
INSERT INTO t SELECT i, '2024-06-01' FROM generate_series(1, 40) i;
INSERT INTO t SELECT i, '2024-01-02' FROM generate_series(1, 40) i;
INSERT INTO t SELECT i, '2024-06-02' FROM generate_series(1, 40) i;
SELECT olap.seal('t');
COMMIT;
TABLE layout;

-- Only compact merges sealed segments.
INSERT INTO t VALUES (1, '2024-07-01');
SELECT olap.seal('t');
INSERT INTO t VALUES (2, '2024-07-02');
SELECT olap.seal('t');
TABLE layout;
SELECT olap.compact('t');
TABLE layout;

-- An open cursor keeps its rows, and a rollback undoes the seal.
INSERT INTO t VALUES (3, '2024-08-01');
BEGIN;
DECLARE c CURSOR FOR SELECT count(*), sum(k) FROM t;
INSERT INTO t VALUES (4, '2024-08-02');
SELECT olap.compact('t');
FETCH c;
SELECT count(*), sum(k) FROM t;
ROLLBACK;
TABLE layout;

-- A changed index is applied.
ALTER FOREIGN TABLE t ALTER k OPTIONS (ADD index 'inverted');
SELECT olap.seal('t');
SELECT indexes FROM olap.columns WHERE table_name = 't'::regclass AND column_name = 'k';
SELECT count(*) FROM olap.progress WHERE table_name = 't'::regclass;

-- A parent stands for its olap partitions.
CREATE TABLE p (k int) PARTITION BY LIST (k);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE FOREIGN TABLE p2 PARTITION OF p FOR VALUES IN (2) SERVER olap;
INSERT INTO p VALUES (1), (2);
SELECT olap.seal('p');
SELECT state FROM olap.segments WHERE table_name = 'p2'::regclass;

-- Refusals
SELECT olap.seal('p1');
SELECT olap.seal(0);
BEGIN READ ONLY;
SELECT olap.compact('t');
ROLLBACK;
CREATE ROLE regress_sealer;
GRANT USAGE ON SCHEMA sealing TO regress_sealer;
GRANT ALL ON t TO regress_sealer;
SET ROLE regress_sealer;
SELECT olap.seal('t');
SELECT olap.pause_stream('t');
RESET ROLE;
SELECT olap.wait_for_stream('t');

SET client_min_messages = warning;
DROP SCHEMA sealing CASCADE;
DROP ROLE regress_sealer;
