
CREATE FUNCTION olap.verify("table" regclass)
    RETURNS TABLE (table_name regclass, segment_id bigint, column_name name, fault text)
    AS 'MODULE_PATHNAME', 'olap_verify' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.verify(regclass) IS
    'Checks every checksum and index, and returns a row for each fault';

CREATE FUNCTION olap.discard_segment("table" regclass, segment_id bigint) RETURNS bigint
    AS 'MODULE_PATHNAME', 'olap_discard_segment' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.discard_segment(regclass, bigint) IS
    'Removes a damaged segment unread, and returns the number of rows that are lost';
