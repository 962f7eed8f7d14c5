
CREATE FUNCTION olap.pause_stream("table" regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'olap_pause_stream' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.pause_stream(regclass) IS 'Stops reading the topic, until resume_stream';

CREATE FUNCTION olap.resume_stream("table" regclass) RETURNS void
    AS 'MODULE_PATHNAME', 'olap_resume_stream' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.resume_stream(regclass) IS 'Continues a paused or stopped stream';

CREATE FUNCTION olap.seek_stream("table" regclass, "position" text, partition integer DEFAULT NULL)
    RETURNS void
    AS 'MODULE_PATHNAME', 'olap_seek_stream' LANGUAGE C;
COMMENT ON FUNCTION olap.seek_stream(regclass, text, integer)
    IS 'Moves to earliest, latest, an offset or a time; messages read again replace their rows';
CREATE FUNCTION olap.seek_stream("table" regclass, "position" bigint,
                                 partition integer DEFAULT NULL)
    RETURNS void RETURN olap.seek_stream($1, $2::text, $3);
COMMENT ON FUNCTION olap.seek_stream(regclass, bigint, integer) IS 'Moves to an offset';
CREATE FUNCTION olap.seek_stream("table" regclass, "position" timestamptz,
                                 partition integer DEFAULT NULL)
    RETURNS void RETURN olap.seek_stream($1, to_json($2) #>> '{}', $3);
COMMENT ON FUNCTION olap.seek_stream(regclass, timestamptz, integer) IS 'Moves to a time';

CREATE FUNCTION olap.retry_rejected("table" regclass) RETURNS bigint
    AS 'MODULE_PATHNAME', 'olap_retry_rejected' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.retry_rejected(regclass)
    IS 'Decodes the rejected messages again, and returns how many it took';

CREATE FUNCTION olap.prune_rejected("table" regclass, before timestamptz DEFAULT 'infinity')
    RETURNS bigint
    AS 'MODULE_PATHNAME', 'olap_prune_rejected' LANGUAGE C STRICT;
COMMENT ON FUNCTION olap.prune_rejected(regclass, timestamptz)
    IS 'Deletes the messages that were rejected before a time, and returns how many';

CREATE FUNCTION olap.wait_for_stream("table" regclass, timeout interval DEFAULT NULL)
    RETURNS boolean
    AS 'MODULE_PATHNAME', 'olap_wait_for_stream' LANGUAGE C;
COMMENT ON FUNCTION olap.wait_for_stream(regclass, interval)
    IS 'True once all that the topic held at the call is visible; false on timeout';

CREATE FUNCTION olap.list_streams()
    RETURNS TABLE (table_name regclass, topic text, partition integer, state text,
                   next_offset bigint, lag bigint, lag_time interval, rejected bigint,
                   missing_fields bigint, skipped bigint, last_error text, caught_up boolean)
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
