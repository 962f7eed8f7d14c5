-- Keys whose equality or order is not that of their bytes.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
CREATE TYPE twins.mood AS ENUM ('sad', 'glad');
ALTER TYPE mood ADD VALUE 'fine' BEFORE 'glad';
CREATE DOMAIN twins.document AS jsonb;
CREATE COLLATION twins.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE FUNCTION twins.batch(first int) RETURNS text LANGUAGE sql RETURN format($$
    SELECT i,
           (ARRAY['1', '1.00', '[1]', '[1.0]', '"1"', '10', '0', '-0.0', 'null', NULL, '[]', '{}',
                  '[[]]', '[[], []]', '[[[]]]', 'true', 'false', '""', '["a", "b"]', '["ab"]',
                  '{"a": "b"}', '{"k": [1.50, {"x": 1e2}], "j": 1}',
                  '{"j": 1.0, "k": [1.5, {"x": 100.0}]}'])[i %% 23 + 1]::jsonb,
           (ARRAY['1 mon', '30 days', '720 hours', '1 day -1 hour', '23 hours', '-1 hour',
                  '-1 day 23 hours', '0', '1 mon -30 days', NULL, '178000000 years',
                  '-178000000 years', '-0.000001 s'])[i %% 13 + 1]::interval,
           (ARRAY['a', 'a  ', ' a', '', ' ', E'a\t', NULL, 'B', 'é'])[i %% 9 + 1],
           (ARRAY['a', E'a\t', 'B', NULL, 'é'])[i %% 5 + 1],
           (ARRAY['glad', 'sad', 'fine', NULL])[i %% 4 + 1]::twins.mood,
           timestamp '2024-03-01' + i %% 3 * interval '20 hours'
    FROM generate_series(%s, %s) i$$, first, first + 299);
CALL fill('id int, doc jsonb, span interval, loose bpchar, code char(3), mood mood, ts timestamp',
          ARRAY[batch(1), batch(301), batch(601)]);

-- Equal values that are spelled differently make one group. Any of them may stand for it.
SELECT compare($$SELECT count(*), sum(id) FROM t GROUP BY doc$$);
SELECT compare($$SELECT count(*), sum(id) FROM t GROUP BY span$$);
SELECT compare($$SELECT count(*), sum(id) FROM t GROUP BY loose$$);
SELECT compare($$SELECT jsonb_hash(doc), interval_hash(span), loose::text, id % 2, sum(id) FROM t GROUP BY doc, span, 4, loose$$);
SELECT compare($$SELECT jsonb_hash(doc -> 'k'), count(*) FROM t GROUP BY doc -> 'k'$$);
SELECT compare($$SELECT count(*), sum(id) FROM t GROUP BY doc::document$$);
SELECT compare($$SELECT count(DISTINCT doc), count(DISTINCT span), count(DISTINCT loose), count(DISTINCT doc -> 'j') FILTER (WHERE id > 5) FROM t$$);
SELECT compare($$SELECT mood, count(DISTINCT doc), count(DISTINCT span) FROM t WHERE id < 40 GROUP BY 1$$);
SELECT compare($$SELECT count(*) FROM (SELECT DISTINCT doc, span FROM t) s$$);

-- A group shows a value that it holds, and not the canonical form.
SELECT compare($$SELECT doc, span, loose, count(*) FROM t WHERE id IN (1, 22) GROUP BY 1, 2, 3$$);
SELECT compare($$SELECT DISTINCT ts - timestamp '2024-03-01 10:00' FROM t ORDER BY 1 DESC$$);
SELECT compare($$SELECT coalesce(code, 'none'), count(*) FROM t GROUP BY 1$$);
SELECT compare($$SELECT '1.0'::jsonb, count(*) FROM t GROUP BY 1$$);
SELECT compare($$SELECT doc, count(*) FROM t WHERE id < 0 GROUP BY 1$$);
SELECT compare($$SELECT count(*) FROM t GROUP BY span HAVING span > count(*) * interval '1 hour'$$);
SELECT compare($$SELECT jsonb_hash(e), count(*) FROM t, jsonb_path_query(doc, '$[*]') e GROUP BY e$$);

-- Grouping sets
SELECT compare($$SELECT doc, span, GROUPING(doc, span), count(*) FROM t WHERE id IN (1, 9) GROUP BY ROLLUP (doc, span)$$);
SELECT compare($$SELECT jsonb_hash(doc), interval_hash(span), mood, GROUPING(doc, mood, span), count(DISTINCT loose), sum(id) FROM t GROUP BY CUBE (doc, mood, span)$$);
SELECT compare($$SELECT doc, count(*) FROM t WHERE id < 0 GROUP BY ROLLUP (doc)$$);

-- Sorts. Equal values tie, so the next key decides.
SELECT compare($$SELECT id, span FROM t ORDER BY span, id$$);
SELECT compare($$SELECT id, span FROM t ORDER BY span DESC NULLS LAST, id DESC LIMIT 3 OFFSET 68$$);
SELECT compare($$SELECT id, loose FROM t ORDER BY loose, id$$);
SELECT compare($$SELECT id FROM t ORDER BY code COLLATE "en-x-icu" DESC, mood, id$$);
SELECT compare($$SELECT code, count(*) FROM t GROUP BY 1 ORDER BY 1$$);
SELECT compare($$SELECT mood, count(*) FROM t GROUP BY 1 ORDER BY 1$$);
SELECT compare($$SELECT id, mood FROM t ORDER BY mood DESC NULLS LAST, id LIMIT 2$$);
SELECT compare($$SELECT mood, count(*) FROM (SELECT * FROM t ORDER BY span) s GROUP BY 1$$);

-- Aggregates that order their argument
SELECT compare($$SELECT min(mood), max(mood), min(span), max(DISTINCT span), min(code), max(code), min(code COLLATE "en-x-icu"), max(code COLLATE "en-x-icu") FROM t$$);
SELECT compare($$SELECT min(code), max(code), max(mood) FROM t WHERE code LIKE 'a%' AND mood <> 'glad'$$);
SELECT compare($$SELECT id / 3, min(mood), max(mood), interval_hash(min(span)), interval_hash(max(span)), min(loose)::text, max(loose)::text FROM t GROUP BY ROLLUP (1)$$);
SELECT compare($$SELECT mood, max(ts - timestamp '2024-03-01 10:00') FILTER (WHERE id < 3), min(code) FILTER (WHERE id < 0) FROM t GROUP BY 1 ORDER BY 2, 1$$);
SELECT compare($$SELECT percentile_disc('{0,0.5,1}'::float8[]) WITHIN GROUP (ORDER BY mood), percentile_disc(0.3) WITHIN GROUP (ORDER BY code DESC), percentile_disc(0.1) WITHIN GROUP (ORDER BY span), percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY span) FROM t$$);
SELECT compare($$SELECT id % 50, percentile_disc(0.4) WITHIN GROUP (ORDER BY loose)::text, interval_hash(percentile_disc(0.6) WITHIN GROUP (ORDER BY span)) FROM t GROUP BY 1$$);

-- These stay in PostgreSQL.
SELECT compare($$SELECT id FROM t ORDER BY doc, id LIMIT 1$$);
SELECT compare($$SELECT count(*) FROM t GROUP BY loose COLLATE caseless$$);
SELECT compare($$SELECT id FROM t ORDER BY code COLLATE caseless, id LIMIT 1$$);
SELECT compare($$SELECT jsonb_hash(percentile_disc(0.9) WITHIN GROUP (ORDER BY doc)) FROM t$$);
SELECT compare($$SELECT max(code COLLATE caseless) FROM t$$);

-- Many groups spill.
CALL fill('id int, doc jsonb', ARRAY[$$
    SELECT i, jsonb_build_array(round(i % 4000, i / 4000), repeat('x', 200))
    FROM generate_series(0, 7999) i$$]);
SET olap.query_memory = '1MB';
SELECT compare($$SELECT n, count(*), sum((doc -> 0)::int) FROM (SELECT doc, count(*) AS n FROM t GROUP BY 1) s GROUP BY 1$$);
DO $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) SELECT doc, count(*) FROM t GROUP BY 1' INTO plan;
    ASSERT (plan #> '{0,Plan,Spilled}')::int > 0;
END $$;
RESET olap.query_memory;

CALL twins.finish();
