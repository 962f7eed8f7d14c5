-- Every type reads back as it does from a heap table.
SET client_min_messages = warning;
CREATE SCHEMA types;
SET search_path = types;
CREATE TYPE mood AS ENUM ('sad', 'glad', 'très');
CREATE DOMAIN price AS numeric(8, 2) CHECK (VALUE >= 0);
CREATE DOMAIN moods AS mood[];
CREATE TYPE pair AS (n int, m mood, p price, tags text[]);
CREATE TYPE mood_range AS RANGE (subtype = mood);

-- Stores the values and a NULL in open and in sealed segments, and counts the rows that differ.
CREATE FUNCTION differences(type text, VARIADIC inputs text[]) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    result bigint;
BEGIN
    EXECUTE format('CREATE TABLE h (n bigint, v %s)', type);
    EXECUTE format($c$CREATE FOREIGN TABLE t (n bigint, v %s) SERVER olap
                      OPTIONS (segment_rows '%s')$c$, type, cardinality(inputs) + 2);
    FOR i IN 1..cardinality(inputs) + 1 LOOP
        EXECUTE format('INSERT INTO h VALUES (%s, %L)', i, inputs[i]);
    END LOOP;
    INSERT INTO h SELECT -n, v FROM h;
    INSERT INTO t SELECT * FROM h;
    -- Byte for byte, but a tsquery's layout means nothing.
    SELECT count(*) INTO result FROM h FULL JOIN t USING (n)
    WHERE (h *= t OR type = 'tsquery' AND h::text = t::text) IS NOT TRUE;
    DROP TABLE h;
    DROP FOREIGN TABLE t;
    RETURN result;
END $$;

SELECT type, differences(type, VARIADIC inputs) FROM (VALUES
    ('boolean', ARRAY['t', 'f']),
    ('smallint', ARRAY['-32768', '0', '32767']),
    ('integer', ARRAY['-2147483648', '2147483647']),
    ('bigint', ARRAY['-9223372036854775808', '9223372036854775807']),
    ('real', ARRAY['-0', '0', 'NaN', '-Infinity', '1e-45', '3.4e38', '0.1']),
    ('float8', ARRAY['-0', '0', 'NaN', 'Infinity', '5e-324', '1.7e308', '0.1']),
    ('numeric', ARRAY['0', '0.00', '-1.50', '10000', '0.0001', '0.00001', '123456789.123456789']),
    ('numeric', ARRAY['9223372036854775807', '-9223372036854775807', '9.223372036854775807']),
    ('numeric', ARRAY['9223372036854775808', '-9223372036854775808', '1e-19', '1e400', '1e-200']),
    ('numeric', ARRAY['NaN', 'Infinity', '-Infinity', '1']),
    ('numeric(5, -2)', ARRAY['12345', '-50']),
    ('price', ARRAY['0', '19.999']),
    ('date', ARRAY['infinity', '-infinity', '4713-01-01 BC', '5874897-12-31']),
    ('timestamp', ARRAY['infinity', '-infinity', '2024-02-29 01:02:03.456789']),
    ('timestamptz', ARRAY['infinity', '294276-12-30 00:00+00']),
    ('text', ARRAY['', 'naïve', repeat('long', 100000)]),
    ('varchar(3)', ARRAY['', 'ab ']),
    ('uuid', ARRAY['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11']),
    ('char(4)', ARRAY['', 'é']),
    ('"char"', ARRAY['', 'x']),
    ('name', ARRAY['', 'é']),
    ('bytea', ARRAY['', '\x00ff00']),
    ('json', ARRAY['{"b": 1,  "b": "\u0000"}']),
    ('jsonb', ARRAY['{"é": [1.50, null, 1e30]}', '"x"']),
    ('jsonpath', ARRAY['$.a[*] ? (@ > 1)']),
    ('xml', ARRAY['<?xml version="1.1"?><a>é</a>', 'a <b/> c']),
    ('interval', ARRAY['1 mon -2 days 03:00:00.5', '24 hours']),
    ('time', ARRAY['24:00', '01:02:03.000004']),
    ('timetz', ARRAY['01:02+05:30']),
    ('money', ARRAY['-12.34']),
    ('inet', ARRAY['10.1.2.3/8', '::1']),
    ('varbit', ARRAY['', '10110']),
    ('polygon', ARRAY['((0,0),(0.1,1),(1,0))']),
    ('tsvector', ARRAY['', 'é:1A b:2,3']),
    ('tsquery', ARRAY['a:* & !(b <-> é)']),
    ('oidvector', ARRAY['', '1 2']),
    ('aclitem', ARRAY['=r/' || quote_ident(current_user)]),
    ('regclass', ARRAY['pg_class', 'pair', '-', '4000000000']),
    ('regtype[]', ARRAY['{mood,"character varying"}']),
    ('regconfig', ARRAY['english']),
    ('mood', ARRAY['sad', 'très']),
    ('moods', ARRAY['{}', '{glad,NULL}']),
    ('int[]', ARRAY['{}', '[-1:0][2:3]={{1,NULL},{3,4}}']),
    ('numeric[]', ARRAY['{1.50,NaN,1e30}']),
    ('pair', ARRAY['(,,,)', '(1,,,)', '(1,glad,2.5,"{a,NULL}")']),
    ('pair[]', ARRAY['{"(1,sad,,)",NULL}']),
    ('tstzrange', ARRAY['empty', '[2024-01-01,)']),
    ('nummultirange', ARRAY['{}', '{[1.0,2),(3,4.50]}']),
    ('mood_range', ARRAY['[sad,glad]'])
) cases (type, inputs);

-- Numerics of every length and scale that is converted on its digits, and those just beyond.
SELECT differences('numeric', VARIADIC array_agg(
           sign || left(digits, length) || 'e' || exponent))
FROM unnest(ARRAY['', '-']) sign, unnest(ARRAY['912345678901234567891', '100000000000000000000']) digits,
     generate_series(1, 20, 1) length, generate_series(-20, 4, 1) exponent;

-- What is stored depends on no setting of the session that writes it or reads it.
CREATE FOREIGN TABLE t (i interval, d daterange, f float8[], m mood, j jsonb, r regtype, b bytea[])
    SERVER olap;
SET DateStyle = 'SQL, DMY';
SET IntervalStyle = sql_standard;
SET extra_float_digits = -10;
SET bytea_output = escape;
SET client_encoding = LATIN1;
INSERT INTO t VALUES (make_interval(days => -1, hours => 2), '[2024-02-01,2024-03-01)',
                      ARRAY[pi()], U&'tr\00E8s', '"\u20ac"', 'mood', ARRAY['\x00'::bytea]);
SELECT m = U&'tr\00E8s' AS label, j = '"\u20ac"' AS euro FROM t;
RESET ALL;
SET client_encoding = UTF8;
SET DateStyle = 'ISO, MDY';
SET IntervalStyle = postgres;
SELECT * FROM types.t;
SET search_path = types;

-- A reg* value follows its object, as in a heap table.
CREATE TABLE first ();
CREATE FOREIGN TABLE audit (r regclass) SERVER olap;
INSERT INTO audit VALUES ('first');
ALTER TABLE first RENAME TO second;
CREATE TABLE first ();
SELECT * FROM audit;
DROP TABLE first, second;
SELECT r::text ~ '^\d+$' AS is_number FROM audit;

-- Types may change in the ways that leave stored values readable.
CREATE FOREIGN TABLE nested (p pair[], c price) SERVER olap;
INSERT INTO nested VALUES ('{"(1,glad,2,{a})"}', 5);
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad';
ALTER TYPE pair ADD ATTRIBUTE extra int;
ALTER TYPE pair RENAME ATTRIBUTE n TO number;
SELECT p, p[1].number FROM nested;
DROP FOREIGN TABLE t;
ALTER TYPE mood RENAME VALUE 'glad' TO 'happy';
ALTER TYPE pair DROP ATTRIBUTE number;
DROP TYPE mood CASCADE;
-- Some versions of PostgreSQL refuse these before we do, in their own words.
\set VERBOSITY sqlstate
ALTER TYPE pair ALTER ATTRIBUTE number TYPE text;
SELECT :'LAST_ERROR_MESSAGE' ~ '^cannot (alter|change an attribute of) type "?pair' AS refused;
ALTER DOMAIN price ADD CHECK (VALUE < 100);
SELECT :'LAST_ERROR_MESSAGE' ~ '^cannot (alter type|check the nested values of domain) "?price' AS refused;
\set VERBOSITY default
CREATE DOMAIN small AS int;
CREATE FOREIGN TABLE smalls (s small) SERVER olap;
INSERT INTO smalls VALUES (7), (NULL);
ALTER DOMAIN small ADD CHECK (VALUE < 5);
ALTER DOMAIN small SET NOT NULL;
ALTER DOMAIN small ADD CHECK (VALUE < 10);

CREATE FOREIGN TABLE internal (n pg_node_tree) SERVER olap;

SET client_min_messages = warning;
DROP SCHEMA types CASCADE;
