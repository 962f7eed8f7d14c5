-- Joins: the answers, and whether the engine runs them.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
CALL fill_events();
CREATE TABLE twins.shops (shop int PRIMARY KEY, name text, region text, rent numeric, opened date);
INSERT INTO shops VALUES (0, 'zero', 'north', 1.5, '2024-03-02'), (1, 'one', 'north', 2.25, '2024-03-10'),
    (2, 'two', 'south', NULL, 'infinity'), (4, NULL, NULL, 1e30, NULL), (9, 'nine', 'east', 7, '5874897-01-01');
CREATE TABLE twins.regions (region text, manager text);
INSERT INTO regions VALUES ('north', 'N1'), ('north', 'N2'), ('south', 'S'), (NULL, 'none');
CREATE TABLE twins.taxes (country varchar(5), shop bigint, rate float4);
INSERT INTO taxes VALUES ('de', 0, 0.5), ('de', 1, 0.25), ('fr', 1, 2), ('FR', NULL, 4), (NULL, 2, 8);
ANALYZE shops, regions, taxes;

-- Each kind
SELECT compare($$SELECT region, count(*), sum(amount) FROM t JOIN shops USING (shop) GROUP BY 1$$);
SELECT compare($$SELECT name, count(*), sum(rent) FROM t LEFT JOIN shops USING (shop) GROUP BY 1$$);
SELECT compare($$SELECT name, count(*), count(id), max(note) FROM shops LEFT JOIN t USING (shop) GROUP BY 1$$);
SELECT compare($$SELECT count(*), count(id), count(name), sum(shop) FROM t FULL JOIN shops USING (shop)$$);
SELECT compare($$SELECT count(*) FROM t WHERE country IN (SELECT country FROM taxes)$$);
SELECT compare($$SELECT count(*) FROM t WHERE NOT EXISTS (SELECT FROM taxes WHERE taxes.country = t.country)$$);
SELECT compare($$SELECT count(*), min(name) FROM shops WHERE shop IN (SELECT shop FROM t WHERE ok)$$);
SELECT compare($$SELECT count(*), min(name) FROM shops s WHERE NOT EXISTS (SELECT FROM t WHERE shop = s.shop)$$);
SELECT compare($$SELECT count(*), count(s.name) FROM t LEFT JOIN shops s ON s.shop = t.shop WHERE s.shop IS NULL$$);
SELECT compare($$SELECT manager, sum(id) FROM t, regions GROUP BY 1$$);
SELECT answer($$SELECT count(*) FROM t FULL JOIN shops ON id < rent$$, 'twin_mixed', true);

-- NOT IN: a NULL on either side makes it unknown, unless the subquery has no rows.
SELECT compare($$SELECT count(*) FROM t WHERE shop NOT IN (SELECT shop FROM shops)$$);
SELECT compare($$SELECT count(*) FROM t WHERE shop NOT IN (SELECT shop FROM taxes)$$);
SELECT compare($$SELECT count(*) FROM t WHERE shop NOT IN (SELECT shop FROM taxes WHERE rate < 0)$$);
SELECT compare($$SELECT count(*) FROM t WHERE (country IN (SELECT country FROM taxes)) IS NULL$$);
SELECT compare($$SELECT id FROM t WHERE id < 9 AND (ok OR shop IN (SELECT shop FROM shops WHERE rent > 2))$$);
SELECT compare($$SELECT count(*) FROM t WHERE shop = 0 OR 10 / shop IN (SELECT shop FROM shops)$$);
SELECT compare($$SELECT count(*) FROM t WHERE CASE WHEN id < 0 THEN id IN (SELECT 10 / shop FROM shops) ELSE true END$$);
SELECT compare($$SELECT count(*) FROM t WHERE id > 0 OR id IN (SELECT shop FROM (SELECT * FROM shops WHERE name::int > 0 OFFSET 0) s)$$);
SELECT compare($$SELECT count(*) FROM t WHERE (shop, country) NOT IN (SELECT shop, country FROM taxes)$$);

-- Several sides, repeated keys, composite keys, and expressions over both sides
SELECT compare($$SELECT manager, count(*), sum(amount * rent) FROM t JOIN shops USING (shop) JOIN regions USING (region) GROUP BY 1$$);
SELECT compare($$SELECT name, sum(score * rate) FROM t JOIN taxes USING (country, shop) JOIN shops USING (shop) GROUP BY 1$$);
SELECT compare($$SELECT count(*), count(rate) FROM t LEFT JOIN taxes x ON x.country = t.country AND score > rate * 100$$);
SELECT compare($$SELECT count(*) FROM t WHERE EXISTS (SELECT FROM taxes x WHERE x.country = t.country AND x.shop <> t.shop)$$);
SELECT compare($$SELECT count(*), sum(n) FROM t JOIN (SELECT n % 3 AS shop, n FROM generate_series(1, 300) n) many USING (shop)$$);
SELECT compare($$SELECT count(*) FROM t JOIN shops ON amount BETWEEN rent AND rent + 1$$);
SELECT compare($$SELECT region, element, count(*) FROM t JOIN shops USING (shop), unnest(tags) element WHERE element < 'c' GROUP BY 1, 2$$);
SELECT compare($$SELECT id, name FROM t JOIN shops USING (shop) ORDER BY ts DESC NULLS LAST LIMIT 3$$);
SELECT compare($$SELECT count(*), sum(b.id) FROM t a JOIN t b ON b.id = a.id + 1 WHERE b.shop = 1$$);

-- Columns that depend on a primary key
SELECT compare($$SELECT s.shop, upper(name), rent, count(*) FROM t LEFT JOIN shops s ON s.shop = t.shop GROUP BY s.shop HAVING opened IS NULL OR count(*) > 257$$);

-- A computed column goes NULL with its row.
SELECT compare($$SELECT one, count(*) FROM t LEFT JOIN (SELECT shop, 1 AS one FROM shops) s USING (shop) GROUP BY 1$$);
SELECT compare($$SELECT fine, count(*) FROM shops LEFT JOIN (SELECT shop, coalesce(ok, true) AS fine FROM t) e USING (shop) GROUP BY 1$$);

-- Keys that are equal without being the same
SELECT compare($$SELECT count(*) FROM t JOIN (VALUES (0.370), (1), (2.5900000000000000000000), ('NaN'), (1e40)) v (amount) USING (amount)$$);
SELECT compare($$SELECT count(*) FROM t JOIN (VALUES (1.0), (2.5)) v (shop) USING (shop)$$);
SELECT compare($$SELECT count(*) FROM t JOIN (VALUES ('-0'::float4), (6.625)) v (score) USING (score)$$);
SELECT compare($$SELECT count(*) FROM t JOIN (VALUES ('{"kind": 1.0}'::jsonb), ('{}')) v (doc) USING (doc)$$);
SELECT compare($$SELECT count(*) FROM t JOIN (VALUES ('de  '::char(4)), ('US')) v (code) ON country::char(3) = code$$);
SET TimeZone = 'America/New_York';
SELECT compare($$SELECT name, count(*) FROM t JOIN shops ON opened = date_trunc('day', ts) GROUP BY 1$$);
SET TimeZone = 'UTC';

-- No error from a row that the join or a one-time condition leaves out
SELECT compare($$SELECT sum(10 / t.shop) FROM t JOIN shops USING (shop) WHERE name = 'two'$$);
SELECT compare($$SELECT sum(10 / (s.shop - 9)) FROM t JOIN shops s USING (shop)$$);
SELECT compare($$SELECT sum(10 / s.shop) FROM t JOIN shops s USING (shop)$$);
-- From version 16, PostgreSQL makes this filter a condition of the join.
SELECT replace(compare($$SELECT count(*), count(id) FROM shops LEFT JOIN (SELECT * FROM t WHERE now() IS NULL) e USING (shop)$$), '"filter", ', '');
SELECT compare($$SELECT count(*) FROM t JOIN (SELECT 10 / shop AS shop FROM shops) s USING (shop) WHERE now() IS NULL$$);
SELECT compare($$SELECT count(*) FROM t JOIN shops USING (shop) WHERE now() IS NOT NULL$$);

-- A side runs again with other parameters.
SELECT compare($$SELECT r, (SELECT count(*) FROM t JOIN shops USING (shop) WHERE region = r) FROM unnest('{north,south,west,north}'::text[]) r$$);
SELECT compare($$SELECT n, (SELECT count(*) FROM t JOIN shops USING (shop) WHERE id < n) FROM generate_series(5, 7) n$$);
SELECT compare($$SELECT n, (SELECT count(*) FROM t WHERE shop NOT IN (SELECT shop FROM shops WHERE shop < n)) FROM generate_series(0, 3) n$$);

-- An aggregate for each row becomes a join, unless a row without a group could pass.
SELECT compare($$SELECT name FROM shops s WHERE rent < (SELECT 0.08 * avg(amount) FROM t WHERE shop = s.shop AND ok)$$);
SELECT compare($$SELECT count(*) FROM t a WHERE amount = (SELECT max(amount) FROM t WHERE shop = a.shop AND a.country = country)$$);
SELECT compare($$SELECT name FROM shops s WHERE 0 = (SELECT count(id) FROM t WHERE shop = s.shop)$$);
SELECT compare($$SELECT name FROM shops s WHERE name = 'two' AND 0 < (SELECT sum(10 / shop) FROM t WHERE shop = s.shop)$$);

-- What stays in PostgreSQL
SELECT compare($$SELECT count(*) FROM t JOIN shops USING (shop) WHERE id + random() > -1$$);
SELECT compare($$SELECT count(name) FROM t LEFT JOIN shops s ON s.shop = t.shop AND id + rent + random() > 0$$);
CREATE TABLE twins.words AS SELECT unnest('{a,b}'::text[]) AS word;
ANALYZE words;
SELECT compare($$SELECT count(*) FROM t, LATERAL (SELECT * FROM words WHERE word IN (SELECT u FROM unnest(tags) u)) w WHERE word = CASE WHEN ok THEN 'a' ELSE 'b' END$$);
SELECT compare($$SELECT count(t.*) FROM t JOIN shops USING (shop)$$);
SELECT compare($$SELECT count(*) FROM (SELECT id FROM t JOIN shops USING (shop) FOR SHARE OF shops) locked$$);
CREATE TABLE twins.serials AS SELECT n FROM generate_series(1, 50000) n;
CREATE INDEX ON serials (n);
ANALYZE serials, t;
SELECT compare($$SELECT count(*) FROM t JOIN serials ON n = id WHERE id < 3$$);

-- With statistics, keys that repeat are grouped before the join.
SELECT compare($$SELECT n / 100, count(*), count(note), sum(id), avg(amount), min(ts) FROM t LEFT JOIN serials ON n % 3 = shop AND n < 300 GROUP BY ROLLUP (1)$$);
EXPLAIN (COSTS OFF, VERBOSE) SELECT manager, avg(amount) FROM t JOIN regions ON country < region WHERE ok GROUP BY 1;
CREATE COLLATION twins.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CALL fill('country text COLLATE caseless', ARRAY[$$SELECT (ARRAY['de', 'DE', 'fr'])[n % 3 + 1] FROM serials LIMIT 900$$]);
ANALYZE t;
SELECT compare($$SELECT rate, count(*) FROM t JOIN taxes x ON x.country = t.country GROUP BY 1$$);

CALL twins.finish();
