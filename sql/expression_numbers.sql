-- Arithmetic, casts, comparisons and conditionals give a heap table's values and errors.
SET client_min_messages = warning;
CREATE SCHEMA expression_numbers;
SET search_path = expression_numbers;
\set ECHO none
\i sql/support/twins.sql
\set ECHO all

CREATE TABLE h (id int, s smallint, i int, b bigint, p int, r real, f float8, m numeric(12, 2),
                n numeric, flag boolean);
INSERT INTO h
SELECT k, nullif(k % 23 - 11, 7), nullif(k * 7919 % 1009 - 500, 13), k * 1234567::bigint - 99999999,
       k % 9 + 1, (k % 17 - 8) / 4.0, nullif(k % 41 - 20, 3) / 8.0, nullif(k * 37 % 2001 - 1000, 36) / 100.0,
       round((k % 29 - 14) / 8.0, k % 4), CASE WHEN k % 5 > 0 THEN k % 3 = 0 END
FROM generate_series(1, 300) k;

CREATE TABLE cases AS SELECT $$
  s + s
  i - b
  s * i
  s * 3000::smallint
  i * 5000000
  b * b * 1000
  i / p
  i / s
  b / -p
  b / -1
  i / -1
  i % p
  b % -1
  i % nullif(s, 0)
  b / nullif(p - 1, 0)
  -s
  -b
  abs(i)
  abs(b)
  m + n
  n - m
  m * n
  n * n
  m * i
  b * 1.000000000001
  m * 0.000000000000000001
  m / p
  m / n
  n / nullif(m, 0)
  i / 7.0
  m % 0.3
  -n
  abs(n)
  abs(m)
  floor(m)
  ceil(n)
  round(m)
  round(m, 1)
  round(n, 5)
  round(m * 100, -2)
  trunc(n, 1)
  round(m / p, 3)
  round(n, 30)
  n::numeric(6, 1)
  m::numeric(2, 1)
  m::int
  n::smallint
  (m * 10000)::smallint
  m::float8
  n::real
  (m / p)::float8
  b::int
  i::smallint
  b::real
  b::float8
  b::numeric
  b::text
  flag::int
  f::int
  r::bigint
  (f * 100000)::smallint
  f::numeric
  f::real
  f + r
  r * r
  r / 3::real
  f - i
  f / p
  f / r
  f * 1e308
  f * 1e-200 * 1e-200
  r * 3e38::real
  -f
  abs(r)
  floor(f)
  ceil(f)
  round(f)
  trunc(f)
  sqrt(f)
  power(p, s)
  sqrt(abs(f))
  exp(f)
  exp(abs(i) * 2)
  ln(p)
  ln(p - 1)
  log(abs(r) + 1)
  f ^ r
  abs(f) ^ 1.5
  f * 0 + r - r
  greatest(s, i, 0)
  least(m, n, 1)
  least(f, r)
  s < i
  b >= i
  m = n
  n <= m
  f > r
  f = 0
  f < -0.0::float8
  f <> 'NaN'
  f > 'Infinity'
  r = 0.25
  r < 0.1
  s = 65545
  s < 3000000000
  i = 2.0
  i <> 2.5
  i < -2.5
  2.5 <= i
  i > 2.5::float8
  b < 1e30
  i < 'NaN'::numeric
  m = 1.230
  m > 1.234
  m <= -1.235
  m < 'NaN'
  m > '-Infinity'
  m >= 0.00000000000000000000001
  n = 1
  n <> 0.50
  n < 0.1255
  m + n > 0.005
  m / p >= 1
  i IN (1, -2, 300)
  i NOT IN (1, -2, NULL)
  s IN (1, 2, 3, 4, 5, 6, 7, 8, 9, -10, 70000)
  s IN (1.0, 2.0)
  s IN (1.5, 2)
  s + p IN (0, 3)
  n IN (1, 0.5, -0.1250, 1e30)
  n / p IN (1, 0.5)
  f IN (0, 'NaN', 0.5)
  s = ANY ('{}')
  s <> ALL ('{}')
  s = ANY (NULL)
  s < ALL ('{1,2}')
  flag
  NOT flag
  flag IS TRUE
  flag IS NOT FALSE
  flag IS UNKNOWN
  (s > 0) IS NOT TRUE
  (s > 0) IS FALSE
  flag AND s > 0
  flag OR f > 0 OR n IS NULL
  NOT (flag AND i < 0)
  s IS DISTINCT FROM p
  m IS NOT DISTINCT FROM n
  nullif(n, 1)
  nullif(f, r)
  coalesce(s, i, 0)
  coalesce(m, n, 0)
  coalesce(p, 1 / (p - p))
  coalesce(s, 100 / (id % 23 - 11))
  CASE WHEN flag THEN m ELSE 0 END
  CASE WHEN flag THEN m WHEN s > 0 THEN n END * 2
  CASE WHEN s <> 0 THEN i / s ELSE -1 END
  CASE WHEN s = 0 THEN 0 WHEN 10 / s > 1 THEN 1 END
  CASE WHEN f >= 0 THEN sqrt(f) END
  CASE WHEN flag THEN m / 3 ELSE 1.5 END
  CASE s WHEN 1 THEN 'one' WHEN 2 THEN 'two' ELSE 'many' END
  CASE WHEN s < 0 THEN 'low' WHEN i < 0 THEN NULL ELSE 'high' END
  CASE flag WHEN true THEN 1 WHEN false THEN 2 END
  s = 0 OR 10 / s > 1
$$ AS list;

CALL make_twin();
SELECT d.* FROM cases, disagreements(list) d;

-- The ends of each type, one at a time, so that one error does not hide the other values.
CREATE FUNCTION with_row(assignments text, OUT expression text, OUT problem text)
RETURNS SETOF record LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM h WHERE id > 12;
  EXECUTE format('UPDATE h SET %s WHERE id = 1', assignments);
  CALL make_twin();
  RETURN QUERY SELECT d.* FROM cases, disagreements(list) d;
END $$;
SELECT * FROM with_row($$s = -32768, i = -2147483648, b = -9223372036854775808, r = '-0', f = 'NaN',
                         m = -9999999999.99, n = 'NaN'$$);
SELECT * FROM with_row($$s = 32767, i = 2147483647, b = 9223372036854775807, r = 'Infinity', f = '-0',
                         m = 'NaN', n = 92233720368547758.07$$);

-- Aggregates take their states' widths from the expressions' ranges.
SELECT disagreement('SELECT 1 AS id, sum(b::numeric + b), sum(i::bigint * i), avg(m * s) FROM @');
SELECT sum(b + b) FROM t;

-- A divisor that is NULL only in another segment is not 0 in this one.
CREATE FOREIGN TABLE divisors (n numeric OPTIONS (encoding 'dictionary')) SERVER olap
  OPTIONS (seal_after '100 years');
INSERT INTO divisors SELECT (ARRAY[3, 7, 600])[1 + i % 3] FROM generate_series(1, 3000) AS i;
INSERT INTO divisors VALUES (NULL);
SELECT sum(1000 % n), round(sum(1000 / n)) FROM divisors;

DROP SCHEMA expression_numbers CASCADE;
