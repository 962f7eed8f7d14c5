
CREATE FUNCTION olap.pause_stream("table" regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'olap_pause_stream' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.pause_stream(regclass) IS 'Stops reading the topic, until resume_stream';

CREATE FUNCTION olap.resume_stream("table" regclass, from_earliest boolean DEFAULT false)
    RETURNS void
    AS 'MODULE_PATHNAME', 'olap_resume_stream' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.resume_stream(regclass, boolean)
    IS 'Continues a paused or stopped stream; from_earliest restarts a partition whose offset is gone';

CREATE FUNCTION olap.wait_for_stream("table" regclass, timeout interval DEFAULT NULL)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'olap_wait_for_stream' LANGUAGE C;
COMMENT ON FUNCTION olap.wait_for_stream(regclass, interval)
    IS 'True once all that the topic held at the call is visible; false on timeout';

CREATE FUNCTION olap.list_streams()
    RETURNS TABLE (table_name regclass, topic text, partition integer, state text,
                   next_offset bigint, lag bigint, lag_time interval, rejected bigint,
                   missing_fields bigint, skipped bigint, last_error text)
    AS 'MODULE_PATHNAME', 'olap_list_streams' LANGUAGE C;
CREATE VIEW olap.streams AS SELECT * FROM olap.list_streams();
COMMENT ON VIEW olap.streams IS 'The position and state of each partition of each stream';

CREATE FUNCTION olap.list_rejected_messages()
    RETURNS TABLE (table_name regclass, rejected_at timestamptz, topic text, partition integer,
                   message_offset bigint, message_time timestamptz, reason text, key bytea,
                   value bytea)
    AS 'MODULE_PATHNAME', 'olap_list_rejected_messages' LANGUAGE C;
CREATE VIEW olap.rejected_messages AS SELECT * FROM olap.list_rejected_messages();
COMMENT ON VIEW olap.rejected_messages IS 'Messages that could not become rows, whole';

GRANT SELECT ON olap.streams, olap.rejected_messages TO PUBLIC;
