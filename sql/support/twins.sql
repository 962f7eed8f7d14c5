-- Compares the olap table t with the heap table h, which has the same rows and a column id.

-- Makes t from h: two sealed segments and an open one.
CREATE PROCEDURE make_twin() LANGUAGE plpgsql AS $$
BEGIN
  DROP FOREIGN TABLE IF EXISTS t;
  EXECUTE (SELECT format('CREATE FOREIGN TABLE t (%s) SERVER olap',
                         string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)),
                                    ', ' ORDER BY attnum))
           FROM pg_attribute WHERE attrelid = 'h'::regclass AND attnum > 0);
  FOR part IN 0..2 LOOP
    INSERT INTO t SELECT * FROM h WHERE id % 3 = part;
    IF part < 2 THEN
      PERFORM olap.seal('t');
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION outcome(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE format('SELECT string_agg(r::text, '' '' ORDER BY r.id) FROM (%s OFFSET 0) r', query)
    INTO result;
  RETURN coalesce(result, 'no rows');
EXCEPTION WHEN data_exception OR feature_not_supported THEN
  RETURN format('ERROR %s %s', SQLSTATE, SQLERRM);
END $$;

-- NULL if the query, with @ for the table, is pushed down whole and gives the heap's outcome.
CREATE FUNCTION disagreement(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  expected text := outcome(replace(query, 'FROM @', 'FROM h'));
  actual text := outcome(replace(query, 'FROM @', 'FROM t'));
  plan text;
BEGIN
  EXECUTE 'EXPLAIN (FORMAT JSON) ' || replace(query, 'FROM @', 'FROM t') INTO plan;
  IF plan LIKE '%Not Pushed Down%' THEN
    RETURN substring(plan FROM 'Not Pushed Down[^]]*');
  END IF;
  RETURN (SELECT format('%s, not %s', a, e)
          FROM unnest(string_to_array(actual, ') ('), string_to_array(expected, ') (')) AS u (a, e)
          WHERE a IS DISTINCT FROM e LIMIT 1);
END $$;

-- The expressions, one on a line, whose values, groups or rows differ between the two.
CREATE FUNCTION disagreements(lines text, OUT expression text, OUT problem text)
RETURNS SETOF record LANGUAGE plpgsql AS $$
DECLARE
  is_boolean boolean;
BEGIN
  FOR expression IN SELECT trim(line) FROM string_to_table(lines, E'\n') line WHERE trim(line) <> ''
  LOOP
    EXECUTE format('SELECT pg_typeof((SELECT %s FROM h LIMIT 0)) = ''bool''::regtype', expression)
      INTO is_boolean;
    problem := coalesce(
      disagreement(format('SELECT id, %s AS value FROM @ GROUP BY 1, 2', expression)),
      disagreement(format('SELECT min(id) AS id, sum(id) FROM @ GROUP BY %s', expression)),
      CASE WHEN is_boolean THEN disagreement(format('SELECT id FROM @ WHERE %s', expression)) END);
    IF problem IS NOT NULL THEN
      RETURN NEXT;
    END IF;
  END LOOP;
END $$;
