-- The bounds that a filter on a function of time implies lose no row and hide no error.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
CALL fill('at timestamptz, local timestamp, day date', ARRAY[
    $$SELECT x, x, x FROM generate_series(timestamptz '2023-12-29', '2024-01-03', '97 min') x$$,
    $$SELECT x, x, x FROM generate_series(timestamptz '2024-02-27', '2024-03-13', '97 min') x$$,
    $$SELECT x, x, x FROM unnest('{infinity,-infinity,NULL,4000-01-01 BC,20000-01-01}'::timestamptz[]) x$$]);

CREATE VIEW twins.conditions AS
SELECT format(form, operand, value) AS condition
FROM (VALUES ($$at::date$$, $$date '2024-03-10'$$),
             ($$local::date$$, $$timestamptz '2024-03-10'$$),
             ($$date_trunc('month', day)$$, $$date '2024-03-01'$$),
             ($$date_trunc('week', at + interval '1 day') - interval '1 day'$$, $$timestamp '2024-03-10'$$),
             ($$(at AT TIME ZONE 'Pacific/Kiritimati')::date$$, $$date '2024-01-01'$$),
             ($$date_trunc('hour', local AT TIME ZONE 'Asia/Tokyo')$$, $$timestamptz '2024-03-09 20:00+00'$$),
             ($$(at - interval '2 months')::date$$, $$date '2023-12-29'$$),
             ($$day + interval '36 hours'$$, $$timestamp '2024-03-01 12:00'$$),
             ($$extract(year FROM at)$$, '2024'),
             ($$date_part('year', day)$$, '2023'),
             ($$extract(epoch FROM at)$$, '1703813820'),
             ($$date_part('epoch', local)$$, '1703813820')) operands (operand, value),
     unnest(ARRAY['%s <= %s', '%s >= %s', '%s = ANY (ARRAY[%s])',
                  '%1$s < %2$s OR %1$s BETWEEN %2$s AND %2$s']) form;

CREATE FUNCTION twins.disagreements(zone text) RETURNS SETOF text LANGUAGE sql SET TimeZone = 'UTC' AS $$
    SELECT set_config('TimeZone', zone, true);
    SELECT query FROM conditions, concat('SELECT count(*) FROM t WHERE ', condition) query
    WHERE answer(query, 'twin_mixed', true) <> answer(query, 'twin_heap', true)
       OR answer(query, 'twin_heap', true)::text ~ 'ERROR'
$$;
SELECT zone, disagreements(zone) FROM unnest('{UTC,America/New_York,Pacific/Auckland}'::text[]) zone;

CALL fill('at timestamptz, day date', ARRAY[$$VALUES (timestamptz '294276-12-31 12:00', date '300000-01-01')$$]);
SELECT compare($$SELECT count(*) FROM t WHERE at + interval '2 days' < '2024-01-01'$$);
SELECT compare($$SELECT count(*) FROM t WHERE date_trunc('month', day) = '2024-01-01'$$);

CALL twins.finish();
