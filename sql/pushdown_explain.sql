-- What EXPLAIN shows, and the reasons for what stays in PostgreSQL.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
-- Until it commits, no worker can merge or analyse the tables.
BEGIN;
CALL fill_events();

EXPLAIN (COSTS OFF) SELECT id FROM t;
EXPLAIN (COSTS OFF, VERBOSE) SELECT id + 1 FROM t WHERE shop = 1 AND score > random();
EXPLAIN (COSTS OFF, VERBOSE)
    SELECT upper(country), sum(amount) / count(*) FILTER (WHERE ok) FROM t WHERE shop > 1
    GROUP BY 1 HAVING max(id) > 5 ORDER BY 2 DESC NULLS LAST, 1 LIMIT 3 OFFSET 1;
EXPLAIN (COSTS OFF, VERBOSE)
    SELECT tag, GROUPING(tag), count(*) FROM t, unnest(tags) tag GROUP BY ROLLUP (1) ORDER BY 2;
EXPLAIN (COSTS OFF, VERBOSE) SELECT max(n) FROM (SELECT count(*) AS n FROM t GROUP BY shop) s;

-- In JSON, lists are lists.
CREATE FUNCTION twins.plan_of(query text, OUT plan jsonb) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    plan := plan #> '{0,Plan}';
END $$;
SELECT scan -> 'Pushed Down', scan -> 'Not Pushed Down', scan -> 'Indexes Used', scan -> 'Pruned By'
FROM jsonb_extract_path(plan_of('SELECT array_agg(id) FROM twin_sealed.t WHERE shop = 2 AND id < 9'), 'Plans', '0') scan;

-- The counters. Those that depend on encodings and threads need only be there.
CREATE FUNCTION twins.counters(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE 'EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) ' || query LOOP
        RETURN NEXT regexp_replace(replace(line, '.00', ''), '(Bytes Read|Memory|Threads|Filter): [1-9]\d*', '\1: N');
    END LOOP;
END $$;
SELECT counters($$SELECT sum(amount) FROM twin_sealed.t WHERE ts < '2024-03-02'$$);
SELECT counters($$SELECT (SELECT sum(amount) FROM twin_sealed.t WHERE id = g) FROM generate_series(1, 2) g$$);

-- Row estimates, without statistics and with them
CREATE FUNCTION twins.estimate(query text) RETURNS jsonb LANGUAGE sql RETURN plan_of(query) -> 'Plan Rows';
SELECT estimate('SELECT * FROM t');
ANALYZE t;
SELECT estimate($$SELECT * FROM t WHERE country = 'de'$$), estimate('SELECT count(*) FROM t GROUP BY ok'), estimate('SELECT * FROM t ORDER BY id LIMIT 7');
SAVEPOINT before_doubling;
INSERT INTO t SELECT * FROM t;
SELECT estimate('SELECT * FROM t');
ROLLBACK TO before_doubling;
COMMIT;

-- Refusals
CREATE COLLATION twins.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
SELECT compare($$SELECT shop, count(*) FROM t WHERE id > random() - 1 GROUP BY 1 ORDER BY 1 LIMIT 1$$);
SELECT compare($$SELECT id FROM t WHERE id < 4 AND id > (SELECT min(g) FROM generate_series(shop, 9) g WHERE g > 2) - 1$$);
SELECT compare($$SELECT count(*), length(string_agg(country, ',')) FROM t WHERE ok$$);
SELECT compare($$SELECT sum(score ORDER BY id) FROM t$$);
SELECT compare($$SELECT sum(ts - '2024-03-01') FROM t$$);
SELECT compare($$SELECT percentile_cont(ARRAY[0.1, NULL]) WITHIN GROUP (ORDER BY id) FROM t$$);
SELECT compare($$SELECT percentile_disc(shop / 10.0) WITHIN GROUP (ORDER BY id) FROM t WHERE shop = 5 GROUP BY shop$$);
SELECT compare($$SELECT count(t) FROM t$$);
SELECT compare($$SELECT ARRAY[amount * 0], count(*) FROM t GROUP BY 1$$);
SELECT compare($$SELECT count(DISTINCT country COLLATE caseless) FROM t$$);
SELECT compare($$SELECT count(*) FROM t GROUP BY CUBE (id < 0, shop < 0, big < 0, amount < 0, score < 0, note = '', country = '')$$);
SELECT compare($$SELECT unnest(tags), generate_series(1, 2), count(*) FROM t WHERE id = 4 GROUP BY 1, 2$$);
SELECT compare($$SELECT tag, count(*) FROM t LEFT JOIN unnest(tags) tag ON true GROUP BY 1$$);
SELECT compare($$SELECT DISTINCT ON (ok) ok, id FROM t ORDER BY ok, id$$);
SELECT compare($$SELECT id FROM t ORDER BY tags, id LIMIT 1$$);
SELECT compare($$SELECT id FROM t ORDER BY country COLLATE caseless, id LIMIT 1$$);
SELECT compare($$SELECT id FROM t ORDER BY note USING ~<~, id LIMIT 1$$);
SELECT compare($$SELECT length(t::text) FROM t ORDER BY id LIMIT 1$$);
SELECT compare($$SELECT id, rank() OVER (ORDER BY shop) FROM t WHERE id < 3 ORDER BY id$$);

SET olap.enable_pushdown = off;
EXPLAIN (COSTS OFF, VERBOSE) SELECT count(*) FROM t WHERE ok;

CALL twins.finish();
