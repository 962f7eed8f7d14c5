
CREATE FUNCTION olap.convert("table" regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'olap_convert' LANGUAGE C STRICT SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION olap.convert(regclass) IS 'Turns a heap table or partition into an olap table';
