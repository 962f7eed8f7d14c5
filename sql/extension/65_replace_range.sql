
CREATE FUNCTION olap.replace_range("table" regclass, "from" timestamptz, "to" timestamptz)
    RETURNS bigint AS 'MODULE_PATHNAME', 'olap_replace_range' LANGUAGE C;
COMMENT ON FUNCTION olap.replace_range(regclass, timestamptz, timestamptz) IS
    'Deletes a time range, and keeps streamed rows out of it from now on';
