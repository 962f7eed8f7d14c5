
-- These functions list only the tables that the calling role may read whole.

CREATE FUNCTION olap.list_tables()
    RETURNS TABLE (table_name regclass, row_count bigint, segments bigint, stored_bytes bigint,
                   cached_bytes bigint)
    AS 'MODULE_PATHNAME', 'olap_list_tables' LANGUAGE C STABLE;

CREATE FUNCTION olap.list_segments()
    RETURNS TABLE (table_name regclass, segment_id bigint, state text, row_count bigint,
                   deleted_rows bigint, stored_bytes bigint, created timestamptz,
                   min_time timestamptz, max_time timestamptz)
    AS 'MODULE_PATHNAME', 'olap_list_segments' LANGUAGE C STABLE;

CREATE FUNCTION olap.list_columns()
    RETURNS TABLE (table_name regclass, column_name name, encodings text[], indexes text[],
                   stored_bytes bigint, index_bytes bigint)
    AS 'MODULE_PATHNAME', 'olap_list_columns' LANGUAGE C STABLE;

CREATE VIEW olap.tables AS SELECT * FROM olap.list_tables();
CREATE VIEW olap.segments AS SELECT * FROM olap.list_segments();
CREATE VIEW olap.columns AS SELECT * FROM olap.list_columns();
GRANT SELECT ON olap.tables, olap.segments, olap.columns TO PUBLIC;
