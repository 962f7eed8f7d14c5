
-- What the planner splits aggregates into, to compute them for each partition or shard

CREATE FUNCTION olap.approx_sketch_final(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'olap_approx_sketch_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION olap.approx_count_merge(internal, bytea) RETURNS internal
    AS 'MODULE_PATHNAME', 'olap_approx_count_merge' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION olap.approx_percentile_merge(internal, bytea, float8) RETURNS internal
    AS 'MODULE_PATHNAME', 'olap_approx_percentile_merge' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE olap.distinct_sketch(value anyelement) (
    SFUNC = olap.approx_count_step,
    STYPE = internal,
    FINALFUNC = olap.approx_sketch_final,
    COMBINEFUNC = olap.approx_combine,
    SERIALFUNC = olap.approx_serialize,
    DESERIALFUNC = olap.approx_deserialize,
    PARALLEL = SAFE
);
CREATE AGGREGATE olap.percentile_sketch(value float8, fraction float8) (
    SFUNC = olap.approx_percentile_step,
    STYPE = internal,
    FINALFUNC = olap.approx_sketch_final,
    COMBINEFUNC = olap.approx_combine,
    SERIALFUNC = olap.approx_serialize,
    DESERIALFUNC = olap.approx_deserialize,
    PARALLEL = SAFE
);
CREATE AGGREGATE olap.merge_distinct_sketches(sketch bytea) (
    SFUNC = olap.approx_count_merge,
    STYPE = internal,
    FINALFUNC = olap.approx_count_final,
    PARALLEL = SAFE
);
CREATE AGGREGATE olap.merge_percentile_sketches(sketch bytea, fraction float8) (
    SFUNC = olap.approx_percentile_merge,
    STYPE = internal,
    FINALFUNC = olap.approx_percentile_final,
    PARALLEL = SAFE
);

-- Each value is a state of PostgreSQL's own avg(float8): the count, sum and squared deviations.
CREATE AGGREGATE olap.merge_moments(moments float8[]) (
    SFUNC = pg_catalog.float8_combine,
    STYPE = float8[],
    INITCOND = '{0,0,0}',
    PARALLEL = SAFE
);
CREATE FUNCTION olap.variance_of_sums(count bigint, sum numeric, sum_of_squares numeric,
                                      sample boolean, take_root boolean) RETURNS numeric
    AS 'MODULE_PATHNAME', 'olap_variance_of_sums' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- postgres_fdw sends only immutable functions, and PostgreSQL 15 calls this one stable.
CREATE FUNCTION olap.truncate_time_support(internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'olap_truncate_time_support' LANGUAGE c IMMUTABLE STRICT;
CREATE FUNCTION olap.truncate_time(unit text, "time" timestamptz, zone text) RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'olap_truncate_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
    SUPPORT olap.truncate_time_support;
CREATE FUNCTION olap.session_zone() RETURNS text
    AS 'MODULE_PATHNAME', 'olap_session_zone' LANGUAGE c STABLE PARALLEL SAFE;
