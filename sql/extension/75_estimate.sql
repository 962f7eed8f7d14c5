
-- Seals every step-th of a table's first rows, at most a segment's worth, and stores nothing.
CREATE FUNCTION olap.encode_sample(sample regclass, most_rows bigint, step integer,
                                   OUT row_count bigint, OUT stored_bytes bigint,
                                   OUT cached_bytes bigint, OUT segment_rows bigint,
                                   OUT segment_size bigint)
    AS 'MODULE_PATHNAME', 'olap_encode_sample' LANGUAGE C STRICT;

-- Rows share their dictionaries, so each costs less in a larger segment. This goes on from a
-- quarter of the sample and the whole, by as much for each further factor of four.
CREATE FUNCTION olap.extrapolate(of_quarter float8, of_whole float8, growth float8) RETURNS float8
LANGUAGE sql IMMUTABLE RETURN
    of_whole * least(greatest(of_whole / of_quarter, 0.8), 1.1) ^ (ln(growth) / ln(4) * 0.7);

CREATE FUNCTION olap.estimate(sample regclass, rows_per_day bigint, retention interval,
                              OUT row_count bigint, OUT segments bigint, OUT segment_rows bigint,
                              OUT segment_bytes bigint, OUT disk_bytes bigint, OUT cache_bytes bigint,
                              OUT loaded_wal_bytes_per_day bigint,
                              OUT streamed_wal_bytes_per_day bigint)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- From the benchmark's parts `load` and `wal`, for each byte of a sealed segment.
    on_disk CONSTANT float8 := 1.04;
    loaded_wal CONSTANT float8 := 1.1;
    streamed_wal CONSTANT float8 := 5.9;
    whole record;
    quarter record;
    stored float8;
BEGIN
    row_count := rows_per_day * extract(epoch FROM retention) / 86400;
    IF rows_per_day <= 0 OR row_count <= 0 THEN
        RAISE '% rows a day for % make no rows', rows_per_day, retention
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Give a retention such as ''90 days''.';
    END IF;
    whole := olap.encode_sample(sample, row_count, 1);
    IF whole.row_count = 0 THEN
        RAISE 'the sample % has no rows', sample USING ERRCODE = 'no_data_found';
    END IF;
    segment_rows := least(row_count, whole.segment_rows, greatest(
        whole.segment_size::float8 * whole.row_count / whole.stored_bytes, whole.row_count));
    quarter := whole;
    IF segment_rows > whole.row_count THEN
        quarter := olap.encode_sample(sample, whole.row_count, 4);
    END IF;
    stored := olap.extrapolate(quarter.stored_bytes::float8 / quarter.row_count,
                               whole.stored_bytes::float8 / whole.row_count,
                               segment_rows::float8 / whole.row_count);
    cache_bytes := row_count * olap.extrapolate(quarter.cached_bytes::float8 / quarter.row_count,
                                                whole.cached_bytes::float8 / whole.row_count,
                                                segment_rows::float8 / whole.row_count);
    segments := ceil(row_count::float8 / segment_rows);
    segment_bytes := segment_rows * stored;
    disk_bytes := row_count * stored * on_disk;
    loaded_wal_bytes_per_day := rows_per_day * stored * loaded_wal;
    streamed_wal_bytes_per_day := rows_per_day * stored * streamed_wal;
END
$$;
COMMENT ON FUNCTION olap.estimate(regclass, bigint, interval) IS
    'Sizes segments, disk, cache and WAL from the rows of any table';
