-- The approximate aggregates: on heap tables, and then inside the engine.
CREATE TABLE samples AS
SELECT i, i % 3 AS bucket, 'user-' || i % 40000 AS name, exp(i % 1000 / 50.0)::float8 - 100 AS amount
FROM generate_series(1, 100000) i;

-- No rows, and only NULLs
SELECT olap.approx_count_distinct(i), olap.approx_percentile(amount, 0.5) FROM samples WHERE false;
SELECT olap.approx_count_distinct(NULL::int), olap.approx_percentile(NULL, 0.5),
       olap.approx_percentile(amount, NULL)
FROM samples;

-- Few values are counted exactly, and many within three standard errors.
SELECT olap.approx_count_distinct(i % 1536) AS few,
       abs(olap.approx_count_distinct(i) / 100000.0 - 1) < 0.025 AS integers,
       abs(olap.approx_count_distinct(name) / 40000.0 - 1) < 0.025 AS texts,
       olap.approx_count_distinct(i) = olap.approx_count_distinct(i::bigint) AS any_width
FROM samples;

-- Values are distinct as they are for count(DISTINCT).
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE DOMAIN price AS numeric;
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE FUNCTION both_counts(items anyarray, OUT approximate bigint, OUT exact bigint) LANGUAGE sql
    AS 'SELECT olap.approx_count_distinct(item), count(DISTINCT item) FROM unnest(items) item';
SELECT * FROM both_counts('{1,1.0,1.000000000000000000000000,10,1e30,NaN,NaN,NULL}'::numeric[]);
SELECT * FROM both_counts('{1,1.0,2}'::price[]);
SELECT * FROM both_counts('{0,-0,NaN,-NaN,Infinity}'::float8[]);
SELECT * FROM both_counts('{1 day,24 hours,1 hour}'::interval[]);
SELECT * FROM both_counts('{"a","a  ","b"}'::bpchar[]);
SELECT * FROM both_counts('{1.0,1.00,[]}'::jsonb[]);
SELECT * FROM both_counts('{calm,cross,calm}'::mood[]);
SELECT * FROM both_counts('{12:00,12:00,13:00}'::time[]);
SELECT * FROM both_counts('{a,A,b}'::varchar[]);
SELECT * FROM both_counts('{a,A,b}'::varchar[] COLLATE any_case);
SELECT olap.approx_count_distinct((bucket, i % 2)) AS records,
       olap.approx_count_distinct(ARRAY[bucket, i % 2]) AS arrays
FROM samples WHERE i < 100;
SELECT olap.approx_count_distinct(point(1, 2));

-- Percentiles are within 1/128 of percentile_disc.
SELECT fraction, abs(approximate - exact) <= abs(exact) / 128 AS close, approximate = exact AS equal
FROM unnest('{0,0.01,0.23,0.5,0.99,1}'::float8[]) fraction,
LATERAL (SELECT olap.approx_percentile(amount, fraction) AS approximate,
                percentile_disc(fraction) WITHIN GROUP (ORDER BY amount) AS exact
         FROM samples) answers;
SELECT fraction, olap.approx_percentile(value, fraction)
FROM unnest('{NaN,Infinity,7,0,-Infinity,NULL}'::float8[]) value,
     unnest('{0.1,0.3,0.5,0.7,0.9}'::float8[]) fraction
GROUP BY 1 ORDER BY 1;
SELECT olap.approx_percentile(amount, 95) FROM samples;
SELECT olap.approx_percentile(amount, 'NaN') FROM samples;
SELECT olap.approx_percentile(amount, bucket / 2.0) FROM samples;

-- As window functions
SELECT i, olap.approx_count_distinct(bucket) OVER running, olap.approx_percentile(i, 0.5) OVER running
FROM samples WHERE i <= 5 WINDOW running AS (ORDER BY i);

-- A parallel plan gives the very same answers.
CREATE VIEW summary AS
SELECT bucket, olap.approx_count_distinct(name) AS names, olap.approx_count_distinct(i % 500) AS few,
       olap.approx_count_distinct(i) FILTER (WHERE i < 0) AS none,
       olap.approx_percentile(amount, 0.9) AS high, olap.approx_percentile(amount, NULL) AS unknown
FROM samples GROUP BY 1;
SET max_parallel_workers_per_gather = 0;
CREATE TABLE serial_summary AS TABLE summary;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
ANALYZE samples;
EXPLAIN (COSTS OFF) TABLE summary;
SELECT * FROM summary ORDER BY bucket;
TABLE summary EXCEPT TABLE serial_summary;

-- So does the engine, from sealed and open segments whose numerics have different forms.
CREATE TABLE typed AS
SELECT bucket, i::smallint AS small, name, amount, (i / 7.0)::float4 AS single,
       round(i % 9000 / 10.0, CASE WHEN i <= 10000 THEN 1 WHEN i <= 20000 THEN 1 + i % 2 ELSE 25 END) AS exact,
       md5(name)::uuid AS id, name::bytea AS bytes, nullif(i % 5000, 7) * interval '1 hour' AS span
FROM samples WHERE i <= 30000;
CREATE FOREIGN TABLE stored (bucket int, small smallint, name text, amount float8, single float4,
                             exact numeric, id uuid, bytes bytea, span interval) SERVER olap;
INSERT INTO stored SELECT * FROM typed WHERE small <= 10000;
SELECT FROM olap.seal('stored');
INSERT INTO stored SELECT * FROM typed WHERE small BETWEEN 10001 AND 20000;
INSERT INTO stored SELECT * FROM typed WHERE small > 20000;
CREATE FUNCTION agrees(aggregate text, condition text DEFAULT 'true', OUT same boolean, OUT pushed boolean)
LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT bucket, olap.%s FROM %%s WHERE %s GROUP BY 1', aggregate, condition);
    plan jsonb;
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT r FROM (%s) r ORDER BY 1) = ARRAY(SELECT r FROM (%s) r ORDER BY 1)',
                   format(query, 'typed'), format(query, 'stored')) INTO same;
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || format(query, 'stored') INTO plan;
    pushed := plan @? '$.**."Pushed Down" ? (@ == "aggregate")';
END $$;
SELECT name, answer.*
FROM unnest('{small,name,amount,single,exact,id,bytes,span}'::text[]) name,
     agrees(format('approx_count_distinct(%I)', name)) answer;
SELECT * FROM agrees('approx_count_distinct(exact)', 'small <= 10000');
SELECT * FROM agrees('approx_count_distinct(exact)', 'small <= 20000');
SELECT * FROM agrees('approx_count_distinct(name) FILTER (WHERE small < 0)');
SELECT * FROM agrees('approx_percentile(amount, 0.95)');
SELECT * FROM agrees('approx_percentile(small, 0.5)');
SELECT * FROM agrees('approx_percentile(amount, NULL)');
SELECT * FROM agrees('approx_percentile(amount, 0.5) FILTER (WHERE small < 0)');
SELECT olap.approx_percentile(amount, 95) FROM stored;

DROP FOREIGN TABLE stored;
DROP VIEW summary;
DROP TABLE samples, serial_summary, typed;
DROP FUNCTION both_counts, agrees;
DROP COLLATION any_case;
DROP DOMAIN price;
DROP TYPE mood;
