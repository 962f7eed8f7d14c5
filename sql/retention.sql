-- retention and olap.replace_range. Transactions keep the workers from getting there first.
CREATE FOREIGN TABLE t (ts timestamptz, n int) SERVER olap OPTIONS (retention '3 days');
CREATE FOREIGN TABLE t (ts timestamptz, n int) SERVER olap OPTIONS (time_column 'ts');
ALTER FOREIGN TABLE t OPTIONS (retention '400');
ALTER FOREIGN TABLE t OPTIONS (retention '13m');
ALTER FOREIGN TABLE t OPTIONS (retention '1 day 12');
ALTER FOREIGN TABLE t OPTIONS (retention '3 days ago');

-- A year is the calendar's, and a NULL time never expires.
BEGIN;
INSERT INTO t VALUES (now() - interval '364 days', 364), (now() - interval '367 days', 367),
                     (now() - interval '9 days', 9), (NULL, 0), ('infinity', 1), ('-infinity', 2);
ALTER FOREIGN TABLE t OPTIONS (retention ' 1 Year ');
SELECT olap.compact('t');
SELECT n FROM t ORDER BY n;
ALTER FOREIGN TABLE t OPTIONS (SET retention '10 days');
ALTER FOREIGN TABLE t DROP ts;
ROLLBACK;

-- A date or a timestamp is read in the table's time zone.
BEGIN;
CREATE FOREIGN TABLE local (day date, ts timestamp, n int) SERVER olap
  OPTIONS (time_column 'ts', time_zone 'Asia/Tokyo', retention '48 hours');
INSERT INTO local
SELECT ts, ts, n FROM unnest('{47,48,49,72}'::int[]) n,
  LATERAL (SELECT (now() - n * interval '1 hour') AT TIME ZONE 'Asia/Tokyo' AS ts) times;
SAVEPOINT loaded;
SELECT olap.compact('local');
SELECT n FROM local ORDER BY n;
ROLLBACK TO loaded;
DELETE FROM local WHERE n = 49;
ALTER FOREIGN TABLE local OPTIONS (SET time_column 'day');
SELECT olap.compact('local');
SELECT n FROM local ORDER BY n;
ROLLBACK;

-- A range includes its start but not its end, and can be replaced again.
INSERT INTO t SELECT timestamptz '2024-01-01' + n * interval '12 hours', n FROM generate_series(0, 5) n;
SELECT olap.replace_range('t', '2024-01-02', '2024-01-03');
INSERT INTO t VALUES ('2024-01-02 08:00', 20);
SELECT olap.replace_range('t', '2024-01-02', '2024-01-03');
SELECT n FROM t ORDER BY n;

SELECT olap.replace_range('t', '2024-01-03', '2024-01-02');
SELECT olap.replace_range('t', NULL, '2024-01-02');
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT olap.replace_range('t', '2024-01-02', '2024-01-03');
ROLLBACK;
ALTER FOREIGN TABLE t OPTIONS (DROP time_column);
SELECT olap.replace_range('t', '2024-01-02', '2024-01-03');
CREATE ROLE regress_batch;
GRANT ALL ON t TO regress_batch;
SET ROLE regress_batch;
SELECT olap.replace_range('t', '2024-01-02', '2024-01-03');
RESET ROLE;

-- A parent's heap partitions lose the range too.
CREATE TABLE p (kind int, "The Day" date) PARTITION BY LIST (kind);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
CREATE FOREIGN TABLE p2 PARTITION OF p FOR VALUES IN (2) SERVER olap
  OPTIONS (time_column '"The Day"');
INSERT INTO p SELECT kind, date '2024-01-01' + n FROM generate_series(1, 2) kind, generate_series(0, 3) n;
SELECT olap.replace_range('p', '2024-01-01 06:00', '2024-01-03 06:00');
SELECT * FROM p ORDER BY 1, 2;
SELECT olap.replace_range('p', '-infinity', 'infinity');

DROP TABLE p;
DROP FOREIGN TABLE t;
DROP ROLE regress_batch;
