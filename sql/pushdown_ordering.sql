-- ORDER BY, LIMIT and OFFSET.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
CALL fill_events();

SELECT compare($$SELECT * FROM t ORDER BY country DESC NULLS LAST, ok NULLS FIRST, amount, score DESC, id$$);
SELECT compare($$SELECT id, tags, doc FROM t ORDER BY ts DESC NULLS LAST LIMIT 2$$);
SELECT compare($$SELECT id FROM t WHERE ok ORDER BY amount * shop DESC NULLS LAST, id LIMIT 3 OFFSET 2$$);
SELECT compare($$SELECT country FROM t GROUP BY 1 ORDER BY country COLLATE "en-x-icu"$$);
SELECT compare($$SELECT country FROM t GROUP BY 1 ORDER BY country COLLATE "C" DESC$$);
SELECT compare($$SELECT id FROM t ORDER BY id USING > LIMIT 2$$);
SELECT compare($$SELECT id FROM t WHERE shop = 2 ORDER BY shop, id LIMIT 2$$);
SELECT compare($$SELECT shop FROM t GROUP BY 1 ORDER BY count(*) DESC, max(note), shop OFFSET 4$$);
SELECT compare($$SELECT 1 FROM t LIMIT 3$$);
SELECT compare($$SELECT id FROM t ORDER BY id OFFSET 1798$$);
SELECT compare($$SELECT id FROM t ORDER BY id LIMIT 5 OFFSET 1800$$);
SELECT compare($$SELECT id FROM t ORDER BY id LIMIT 9223372036854775807 OFFSET 1799$$);
SELECT compare($$SELECT sum(1 / (id - 1)) FROM t LIMIT 0$$);
SELECT compare($$SELECT count(*) FROM t LIMIT 1 OFFSET 1$$);
SELECT compare($$SELECT * FROM (SELECT id FROM t ORDER BY id DESC) s LIMIT 2$$);
SELECT compare($$SELECT * FROM (SELECT id FROM t ORDER BY id DESC LIMIT 5) s ORDER BY id LIMIT 2$$);

-- The bounds are read at each execution.
SET plan_cache_mode = force_generic_plan;
PREPARE page(bigint, bigint) AS SELECT id FROM t WHERE id < 5 ORDER BY id LIMIT $1 OFFSET $2;
SELECT pushed('EXECUTE page(1, 1)');
EXECUTE page(1, 1);
EXECUTE page(2, NULL);
EXECUTE page(NULL, 3);
EXECUTE page(0, 0);
EXECUTE page(-1, 0);
EXECUTE page(-1, -1);
RESET plan_cache_mode;
SELECT compare($$SELECT id FROM t ORDER BY id LIMIT -1$$);
SELECT compare($$SELECT id FROM t ORDER BY id OFFSET -1$$);
SELECT compare($$SELECT id FROM t ORDER BY id LIMIT (SELECT 2)$$);

-- The select list is computed only for the rows that come out.
CREATE FUNCTION twins.announce(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    RAISE WARNING 'computing %', n;
    RETURN n;
END $$;
SELECT announce(id) FROM t ORDER BY ts LIMIT 2;

-- But a volatile function also runs for the rows that OFFSET skips.
CREATE SEQUENCE twins.counter;
SELECT id, nextval('counter') FROM t ORDER BY id LIMIT 2 OFFSET 3;
SELECT compare($$SELECT id, unnest(tags) FROM t ORDER BY id LIMIT 2$$);
SELECT compare($$SELECT id, unnest(tags) FROM t ORDER BY 2, 1 LIMIT 2$$);
SELECT compare($$SELECT shop FROM t WHERE id < 15 ORDER BY shop FETCH FIRST 1 ROW WITH TIES$$);

CALL twins.finish();
