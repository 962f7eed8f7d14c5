
CREATE FUNCTION olap.warm("table" regclass, since timestamptz DEFAULT '-infinity') RETURNS bigint
    AS 'MODULE_PATHNAME', 'olap_warm' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.warm(regclass, timestamptz) IS
    'Fills the cache, newest segments first, and returns their bytes';

CREATE FUNCTION olap.list_workload()
    RETURNS TABLE (table_name regclass, shape bigint, columns name[], uses text[],
                   fits_star_tree boolean, queries bigint, star_tree_queries bigint,
                   seconds float8, row_share float8)
    AS 'MODULE_PATHNAME', 'olap_list_workload' LANGUAGE C;
CREATE VIEW olap.workload AS SELECT * FROM olap.list_workload();
COMMENT ON VIEW olap.workload IS 'The shapes of the queries that have run since the server started';
GRANT SELECT ON olap.workload TO PUBLIC;

CREATE FUNCTION olap.reset_workload("table" regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'olap_reset_workload' LANGUAGE C STRICT;
