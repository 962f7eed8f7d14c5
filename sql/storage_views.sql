-- olap.tables, olap.segments, olap.columns and ANALYZE. Within a transaction, no worker interferes.
BEGIN;
SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO';
CREATE FOREIGN TABLE viewed (day date, k int OPTIONS (index 'range, bloom'), note text) SERVER olap
    OPTIONS (time_column 'day', segment_rows '50000');
SELECT row_count, segments, stored_bytes FROM olap.tables WHERE table_name = 'viewed'::regclass;
INSERT INTO viewed SELECT date '2024-01-01' + k / 1000, k, CASE WHEN k % 4 > 0 THEN 'n' || k % 3 END
    FROM generate_series(0, 119999) k;
SELECT row_count, segments, stored_bytes > 0 AS stored
FROM olap.tables WHERE table_name = 'viewed'::regclass;
SELECT state, row_count, deleted_rows, min_time, max_time
FROM olap.segments WHERE table_name = 'viewed'::regclass ORDER BY segment_id;
SELECT column_name, encodings <> '{}' AS encoded, indexes, stored_bytes > 0 AS stored,
       index_bytes > 0 AS indexed
FROM olap.columns WHERE table_name = 'viewed'::regclass;

-- The times of another column are not passed off as the time column's.
ALTER FOREIGN TABLE viewed ADD at timestamp, OPTIONS (SET time_column 'at');
SELECT count(min_time) FROM olap.segments WHERE table_name = 'viewed'::regclass;

-- A uniform sample puts the median in the middle, whichever segment it is in.
ANALYZE viewed;
SELECT reltuples FROM pg_class WHERE oid = 'viewed'::regclass;
SELECT (histogram_bounds::text::int[])[51] BETWEEN 57000 AND 63000 AS median, n_distinct
FROM pg_stats WHERE tablename = 'viewed' AND attname = 'k';
SELECT null_frac BETWEEN 0.23 AND 0.27 AS quarter, n_distinct
FROM pg_stats WHERE tablename = 'viewed' AND attname = 'note';

CREATE ROLE regress_viewer;
CREATE VIEW visible AS SELECT
    (SELECT count(*) FROM olap.tables WHERE table_name = 'viewed'::regclass) AS tables,
    (SELECT count(*) FROM olap.segments WHERE table_name = 'viewed'::regclass) AS segments,
    (SELECT count(*) FROM olap.columns WHERE table_name = 'viewed'::regclass) AS columns;
GRANT SELECT ON visible TO regress_viewer;
GRANT SELECT (day, k, note) ON viewed TO regress_viewer;
SET ROLE regress_viewer;
TABLE visible;
RESET ROLE;
GRANT SELECT ON viewed TO regress_viewer;
SET ROLE regress_viewer;
TABLE visible;
RESET ROLE;

TRUNCATE viewed;
ANALYZE viewed;
SELECT reltuples FROM pg_class WHERE oid = 'viewed'::regclass;
ROLLBACK;
