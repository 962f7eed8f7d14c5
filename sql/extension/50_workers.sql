
CREATE FUNCTION olap.seal("table" regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'olap_seal' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.seal(regclass) IS 'Seals all open rows, and applies changed options';

CREATE FUNCTION olap.compact("table" regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'olap_compact' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.compact(regclass) IS
    'Seals, merges small sealed segments, and erases deleted and expired rows';

CREATE FUNCTION olap.list_progress()
    RETURNS TABLE (table_name regclass, task text, done bigint, total bigint,
                   started_at timestamptz, pid integer)
    AS 'MODULE_PATHNAME', 'olap_list_progress' LANGUAGE C;
CREATE VIEW olap.progress AS SELECT * FROM olap.list_progress();
COMMENT ON VIEW olap.progress IS 'Running seals, merges and rebuilds, counted in rows';
GRANT SELECT ON olap.progress TO PUBLIC;
