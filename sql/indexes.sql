-- Indexes and pruning: the heap's answers, by the expected plans.
SET TimeZone = 'UTC';
SET olap.max_threads = 1;

CREATE TABLE ix_heap AS
SELECT timestamptz '2026-01-01' + i * interval '1 minute' AS ts,
       i::bigint * 2654435761 % 4294967291 AS event_id,
       i * 7 % 10 AS shop,
       CASE WHEN i % 100 <> 0 THEN 'c' || i * 13 % 97 END AS country,
       (i % 11)::smallint AS status,
       i * 7919 % 10007 AS latency,
       (i * 31 % 5000 / 100.0)::numeric(8, 2) AS amount
FROM generate_series(0, 119999) i;

CREATE FOREIGN TABLE ix (
    ts       timestamptz,
    event_id bigint OPTIONS (index 'bloom'),
    shop     int,
    country  text OPTIONS (index 'inverted'),
    status   smallint OPTIONS (index 'inverted'),
    latency  int OPTIONS (index 'range'),
    amount   numeric(8, 2) OPTIONS (index 'range')
) SERVER olap OPTIONS (time_column 'ts', sort_by 'shop, ts', segment_rows '40000');
INSERT INTO ix SELECT * FROM ix_heap;
SELECT FROM olap.seal('ix');

-- Runs a query, in which %s is the table, on the heap and with indexes on and off.
CREATE FUNCTION ix_check(query text, OUT same boolean, OUT indexes jsonb, OUT pruned_by jsonb,
                         OUT matched int, OUT tested int)
LANGUAGE plpgsql AS $$
DECLARE
    rows_of CONSTANT text := 'SELECT array_agg(q::text ORDER BY q::text) FROM (' || query || ') q';
    heap text[];
    indexed text[];
    scanned text[];
    plan jsonb;
BEGIN
    EXECUTE format(rows_of, 'ix_heap') INTO heap;
    SET LOCAL olap.enable_indexes = off;
    EXECUTE format(rows_of, 'ix') INTO scanned;
    SET LOCAL olap.enable_indexes = on;
    EXECUTE format(rows_of, 'ix') INTO indexed;
    same := heap IS NOT DISTINCT FROM indexed AND heap IS NOT DISTINCT FROM scanned;

    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || format(query, 'ix') INTO plan;
    plan := jsonb_path_query_first(plan, 'strict $.** ? (exists (@."Segments Total"))');
    indexes := plan -> 'Indexes Used';
    SELECT jsonb_object_agg(key, value) INTO pruned_by
    FROM jsonb_each(plan -> 'Pruned By') WHERE value <> '0';
    matched := plan -> 'Segments Matched';
    tested := plan -> 'Entries Scanned In Filter';
END
$$;

SELECT filter, c.*
FROM unnest(ARRAY[
    $$shop = 3$$,
    $$shop = 3 AND ts >= '2026-03-01'$$,
    $$shop > 9$$,
    $$event_id = 2654435761$$,
    $$country = 'c5'$$,
    $$country = 'c5x'$$,
    $$country IS NULL$$,
    $$country NOT IN ('c5', 'c6')$$,
    $$country = 'c5' AND status = 4::bigint$$,
    $$country = 'c5' OR latency < 20$$,
    $$NOT (country <> 'c5' OR status = 4)$$,
    $$latency > 9990$$,
    $$amount BETWEEN 20.005 AND 20.1$$,
    $$status = 4 AND country LIKE 'c1_'$$
]) filter, ix_check('SELECT count(*), sum(amount) FROM %s WHERE ' || filter) c;

SELECT same, pruned_by, matched FROM ix_check('SELECT * FROM %s ORDER BY ts DESC LIMIT 5');
SELECT * FROM ix_check($$SELECT ts FROM %s WHERE country = 'c5' ORDER BY ts LIMIT 5$$);

-- A generic plan's parameters reach the indexes.
SET plan_cache_mode = force_generic_plan;
PREPARE ix_event(bigint) AS SELECT shop, country FROM ix WHERE event_id = $1;
EXECUTE ix_event(2654435761);
EXECUTE ix_event(2);
EXECUTE ix_event(NULL);
DEALLOCATE ix_event;
RESET plan_cache_mode;

-- Open rows mix with indexed ones, and indexes change online.
INSERT INTO ix_heap VALUES ('2026-06-01', 1, 3, 'c5', 4, 5, 1.5);
INSERT INTO ix VALUES ('2026-06-01', 1, 3, 'c5', 4, 5, 1.5);
SELECT * FROM ix_check($$SELECT count(*) FROM %s WHERE country = 'c5'$$);
ALTER FOREIGN TABLE ix ALTER country OPTIONS (DROP index), ALTER latency OPTIONS (SET index 'inverted');
SELECT FROM olap.seal('ix');
SELECT same, indexes FROM ix_check($$SELECT count(*) FROM %s WHERE country = 'c5' OR latency = 7$$);

DROP FUNCTION ix_check;
DROP FOREIGN TABLE ix;
DROP TABLE ix_heap;

-- NULLs under negation, constants of other widths, NaN and negative zero, by every index.
CREATE FOREIGN TABLE ix_edge (
    k int OPTIONS (index 'inverted, range'),
    s smallint OPTIONS (index 'bloom'),
    f float8 OPTIONS (index 'range, bloom'),
    r real OPTIONS (index 'inverted, bloom'),
    n numeric OPTIONS (index 'inverted, bloom')
) SERVER olap;
INSERT INTO ix_edge VALUES
    (4, -3, 'NaN', 0.1, 1.0), (8, 9, '-Infinity', 0.5, 1.00), (NULL, NULL, '0', 'NaN', 2.5),
    (NULL, 2, '-0', '-0', NULL), (NULL, 1, 6, NULL, -1);
SELECT FROM olap.seal('ix_edge');

CREATE FUNCTION ix_count(filter text, OUT count bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'SELECT count(*) FROM ix_edge WHERE ' || filter INTO count;
END
$$;
SELECT filter, ix_count(filter), expected
FROM (VALUES
    ('k <> 4', 1), ('NOT (k = 700)', 2), ('k NOT IN (4, NULL)', 0), ('k IS NULL OR k > 6', 4),
    ('s = -3', 1), ('s = 9::bigint', 1), ('s = 65545', 0),
    ($$f <> 'NaN'$$, 4), ($$f > 'Infinity'$$, 1), ('f = 0', 2), ($$f = '-0'$$, 2), ('f < 0', 1),
    ('r = 0.1::float8', 0), ('r = 0.1::real', 1), ('r > 0.1::float8', 3), ('r = 0', 1),
    ('n = 1', 2), ('n = 1.0000000000000000000001', 0), ($$n < 'NaN'$$, 4), ('n > -1e40', 4)
) cases (filter, expected);

DROP FUNCTION ix_count;
DROP FOREIGN TABLE ix_edge;
