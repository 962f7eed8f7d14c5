
CREATE FUNCTION olap.list_star_trees()
    RETURNS TABLE (table_name regclass, tree int, segment_id bigint, state text, reason text,
                   dimensions int, records bigint, nodes bigint, stored_bytes bigint,
                   definition text)
    AS 'MODULE_PATHNAME', 'olap_list_star_trees' LANGUAGE C STABLE;

CREATE VIEW olap.star_trees AS SELECT * FROM olap.list_star_trees();
GRANT SELECT ON olap.star_trees TO PUBLIC;
