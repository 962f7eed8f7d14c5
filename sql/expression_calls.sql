-- When constants are computed, how often PostgreSQL is called, and what is not pushed down.
SET client_min_messages = warning;
CREATE SCHEMA expression_calls;
SET search_path = expression_calls;
\set ECHO none
\i sql/support/twins.sql
\set ECHO all

SET DateStyle = ISO;
SET TimeZone = 'UTC';
SET plan_cache_mode = force_generic_plan;
CREATE TABLE h (id int, k int, w text, at timestamptz);
CALL make_twin();

-- Over no rows, nothing is computed.
PREPARE quotient(int) AS SELECT count(*) FROM t WHERE k = 10 / $1;
EXECUTE quotient(0);
SELECT count(*) FROM t WHERE k = (SELECT generate_series(1, 2));

INSERT INTO h SELECT i, i % 5, 'w' || i % 4, timestamptz '2024-05-01 20:00+00' + i % 3 * interval '30 days'
FROM generate_series(1, 6000) i;
CALL make_twin();
EXECUTE quotient(0);
EXECUTE quotient(5);
EXECUTE quotient(NULL);

-- Nor in an arm that no row takes.
PREPARE arm(int, int) AS SELECT sum(CASE WHEN k > $1 THEN 10 / $2 ELSE 1 END) FROM t;
EXECUTE arm(9, 0);
EXECUTE arm(3, 0);
SELECT sum(CASE WHEN k > 9 THEN (SELECT generate_series(1, 2)) ELSE 1 END) FROM t;
SELECT sum(k * (SELECT max(k) FROM h)) FROM t WHERE id <= (SELECT min(k) + 2 FROM h);

-- A value that no remaining row holds raises no error, though a dictionary has it.
SELECT sum(round(ln(k))) FROM t WHERE k > 0;

-- PostgreSQL is asked once for each distinct argument, whatever segment it is in.
CREATE SEQUENCE calls;
CREATE FUNCTION counted(value anyelement) RETURNS anyelement STABLE LANGUAGE plpgsql AS
  $$ BEGIN PERFORM nextval('calls'); RETURN value; END $$;
SELECT counted(w), count(*) FROM t WHERE w <> 'w0' GROUP BY 1 ORDER BY 1;
SELECT currval('calls');
SELECT count(*) FROM t WHERE counted(at::date) > '2024-05-01';
SELECT currval('calls');

-- A host function may itself read an olap table.
CREATE FUNCTION rows_with(wanted int) RETURNS bigint STABLE LANGUAGE plpgsql AS
  $$ BEGIN RETURN (SELECT count(*) FROM t WHERE k <= wanted); END $$;
SELECT rows_with(k), count(*) FROM t GROUP BY 1 ORDER BY 1;

-- Each execution follows the session's zone.
PREPARE since AS SELECT count(*) FROM t WHERE at >= timestamp '2024-05-02 00:00';
EXECUTE since;
SET TimeZone = 'Asia/Kolkata';
EXECUTE since;
SELECT CAST(at AS date), date_trunc('hour', at) FROM t GROUP BY 1, 2 ORDER BY 1;

-- Each segment holds one instant, so these read one segment of the three.
CREATE FUNCTION explained(condition text, field text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) SELECT id FROM t WHERE ' || condition INTO plan;
  RETURN plan -> 0 -> 'Plan' -> field;
END $$;
SELECT condition, explained(condition, 'Segments Pruned') AS pruned
FROM unnest(ARRAY[$$at::date = '2024-06-01'$$, $$date_trunc('day', at) > '2024-06-20'$$,
                  $$at < date '2024-05-03'$$, $$at < to_timestamp(1714600000 + 0 * pg_backend_pid())$$,
                  $$at > (SELECT max(at) FROM h) - interval '1 day'$$,
                  $$at::date IN ('2024-06-01', '2024-06-03')$$,
                  $$at::date = '2024-06-01' OR at::date BETWEEN '2024-06-03' AND '2024-06-05'$$,
                  $$(at AT TIME ZONE 'Asia/Tokyo')::date = '2024-06-01'$$,
                  $$date_trunc('month', at)::date = '2024-07-01'$$, $$at + interval '9 days' > '2024-06-20'$$,
                  $$extract(epoch FROM at) < 1714600000$$]) condition;
SELECT explained('extract(year FROM at) = 2023', 'Segments Pruned') AS all_three;

SELECT left(condition, 30) AS condition, explained(condition, 'Not Pushed Down') AS reason
FROM unnest(ARRAY['k < random()', 't IS NULL', 'k > (SELECT min(k) FROM h WHERE h.k > t.k)',
                  'k' || repeat(' + k', 250) || ' = 0']) condition;
SELECT count(*) FROM disagreements('k' || repeat(' + k', 150));

-- The results of one batch must fit in memory together.
INSERT INTO t (id) SELECT generate_series(1, 2000);
SET olap.query_memory = '4MB';
SELECT sum(length(id || repeat('x', 200000))) FROM t;
RESET olap.query_memory;

DROP SCHEMA expression_calls CASCADE;
