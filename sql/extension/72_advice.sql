
-- The parts of olap.advise. Each gives the seconds of the queries that it would serve.

CREATE TYPE olap.advice AS (
    kind text, seconds float8, reason text, estimated_bytes bigint, statement text
);

CREATE FUNCTION olap.table_option(t regclass, option text) RETURNS text LANGUAGE sql STABLE RETURN (
    SELECT option_value FROM pg_foreign_table, pg_options_to_table(ftoptions)
    WHERE ftrelid = t AND option_name = option
);

CREATE FUNCTION olap.set_option(t regclass, option text, value text) RETURNS text
LANGUAGE sql STABLE RETURN
    format('ALTER FOREIGN TABLE %s OPTIONS (%s %s %L)', t,
           CASE WHEN olap.table_option(t, option) IS NULL THEN 'ADD' ELSE 'SET' END, option, value);

CREATE FUNCTION olap.first_column_in(option_value text) RETURNS name LANGUAGE sql IMMUTABLE RETURN
    (parse_ident(option_value, strict => false))[1];

CREATE FUNCTION olap.queries_in_words(queries numeric, seconds float8) RETURNS text
LANGUAGE sql IMMUTABLE RETURN
    queries::text || CASE queries WHEN 1 THEN ' query' ELSE ' queries' END
        || ' of ' || round(seconds::numeric * 1000)::text || ' ms';

CREATE FUNCTION olap.column_facts(t regclass)
    RETURNS TABLE (column_name name, is_time boolean, is_native boolean, category "char",
                   width integer, distinct_values float8, row_count float8, indexes text[])
LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT a.attname,
           base IN ('date'::regtype, 'timestamp'::regtype, 'timestamptz'::regtype),
           base = ANY ('{bool,int2,int4,int8,float4,float8,numeric,date,timestamp,timestamptz,
                         text,varchar,uuid}'::regtype[]),
           typcategory,
           avg_width,
           greatest(CASE WHEN n_distinct < 0 THEN -n_distinct * row_count ELSE n_distinct END, 1),
           row_count::float8,
           ARRAY(SELECT lower(word[1])
                 FROM pg_options_to_table(attfdwoptions), regexp_matches(option_value, '\w+', 'g') word
                 WHERE option_name = 'index')
    FROM olap.tables
    JOIN pg_class c ON c.oid = table_name
    JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_attribute a ON attrelid = t AND attnum > 0 AND NOT attisdropped
    JOIN pg_type ON pg_type.oid = atttypid
    JOIN pg_stats s ON (schemaname, tablename, s.attname) = (nspname, relname, a.attname),
    LATERAL coalesce(nullif(typbasetype, 0), atttypid) AS base
    WHERE table_name = t;
END;

-- A row for each use of a column by a shape. An index pays for queries that pass few rows, and a
-- star-tree for those that pass many; some are both.
CREATE FUNCTION olap.column_uses(t regclass)
    RETURNS TABLE (shape bigint, column_name name, use text, queries bigint, seconds float8,
                   is_selective boolean, suits_star_tree boolean)
LANGUAGE sql BEGIN ATOMIC
    SELECT shape, column_name, use, queries, seconds, coalesce(row_share <= 0.02, false),
           fits_star_tree AND coalesce(row_share > 0.001, true)
    FROM olap.workload LEFT JOIN LATERAL unnest(columns, uses) AS used (column_name, use) ON true
    WHERE table_name = t;
END;

CREATE FUNCTION olap.advised_time_column(t regclass) RETURNS name LANGUAGE sql RETURN coalesce(
    olap.first_column_in(olap.table_option(t, 'time_column')),
    (SELECT column_name FROM olap.column_uses(t) JOIN olap.column_facts(t) USING (column_name)
     WHERE is_time AND use IN ('range', 'day', 'hour')
     GROUP BY 1 ORDER BY sum(seconds) DESC, 1 LIMIT 1));

-- The key that most lookups name. One that is in use stays unless another has twice its queries.
CREATE FUNCTION olap.advised_sort_key(t regclass) RETURNS name LANGUAGE sql RETURN (
    SELECT coalesce(
        (SELECT column_name FROM olap.column_uses(t) JOIN olap.column_facts(t) USING (column_name)
         WHERE use = 'equal' AND is_selective AND is_native AND distinct_values >= 50
           AND (distinct_values < row_count / 10 OR column_name = present)
         GROUP BY 1
         ORDER BY sum(queries) * CASE column_name WHEN present THEN 2 ELSE 1 END DESC, 1 LIMIT 1),
        present)
    FROM olap.first_column_in(olap.table_option(t, 'sort_by')) AS present);

CREATE FUNCTION olap.advise_order(t regclass) RETURNS SETOF olap.advice LANGUAGE sql BEGIN ATOMIC
    SELECT 'time_column', sum(seconds),
           format('%s filtered or grouped by the time in %I, which would then prune segments',
                  olap.queries_in_words(sum(queries), sum(seconds)), column_name),
           0, olap.set_option(t, 'time_column', quote_ident(column_name))
    FROM olap.column_uses(t)
    WHERE olap.table_option(t, 'time_column') IS NULL AND use IN ('range', 'day', 'hour')
      AND column_name = (SELECT olap.advised_time_column(t))
    GROUP BY column_name
    UNION ALL
    SELECT 'sort_by', sum(seconds),
           format('%s looked up values of %I, whose rows would then lie together',
                  olap.queries_in_words(sum(queries), sum(seconds)), column_name),
           0,
           olap.set_option(t, 'sort_by', concat_ws(', ', quote_ident(column_name),
               quote_ident(nullif(olap.advised_time_column(t), column_name))))
    FROM olap.column_uses(t)
    WHERE use = 'equal' AND is_selective AND column_name = (SELECT olap.advised_sort_key(t))
      AND column_name IS DISTINCT FROM olap.first_column_in(olap.table_option(t, 'sort_by'))
    GROUP BY column_name;
END;

-- From the benchmarks of the indexes.
CREATE FUNCTION olap.index_bytes_per_row(kind text, distinct_values float8, width integer)
    RETURNS float8 LANGUAGE sql IMMUTABLE RETURN
    CASE kind
        WHEN 'bloom' THEN 2
        WHEN 'range' THEN 2
        WHEN 'inverted' THEN least(0.3 + log(distinct_values) * 0.6, 4)
        WHEN 'geo' THEN 16
        WHEN 'trigram' THEN width
        WHEN 'text' THEN width * 0.25
        ELSE width * 0.12
    END;

-- Of each selective shape, the filters that the sort key and the time do not already serve.
CREATE FUNCTION olap.wanted_indexes(t regclass)
    RETURNS TABLE (column_name name, kind text, queries numeric, seconds float8, bytes float8)
LANGUAGE sql BEGIN ATOMIC
    WITH filters AS (
        SELECT *,
               bool_or(use = 'equal' AND column_name = (SELECT olap.advised_sort_key(t)))
                   OVER of_shape AS is_sorted,
               max(distinct_values) FILTER (WHERE use = 'equal') OVER of_shape AS most_values
        FROM olap.column_uses(t) JOIN olap.column_facts(t) USING (column_name)
        WINDOW of_shape AS (PARTITION BY shape)
    ), kinds AS (
        SELECT *, CASE
            WHEN use IN ('text', 'trigram', 'json', 'geo') THEN use
            WHEN use = 'elements' THEN 'inverted'
            WHEN NOT is_selective OR NOT is_native THEN NULL
            WHEN use = 'range' AND coalesce(most_values, 0) < 1000
                AND column_name IS DISTINCT FROM (SELECT olap.advised_time_column(t))
                AND column_name IS DISTINCT FROM (SELECT olap.advised_sort_key(t)) THEN 'range'
            WHEN use <> 'equal' OR (most_values >= 1000 AND distinct_values < most_values) THEN NULL
            WHEN distinct_values >= row_count / 10 THEN 'bloom'
            ELSE 'inverted'
        END AS kind
        FROM filters WHERE is_sorted IS NOT TRUE
    )
    SELECT column_name, kind, sum(queries), sum(seconds),
           max(row_count * olap.index_bytes_per_row(CASE category WHEN 'A' THEN 'elements' ELSE kind END,
                                                    distinct_values, width))
    FROM kinds WHERE kind IS NOT NULL GROUP BY 1, 2;
END;

-- An index counts as unused once 100 queries have run, and no filter could have used it. A column
-- has one row, since all its indexes are one option.
CREATE FUNCTION olap.advise_indexes(t regclass) RETURNS SETOF olap.advice LANGUAGE sql BEGIN ATOMIC
    WITH uses AS MATERIALIZED (SELECT * FROM olap.column_uses(t)),
    total AS (SELECT sum(queries) AS queries FROM olap.workload WHERE table_name = t),
    added AS (
        SELECT column_name, array_agg(kind ORDER BY kind) AS kinds, sum(queries) AS queries,
               sum(seconds) AS seconds, sum(bytes) AS bytes
        FROM olap.wanted_indexes(t) JOIN olap.column_facts(t) USING (column_name)
        WHERE kind <> ALL (indexes)
          AND NOT (kind IN ('inverted', 'bloom') AND indexes && '{inverted,bloom,range}')
        GROUP BY 1
    ), changes AS (
        SELECT column_name, indexes, coalesce(kinds, '{}') AS kinds, added.queries, seconds, bytes,
               total.queries AS all_queries,
               ARRAY(SELECT kind FROM unnest(indexes) AS kind
                     WHERE total.queries >= 100 AND NOT EXISTS (
                         SELECT FROM uses WHERE uses.column_name = facts.column_name
                         AND CASE WHEN kind IN ('inverted', 'range', 'bloom')
                                  THEN use IN ('equal', 'range', 'elements', 'join')
                                  ELSE use = kind END)) AS unused
        FROM total, olap.column_facts(t) AS facts LEFT JOIN added USING (column_name)
    )
    SELECT CASE kinds WHEN '{}' THEN 'drop_index' ELSE 'index' END,
           coalesce(seconds, 0),
           concat_ws('; ',
               olap.queries_in_words(queries, seconds) || ' filtered by ' || quote_ident(column_name)
                   || ' without an index of kind ' || array_to_string(kinds, ' or '),
               'none of ' || all_queries || ' queries could use the index of kind '
                   || nullif(array_to_string(unused, ' or '), '') || ' on ' || quote_ident(column_name)),
           (coalesce(bytes, 0)
               - coalesce(index_bytes * cardinality(unused) / nullif(cardinality(changes.indexes), 0), 0))::bigint,
           format('ALTER FOREIGN TABLE %s ALTER %I OPTIONS (%s)', t, column_name, CASE
               WHEN kept = '' THEN 'DROP index'
               WHEN changes.indexes = '{}' THEN format('ADD index %L', kept)
               ELSE format('SET index %L', kept) END)
    FROM changes
    JOIN (SELECT column_name, index_bytes FROM olap.columns WHERE table_name = t) AS sizes
        USING (column_name),
    LATERAL array_to_string(
        ARRAY(SELECT kind FROM unnest(changes.indexes || kinds) AS kind WHERE kind <> ALL (unused)),
        ', ') AS kept
    WHERE kinds <> '{}' OR unused <> '{}';
END;

-- What each wide aggregation needs of a tree. A time is cut into days, or hours; its values are
-- those of one segment.
CREATE FUNCTION olap.tree_needs(t regclass, days_in_segment float8)
    RETURNS TABLE (shape bigint, queries bigint, seconds float8, column_name name, term text,
                   distinct_values float8)
LANGUAGE sql BEGIN ATOMIC
    SELECT DISTINCT shape, queries, seconds, column_name,
           CASE WHEN column_name IS NULL THEN 'count(*)'
                WHEN is_measure THEN format('%s(%I)', use, column_name)
                WHEN is_bucket THEN format('date_trunc(%L, %I)', unit, column_name)
                ELSE quote_ident(column_name) END,
           CASE WHEN use IN ('min', 'max') AND category = 'S' THEN 'Infinity'
                WHEN column_name IS NULL OR (is_measure AND is_native) THEN NULL
                WHEN is_bucket THEN days_in_segment * CASE unit WHEN 'hour' THEN 24 ELSE 1 END
                WHEN is_native AND distinct_values <= 10000 THEN distinct_values
                ELSE 'Infinity' END
    FROM olap.column_uses(t) LEFT JOIN olap.column_facts(t) USING (column_name),
    LATERAL (SELECT use IN ('count', 'sum', 'min', 'max', 'approx_count_distinct'),
                    is_time AND use IN ('range', 'day', 'hour'),
                    CASE use WHEN 'hour' THEN 'hour' ELSE 'day' END) AS own (is_measure, is_bucket, unit)
    WHERE suits_star_tree;
END;

-- Shapes join the tree, slowest first, for as long as a segment has two rows for each combination.
CREATE FUNCTION olap.advise_star_tree(t regclass) RETURNS SETOF olap.advice LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    table_rows float8 := (SELECT row_count FROM olap.tables WHERE table_name = t);
    segment_rows float8 := (SELECT max(row_count) FROM olap.segments WHERE table_name = t);
    times timestamptz[] := (
        SELECT histogram_bounds::text FROM pg_stats, pg_class
        WHERE pg_class.oid = t AND attname = (SELECT olap.advised_time_column(t))
          AND (quote_ident(schemaname), tablename) = (relnamespace::regnamespace::text, relname));
    days float8 := (SELECT extract(epoch FROM max(bound) - min(bound)) / 86400
                    FROM unnest(times) AS bound WHERE isfinite(bound));
    chosen bigint[] := '{}';
    candidate bigint;
    tree record;
    best record;
BEGIN
    days := ceil(coalesce(days, 30) * segment_rows / greatest(table_rows, 1)) + 1;
    FOR candidate IN
        SELECT shape FROM olap.tree_needs(t, days) GROUP BY 1 ORDER BY max(seconds) DESC LIMIT 100
    LOOP
        WITH needs AS (SELECT * FROM olap.tree_needs(t, days) WHERE shape = ANY (chosen || candidate)),
        dimensions AS (
            SELECT DISTINCT ON (column_name) term, distinct_values FROM needs
            WHERE distinct_values IS NOT NULL ORDER BY column_name, distinct_values DESC
        ), measures AS (
            SELECT term FROM needs WHERE distinct_values IS NULL UNION SELECT 'count(*)'
        ), shapes AS (SELECT DISTINCT shape, queries, seconds FROM needs)
        SELECT string_agg(term, ', ' ORDER BY distinct_values DESC, term) AS dimensions,
               count(*) AS dimension_count,
               coalesce(exp(least(sum(ln(distinct_values)), 100)), 1) AS combinations,
               (SELECT array_agg(term ORDER BY term) FROM measures) AS measures,
               (SELECT sum(queries) FROM shapes) AS queries,
               (SELECT sum(seconds) FROM shapes) AS seconds
        INTO tree FROM dimensions;
        IF tree.combinations <= segment_rows / 2 AND tree.dimension_count <= 16
           AND cardinality(tree.measures) <= 64 THEN
            chosen := chosen || candidate;
            best := tree;
        END IF;
    END LOOP;
    IF chosen = '{}' OR NOT EXISTS (
        SELECT FROM olap.workload
        WHERE table_name = t AND shape = ANY (chosen) AND star_tree_queries = 0) THEN
        RETURN;
    END IF;

    DECLARE
        present text := rtrim(olap.table_option(t, 'star_tree'), E'; \n');
        definition text := 'SELECT ' || array_to_string(best.measures, ', ')
                               || coalesce(' GROUP BY ' || best.dimensions, '');
    BEGIN
        IF strpos(present, definition) > 0 OR present ~* '^\s*auto$'
           OR cardinality(string_to_array(present, ';')) >= 16 THEN
            RETURN;
        END IF;
        RETURN NEXT ROW(
            'star_tree', best.seconds,
            olap.queries_in_words(best.queries, best.seconds)
                || ' aggregated many rows by columns that have few values',
            best.combinations * ceil(table_rows / segment_rows)
                * (best.dimension_count + 2 * cardinality(best.measures)) * 0.7,
            olap.set_option(t, 'star_tree', concat_ws('; ', present, definition)))::olap.advice;
    END;
END
$$;

-- Every query pays for each segment, so their number should stay in the hundreds.
CREATE FUNCTION olap.advise_segments(t regclass) RETURNS SETOF olap.advice LANGUAGE sql BEGIN ATOMIC
    SELECT 'segment_size', 0,
           format('each query goes through %s segments of %s rows and %s on average', segments,
                  row_count / segments, pg_size_pretty(stored_bytes / segments)),
           0,
           CASE WHEN stored_bytes / segments * 2
                         > pg_size_bytes(coalesce(olap.table_option(t, 'segment_size'), '256MB'))
                THEN olap.set_option(t, 'segment_size',
                         least(greatest(stored_bytes / 250, 2 ^ 28) / 2 ^ 20, 4096)::int || 'MB')
                ELSE olap.set_option(t, 'segment_rows',
                         least(greatest(row_count / 250, 2 ^ 21), 2 ^ 23)::int::text) END
    FROM olap.tables
    WHERE table_name = t AND segments > 1000
      AND (SELECT count(*) FROM olap.segments WHERE table_name = t AND state = 'sealed') > 1000
      AND row_count / segments < 2 ^ 22;
END;

CREATE FUNCTION olap.advise("table" regclass)
    RETURNS TABLE (rank bigint, table_name regclass, kind text, reason text, estimated_bytes bigint,
                   statement text)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tables regclass[] := ARRAY(
        SELECT t.table_name FROM olap.tables t
        WHERE t.table_name = "table" OR t.table_name IN (SELECT relid FROM pg_partition_tree("table")));
    unknown regclass;
BEGIN
    IF tables = '{}' THEN
        RAISE '% is no olap table that you may read, and has none as a partition', "table"
            USING ERRCODE = 'wrong_object_type';
    END IF;
    FOR unknown IN SELECT t FROM unnest(tables) AS t WHERE NOT EXISTS (SELECT FROM olap.column_facts(t)) LOOP
        RAISE NOTICE '% has no statistics yet', unknown USING HINT = 'Run ANALYZE on it.';
    END LOOP;
    RETURN QUERY
    SELECT row_number() OVER (ORDER BY a.seconds DESC, a.estimated_bytes, a.statement),
           t, a.kind, a.reason, a.estimated_bytes, a.statement
    FROM unnest(tables) AS t,
    LATERAL (SELECT * FROM olap.advise_order(t) UNION ALL SELECT * FROM olap.advise_indexes(t)
             UNION ALL SELECT * FROM olap.advise_star_tree(t)
             UNION ALL SELECT * FROM olap.advise_segments(t)) AS a
    ORDER BY 1;
END
$$;
COMMENT ON FUNCTION olap.advise(regclass) IS
    'Ranked advice on a table''s options, from its statistics and the queries that have run';
