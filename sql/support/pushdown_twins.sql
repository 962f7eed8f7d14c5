-- A table t in four schemas: a heap table, and olap tables of open, sealed and mixed segments.
-- Included by the pushdown tests, which end with CALL twins.finish().
SET client_min_messages = warning;
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SET IntervalStyle = 'postgres';
\pset format unaligned
\pset tuples_only on
\pset fieldsep '  |  '

CREATE SCHEMA twins;
CREATE SCHEMA twin_heap;
CREATE SCHEMA twin_open;
CREATE SCHEMA twin_sealed;
CREATE SCHEMA twin_mixed;
SET search_path = twin_mixed, twins, public;

CREATE PROCEDURE twins.finish() LANGUAGE sql AS
    'DROP SCHEMA twins, twin_heap, twin_open, twin_sealed, twin_mixed CASCADE';

-- Makes t anew. Each batch is a query whose rows become one segment.
CREATE PROCEDURE twins.fill(columns text, batches text[], options text DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    twin text;
BEGIN
    DROP TABLE IF EXISTS twin_heap.t;
    EXECUTE format('CREATE TABLE twin_heap.t (%s)',
                   regexp_replace(columns, 'OPTIONS \([^)]*\)', '', 'g'));
    FOREACH twin IN ARRAY '{twin_heap,twin_open,twin_sealed,twin_mixed}'::text[] LOOP
        IF twin <> 'twin_heap' THEN
            EXECUTE format('DROP FOREIGN TABLE IF EXISTS %I.t', twin);
            EXECUTE format('CREATE FOREIGN TABLE %I.t (%s) SERVER olap %s',
                           twin, columns, 'OPTIONS (' || options || ')');
        END IF;
        FOR i IN 1 .. cardinality(batches) LOOP
            EXECUTE format('INSERT INTO %I.t %s', twin, batches[i]);
            IF twin = 'twin_sealed' OR (twin = 'twin_mixed' AND i = 1) THEN
                PERFORM olap.seal(format('%I.t', twin)::regclass);
            END IF;
        END LOOP;
    END LOOP;
END $$;

-- The rows as text, or the error. They are sorted unless the query ends with an ORDER BY.
CREATE FUNCTION twins.answer(query text, twin text, pushdown boolean) RETURNS text[]
LANGUAGE plpgsql SET search_path = twins SET olap.enable_pushdown = on AS $$
DECLARE
    found_row record;
    answer text[] := '{}';
BEGIN
    PERFORM set_config('search_path', twin || ', twins, public', true),
            set_config('olap.enable_pushdown', pushdown::text, true);
    FOR found_row IN EXECUTE query LOOP
        answer := answer || found_row::text;
    END LOOP;
    IF regexp_replace(query, '\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)', '', 'g') ~ 'ORDER BY' THEN
        RETURN answer;
    END IF;
    RETURN ARRAY(SELECT item FROM unnest(answer) item ORDER BY item COLLATE "C");
EXCEPTION WHEN OTHERS THEN
    RETURN ARRAY[format('ERROR %s: %s', SQLSTATE, SQLERRM)];
END $$;

-- What the query's olap scans push down, and what they leave.
CREATE FUNCTION twins.pushed(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN coalesce(string_agg(concat_ws(' but not ', node -> 'Pushed Down',
                                         node -> 'Not Pushed Down'), ', '), 'no scan')
    FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Pushed Down"))') node;
END $$;

-- The heap's answer and the plan, if every olap table agrees with pushdown on and off.
CREATE FUNCTION twins.compare(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    expected text[] := twins.answer(query, 'twin_heap', true);
    actual text[];
    twin text;
    pushdown boolean;
BEGIN
    FOREACH twin IN ARRAY '{twin_open,twin_sealed,twin_mixed}'::text[] LOOP
        FOREACH pushdown IN ARRAY '{on,off}'::boolean[] LOOP
            actual := twins.answer(query, twin, pushdown);
            IF actual <> expected THEN
                RETURN format('WRONG in %s with pushdown %s: %s rows %s instead of %s rows %s',
                              twin, pushdown, cardinality(actual), actual[:8],
                              cardinality(expected), expected[:8]);
            END IF;
        END LOOP;
    END LOOP;
    RETURN format(E'%s\n%s',
                  CASE WHEN cardinality(expected) BETWEEN 1 AND 6 THEN array_to_string(expected, ' ')
                       ELSE cardinality(expected) || ' rows' END,
                  twins.pushed(query));
END $$;

-- Events with NULLs in every column but id.
CREATE FUNCTION twins.events(first int) RETURNS text LANGUAGE sql RETURN format($$
    SELECT i,
           CASE WHEN i %% 97 <> 0 THEN timestamptz '2024-03-01 00:00+00' + i * interval '23 min 7 s' END,
           nullif(i %% 7, 6),
           CASE WHEN i %% 11 <> 0 THEN (i * 7919 %% 1009) * 10000000000 END,
           (ARRAY['de', 'FR', 'fr', 'US', NULL])[i %% 5 + 1],
           CASE WHEN i %% 13 <> 0 THEN 'note ' || i * 31 %% 1201 END,
           CASE WHEN i %% 17 <> 0 THEN i * 37 %% 5000 / 100.0 END,
           CASE WHEN i %% 19 <> 0 THEN i * 53 %% 800 / 8.0 END,
           nullif(i %% 3, 2) = 1,
           CASE i %% 4 WHEN 0 THEN ARRAY['a', 'b', 'a'] WHEN 1 THEN ARRAY['b', NULL, 't' || i %% 3]
                       WHEN 2 THEN '{}' END,
           CASE WHEN i %% 6 <> 0 THEN jsonb_build_object('kind', i %% 3) END
    FROM generate_series(%s, %s) i$$, first, first + 599);

CREATE PROCEDURE twins.fill_events() LANGUAGE sql AS $$
CALL twins.fill(
    'id int, ts timestamptz, shop smallint, big bigint, country text, note varchar(20),
     amount numeric(10,2), score float8, ok boolean, tags text[], doc jsonb',
    ARRAY[twins.events(1), twins.events(601), twins.events(1201)],
    'time_column ''ts'', sort_by ''shop, ts''')
$$;
