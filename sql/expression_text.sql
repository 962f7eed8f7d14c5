-- Text functions, collations and opaque types give a heap table's values.
SET client_min_messages = warning;
CREATE SCHEMA expression_text;
SET search_path = expression_text;
\set ECHO none
\i sql/support/twins.sql
\set ECHO all

CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
CREATE COLLATION ignore_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE h (id int, w text, v varchar(20), c char(4), url text, e mood, j jsonb, tags text[],
                u uuid);
INSERT INTO h
SELECT k,
       (ARRAY['pear', 'Plum', 'Zinc', '', 'Éclair', 'naïve', 'ISTANBUL', '日本語', '50%_off', 'a\b',
              'straße', 'ΟΔΟΣ', 'aab', 'abab', NULL])[1 + k % 15],
       (ARRAY['pear', 'PEAR', 'a,b,,c', 'x--y--z', NULL])[1 + k % 5],
       (ARRAY['a', 'ab', 'abcd'])[1 + k % 3],
       format('https://%s.example/%s?ref=%s', left(md5((k % 40)::text), 5), k % 700, md5(k::text)),
       (enum_range(NULL::mood))[k % 4], jsonb_build_object('n', k % 6, 'tag', 't' || k % 4),
       ARRAY['t' || k % 3, 't' || k % 5], md5((k % 7)::text)::uuid
FROM generate_series(1, 1200) k;
CALL make_twin();

SELECT * FROM disagreements($$
  w LIKE 'p%'
  w LIKE 'pear'
  w LIKE '%'
  w LIKE ''
  w LIKE '_%'
  w NOT LIKE '%a%'
  w LIKE '%ab'
  w LIKE 'a%ab'
  w LIKE '%a_b%'
  w LIKE '___'
  w LIKE '%_語'
  w LIKE 'na_ve'
  w LIKE '%\%\_%'
  w LIKE 'a\\%'
  w LIKE '50!%%' ESCAPE '!'
  w LIKE 'pea\'
  w LIKE v
  v LIKE 'p%'
  w ILIKE 'p%'
  w ILIKE '%éCL%'
  w NOT ILIKE '%i%' COLLATE "tr-x-icu"
  w ILIKE 'é%' COLLATE "C"
  url LIKE '%a1%'
  url LIKE '%.example/1_?ref=%f'
  url LIKE '%https%'
  url LIKE '%0h%'
  url LIKE '%abc%' OR url LIKE '%def%' OR w LIKE '%e%'
  starts_with(w, '50%')
  w ^@ ''
  w ~ '^[A-Z]'
  length(w)
  length(url)
  octet_length(w)
  strpos(w, 'v')
  position('' IN w)
  substring(w FROM 2 FOR 2)
  substring(w FROM -1 FOR 4)
  substr(w, 3)
  substr(w, 2, 2147483647)
  substr(w, 2, -1)
  substr(w, id % 3)
  left(w, 2)
  left(w, -2)
  right(w, 2)
  right(w, -2)
  right(w, -2147483648)
  split_part(url, '/', 3)
  upper(left(url, 10))
  substr(url, 9, 1) || '.'
  left(url, 0)
  split_part(v, ',', 3)
  split_part(v, '--', 2)
  split_part(v, ',', -1)
  split_part(v, ',', 0)
  lower(w)
  upper(w)
  upper(w COLLATE "C")
  lower(w COLLATE "en-x-icu")
  lower(w COLLATE "tr-x-icu")
  w || '/' || v
  w || id
  concat(w, c, e)
  upper(reverse(lower(w))) || v
  nullif(w, v)
  coalesce(w, v, 'none')
  CASE WHEN id % 2 = 0 THEN upper(w) ELSE v END
  CASE WHEN w ~ '^\d+%' THEN left(w, 2)::int END
  greatest(w, v)
  least(w COLLATE "en-x-icu", v)
  w = v
  w <> 'pear'
  v = 'none'
  w < 'a'
  w >= 'pear'
  w < 'pz' COLLATE "en-x-icu"
  w > v COLLATE "en-x-icu"
  v = 'pear' COLLATE ignore_case
  v IN ('pear', 'none')
  w NOT IN ('pear', 'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', '')
  w IS NULL
  c = 'a'
  c
  c::text
  e = 'ok'
  e IN ('sad', 'happy')
  e > 'sad'
  CASE e WHEN 'ok' THEN 1 END
  u = md5('3')::uuid
  u < '80000000-0000-0000-0000-000000000000'
  j ->> 'tag'
  (j ->> 'n')::int + id
  j @> '{"n": 2}'
  tags && '{t4}'
  tags = '{t1,t1}'
  tags = '[0:1]={t1,t1}'
  tags[2]
  't2' = ANY (tags)
$$);

SELECT disagreement('SELECT unnest(tags) AS id, count(*) FROM @ GROUP BY 1');

-- Stored order is not taken for a collation's.
SELECT w FROM t WHERE id IN (1, 2, 15) ORDER BY w COLLATE "en-x-icu";
SELECT w FROM t WHERE id IN (1, 2, 15) ORDER BY w COLLATE "C";
SELECT max(w COLLATE "en-x-icu"), max(w COLLATE "C") FROM t WHERE id IN (1, 2, 15);
SELECT count(DISTINCT v COLLATE ignore_case), count(DISTINCT v) FROM t;

DROP SCHEMA expression_text CASCADE;
