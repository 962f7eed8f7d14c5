-- Functions of times give a heap table's values in any zone, around its changes of offset.
SET client_min_messages = warning;
CREATE SCHEMA expression_time;
SET search_path = expression_time;
\set ECHO none
\i sql/support/twins.sql
\set ECHO all

SET DateStyle = ISO;
CREATE TABLE h (id serial, at timestamptz, ts timestamp, d date);

CREATE TABLE cases AS SELECT $$
  date_trunc('second', at)
  date_trunc('minute', at)
  date_trunc('hour', at)
  date_trunc('DAY', at)
  date_trunc('week', at)
  date_trunc('month', at)
  date_trunc('day', at, 'America/Sao_Paulo')
  date_trunc('day', at, 'PST')
  date_trunc('day', at, 'Nowhere')
  date_trunc('fortnight', at)
  date_trunc('week', ts)
  date_trunc('month', d)
  date_trunc('month', at::date)
  date_bin('7 minutes', at, '2001-01-01 00:00:03')
  date_bin('1 day', ts, '2100-01-01 06:00')
  at::date
  ts::date
  extract(hour FROM at)
  extract(dow FROM at) IN (0, 6)
  extract(isoyear FROM ts)
  extract(week FROM d)
  extract(year FROM at) * 100 + extract(month FROM at) - 1
  extract(timezone FROM at)
  extract(epoch FROM at)
  date_part('epoch', at)
  date_part('doy', ts)
  extract(epoch FROM at - ts::timestamptz)
  to_char(at, 'YYYY-MM-DD')
  to_char(at, 'Dy HH12 a.m. TZ')
  to_char(at, 'MI:SS.US')
  date_trunc('week', at + interval '1 day') + interval '-1 day'
  date_trunc('day', at - interval '90 minutes')
  date_trunc('day', at + interval '1 month 1 hour')
  date_trunc('hour', at) + interval '5 minutes' * floor(extract(minute FROM at) / 5)
  floor(extract(epoch FROM at) / 300) * 300
  floor(date_part('epoch', ts) / 86400)
  date_trunc('day', at AT TIME ZONE 'Asia/Kathmandu')
  (ts AT TIME ZONE 'UTC' AT TIME ZONE 'Europe/Berlin')::date
  at::date = (at AT TIME ZONE 'UTC')::date
  at AT TIME ZONE 'America/New_York'
  ts AT TIME ZONE 'America/New_York'
  at::timestamp
  ts::timestamptz
  at + interval '1 day'
  at - interval '1 month'
  ts + interval '1 month 3 days 5 minutes'
  at + interval '36 hours'
  ts - interval '2 days'
  d + 30
  d - at::date
  at::date = '2024-03-10'
  at::date <= timestamptz '2024-03-31 00:00+00'
  date_trunc('month', at) >= date '2024-04-01'
  date_trunc('day', ts) < timestamptz '2024-11-03 12:00+00'
  at >= date '2024-03-31'
  at < timestamp '2024-11-03 01:30'
  ts > timestamptz '2024-03-10 07:15+00'
  ts <> timestamptz '2024-03-10 07:00+00'
  ts <= timestamptz '2024-11-03 05:30+00'
  ts = date '2024-03-10'
  d >= timestamptz '2024-03-10 05:00+00'
  d < timestamp '2024-03-10 00:00:01'
  d <> timestamp '2024-03-10 12:00'
  d < timestamptz 'infinity'
$$ AS list;

-- Times on and just before each quarter of an hour, for a day and a half around each instant.
CREATE FUNCTION around(zone text, instants timestamptz[], others timestamptz[] DEFAULT '{}',
                       OUT expression text, OUT problem text)
RETURNS SETOF record LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('TimeZone', zone, true);
  TRUNCATE h;
  INSERT INTO h (at, ts, d)
  SELECT at, at AT TIME ZONE 'UTC', at
  FROM (SELECT instant + step * interval '15 minutes' - early * interval '1 microsecond'
        FROM unnest(instants) instant, generate_series(-104, 40) step, generate_series(0, 1) early
        WHERE (step + early) % 2 = 0 OR step % 4 = 0
        UNION ALL SELECT unnest(others)) AS times (at);
  CALL make_twin();
  RETURN QUERY SELECT d.* FROM cases, disagreements(list) d;
END $$;

SELECT * FROM around('UTC', '{2024-03-10 07:00+00}', '{NULL}');
SELECT * FROM around('America/New_York', '{2024-03-10 07:00+00, 2024-11-03 06:00+00}', '{NULL}');
-- The clocks skip from 23:00 to midnight.
SELECT * FROM around('America/Nuuk', '{2024-03-31 01:00+00}');
-- They go back by half an hour.
SELECT * FROM around('Australia/Lord_Howe', '{2024-04-06 15:00+00}');
-- A whole day is left out.
SELECT * FROM around('Pacific/Apia', '{2011-12-30 10:00+00}');
-- An offset of 44.5 minutes ends.
SELECT * FROM around('Africa/Monrovia', '{1972-01-07 00:44:30+00}');
SELECT * FROM around('<+0545>-05:45', '{0045-03-15 00:00+00 BC}');
SELECT * FROM around('Europe/Berlin', '{}',
  '{infinity, -infinity, 4700-01-01 12:00+00 BC, 1893-03-31 23:06:31+00, 2024-03-31 01:00+00,
    2603-10-11 11:34:59.999999+00, 9999-12-31 23:59:59+00, 200000-06-01 00:00+00, NULL}');

DROP SCHEMA expression_time CASCADE;
