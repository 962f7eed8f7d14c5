\echo Use "CREATE EXTENSION olap_fdw" to load this file. \quit

-- No name below may come to mean an object of a schema that other roles can write to.
SET LOCAL search_path = pg_catalog, pg_temp;

CREATE SCHEMA olap;
GRANT USAGE ON SCHEMA olap TO PUBLIC;

CREATE FUNCTION olap.olap_fdw_handler() RETURNS fdw_handler
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
CREATE FUNCTION olap.olap_fdw_validator(text[], oid) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FOREIGN DATA WRAPPER olap_fdw
    HANDLER olap.olap_fdw_handler VALIDATOR olap.olap_fdw_validator;

-- This server reaches nothing outside the database: whoever may create a table may use it.
CREATE SERVER olap FOREIGN DATA WRAPPER olap_fdw;
GRANT USAGE ON FOREIGN SERVER olap TO PUBLIC;
