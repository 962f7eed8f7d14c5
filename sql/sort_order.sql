-- The engine's sort against a heap table's, on every form of key, in memory and spilled.
CREATE TABLE heap_rows AS
SELECT i AS id,
       (ARRAY['0', '-0', 'NaN', '-Infinity', '1.5', NULL]::float8[])[1 + i % 6] AS real,
       round(nullif(i % 11, 3) / 2.0, 1 + i % 3) AS mixed,
       CASE i % 13 WHEN 0 THEN 'NaN' WHEN 1 THEN '-Infinity' ELSE round(i % 7 - 3.5, 20 + i % 2) END AS wide,
       (ARRAY['pear', 'Plum', 'Zinc', 'élan', '', NULL, 'a long common prefix '])[1 + i % 7]
           || left(md5(i::text), i % 3) AS word,
       md5(i::text)::uuid AS token
FROM generate_series(1, 40000) i;
CREATE FOREIGN TABLE olap_rows (id int, real float8, mixed numeric, wide numeric, word text, token uuid)
    SERVER olap;
INSERT INTO olap_rows SELECT * FROM heap_rows WHERE id % 10 > 0;
SELECT FROM olap.seal('olap_rows');
INSERT INTO olap_rows SELECT * FROM heap_rows WHERE id % 10 = 0;

CREATE FUNCTION sorts_alike(keys text, bound text, OUT same boolean, OUT pushed boolean, OUT spilled boolean)
LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT * FROM %%s ORDER BY %s, id DESC LIMIT %s', keys, bound);
    plan jsonb;
BEGIN
    EXECUTE format('SELECT ARRAY(SELECT r::text FROM (%s) r) = ARRAY(SELECT r::text FROM (%s) r)',
                   format(query, 'heap_rows'), format(query, 'olap_rows')) INTO same;
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || format(query, 'olap_rows') INTO plan;
    pushed := plan @? '$.**."Pushed Down" ? (@ == "sort")';
    spilled := plan @? '$.**.Spilled ? (@ > 0)';
END $$;
CREATE VIEW comparisons AS
SELECT keys, bool_and(same) AS same, bool_and(pushed) AS pushed, bool_or(spilled) AS spilled
FROM unnest(ARRAY['real', 'real DESC NULLS LAST, mixed NULLS FIRST', 'mixed DESC', 'wide, token',
                  'word COLLATE "C" DESC NULLS LAST', 'word COLLATE "en-x-icu", real DESC']) keys,
     unnest(ARRAY['5', '9000', 'ALL']) bound,
     sorts_alike(keys, bound)
GROUP BY 1 ORDER BY keys COLLATE "C";

TABLE comparisons;
SET olap.query_memory = '4MB';
TABLE comparisons;

DROP VIEW comparisons;
DROP FUNCTION sorts_alike;
DROP FOREIGN TABLE olap_rows;
DROP TABLE heap_rows;
