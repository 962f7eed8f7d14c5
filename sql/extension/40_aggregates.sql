
-- Approximate aggregates

CREATE FUNCTION olap.approx_count_step(internal, anyelement) RETURNS internal
    AS 'MODULE_PATHNAME', 'olap_approx_count_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION olap.approx_percentile_step(internal, float8, float8) RETURNS internal
    AS 'MODULE_PATHNAME', 'olap_approx_percentile_step' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION olap.approx_combine(internal, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'olap_approx_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION olap.approx_serialize(internal) RETURNS bytea
    AS 'MODULE_PATHNAME', 'olap_approx_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION olap.approx_deserialize(bytea, internal) RETURNS internal
    AS 'MODULE_PATHNAME', 'olap_approx_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
CREATE FUNCTION olap.approx_count_final(internal) RETURNS bigint
    AS 'MODULE_PATHNAME', 'olap_approx_count_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
CREATE FUNCTION olap.approx_percentile_final(internal) RETURNS float8
    AS 'MODULE_PATHNAME', 'olap_approx_percentile_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE olap.approx_count_distinct(value anyelement) (
    SFUNC = olap.approx_count_step,
    STYPE = internal,
    FINALFUNC = olap.approx_count_final,
    COMBINEFUNC = olap.approx_combine,
    SERIALFUNC = olap.approx_serialize,
    DESERIALFUNC = olap.approx_deserialize,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE olap.approx_count_distinct(anyelement) IS
    'count(DISTINCT value), with a standard error of 0.81%';

CREATE AGGREGATE olap.approx_percentile(value float8, fraction float8) (
    SFUNC = olap.approx_percentile_step,
    STYPE = internal,
    FINALFUNC = olap.approx_percentile_final,
    COMBINEFUNC = olap.approx_combine,
    SERIALFUNC = olap.approx_serialize,
    DESERIALFUNC = olap.approx_deserialize,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE olap.approx_percentile(float8, float8) IS
    'percentile_disc(fraction) of value, to within 0.79% of its size';
