-- Pushdown shows a role no row and no table that it may not see.
\set ECHO none
\i sql/support/pushdown_twins.sql
\set ECHO all
CALL fill('tenant text, secret int', ARRAY[$$VALUES ('mine', 1), ('theirs', 666)$$, $$VALUES ('mine', 2), ('theirs', 667)$$]);
CREATE ROLE regress_olap_tenant;
GRANT USAGE ON SCHEMA twins, twin_mixed TO regress_olap_tenant;
CREATE FUNCTION twins.peek(n int) RETURNS boolean IMMUTABLE COST 0.01 LANGUAGE plpgsql AS $$
BEGIN
    IF n > 600 THEN RAISE 'saw %', n; END IF;
    RETURN true;
END $$;

CREATE VIEW twins.barrier WITH (security_barrier) AS SELECT * FROM t WHERE upper(tenant) = 'MINE';
CREATE TABLE twins.guarded (tenant text, secret int) PARTITION BY LIST (tenant);
CREATE FOREIGN TABLE twins.guarded_rows PARTITION OF guarded DEFAULT SERVER olap;
INSERT INTO guarded SELECT * FROM t;
SELECT olap.seal('guarded_rows') \g /dev/null
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON guarded USING (upper(tenant) = 'MINE');
GRANT SELECT ON barrier, guarded TO regress_olap_tenant;

SET ROLE regress_olap_tenant;
SELECT sum(secret) FROM barrier WHERE peek(secret);
SELECT pushed('SELECT sum(secret) FROM barrier WHERE peek(secret) AND secret > 0');
SELECT sum(secret) FROM guarded WHERE peek(secret);
SELECT secret FROM guarded WHERE 1 / (secret - 666) = 0 ORDER BY 1;
SELECT pushed('SELECT secret FROM guarded WHERE peek(secret)');

-- Privileges are checked although the plan names no table, or no subquery.
SELECT count(*) FROM t;
SELECT count(*) FROM (SELECT tenant FROM t GROUP BY 1) s;
SELECT count(*) FROM (SELECT n FROM (SELECT count(*) n FROM t GROUP BY tenant) a GROUP BY 1) b;
RESET ROLE;
GRANT SELECT (tenant) ON t TO regress_olap_tenant;
SET ROLE regress_olap_tenant;
SELECT count(*) FROM (SELECT tenant FROM t GROUP BY 1) s;
SELECT count(*) FROM (SELECT secret FROM t GROUP BY 1) s;
RESET ROLE;
BEGIN;
REVOKE EXECUTE ON FUNCTION max(text) FROM PUBLIC;
SET ROLE regress_olap_tenant;
SELECT max(tenant) FROM t;
ROLLBACK;
BEGIN;
REVOKE EXECUTE ON FUNCTION upper(text) FROM PUBLIC;
SET ROLE regress_olap_tenant;
SELECT count(*) FILTER (WHERE upper(tenant) = 'MINE') FROM t;
ROLLBACK;

-- A policy that stays in PostgreSQL keeps leaky conditions there too.
ALTER POLICY own_rows ON guarded USING (tenant = 'mine' AND random() >= 0 OR random() < 0);
SET ROLE regress_olap_tenant;
SELECT sum(secret) FROM guarded WHERE peek(secret);
SELECT pushed('SELECT secret FROM guarded WHERE peek(secret) AND secret > 1');
RESET ROLE;
DROP OWNED BY regress_olap_tenant;
DROP ROLE regress_olap_tenant;

CALL twins.finish();
