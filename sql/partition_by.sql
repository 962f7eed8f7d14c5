-- partition_by: sealed segments hold one partition each, and equality prunes the others.
CREATE TABLE pb_heap AS
SELECT i AS id, nullif(i % 50, 49) AS shop, 'user-' || i % 43 AS name, md5((i % 9)::text)::uuid AS token,
       CASE WHEN i % 2 = 0 THEN i / 4.0 END AS amount, (i / 7.0)::float4 AS ratio, ARRAY[i] AS list
FROM generate_series(1, 6000) i;
CREATE FOREIGN TABLE pb (id int, shop int, name text, token uuid, amount numeric, ratio float4, list int[])
    SERVER olap OPTIONS (partition_by 'shop', partitions '4', sort_by 'name');

CREATE FUNCTION pb_check(condition text, OUT same boolean, OUT total int, OUT pruned int)
LANGUAGE plpgsql AS $$
DECLARE
    rows_of CONSTANT text := 'SELECT array_agg(t::text ORDER BY id) FROM %s t WHERE ' || condition;
    heap text[];
    olap text[];
    plan jsonb;
BEGIN
    EXECUTE format(rows_of, 'pb_heap') INTO heap;
    EXECUTE format(rows_of, 'pb') INTO olap;
    same := heap = olap;
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) SELECT id FROM pb WHERE ' || condition INTO plan;
    total := plan #> '{0,Plan,Segments Total}';
    pruned := coalesce(plan #> '{0,Plan,Pruned By,partition}', '0');
END $$;

-- Open segments hold any partition.
INSERT INTO pb SELECT * FROM pb_heap WHERE id <= 3000;
SELECT * FROM pb_check('shop = 20 AND id <= 3000');
SELECT FROM olap.seal('pb');
INSERT INTO pb SELECT * FROM pb_heap WHERE id > 3000;
SELECT * FROM pb_check('shop = 20');
SELECT FROM olap.compact('pb');
SELECT condition, (pb_check(condition)).*
FROM unnest(ARRAY['true', 'shop = 20', 'shop = 20::bigint AND id > 5', 'shop IN (20, 21)',
                  'shop = 20 OR id = 7', 'shop <> 20', 'shop = 20 OR shop IS NULL']) condition;

-- Segments that were split in another way are not pruned, until they are rebuilt.
BEGIN;
ALTER FOREIGN TABLE pb OPTIONS (SET partition_by 'name');
SELECT * FROM pb_check($$name = 'user-20'$$);
SELECT FROM olap.compact('pb');
SELECT * FROM pb_check($$name = 'user-20'$$);
ALTER FOREIGN TABLE pb OPTIONS (SET partition_by 'token', SET partitions '2');
SELECT FROM olap.compact('pb');
ALTER FOREIGN TABLE pb RENAME token TO "Token";
ALTER TABLE pb_heap RENAME token TO "Token";
SELECT * FROM pb_check($$"Token" = md5('3')::uuid$$);
COMMIT;

ALTER FOREIGN TABLE pb OPTIONS (SET partition_by 'amount');
ALTER FOREIGN TABLE pb OPTIONS (SET partitions '0');
ALTER FOREIGN TABLE pb OPTIONS (DROP partitions);
ALTER FOREIGN TABLE pb DROP COLUMN "Token";

DROP FOREIGN TABLE pb;
DROP TABLE pb_heap;
DROP FUNCTION pb_check;
