-- Options are checked when they are given.
CREATE SCHEMA options;
SET search_path = options;
CREATE FOREIGN TABLE t (ts timestamptz, "Shop Id" int, note text, doc jsonb) SERVER olap;
CREATE VIEW shown AS
    SELECT array_agg(o ORDER BY o) AS options FROM pg_foreign_table, unnest(ftoptions) o
    WHERE ftrelid = 't'::regclass AND o !~ '^(storage_id|time_zone)=';

-- Names
ALTER FOREIGN TABLE t OPTIONS (sortby 'ts');
ALTER FOREIGN TABLE t OPTIONS ("Time_Column" 'ts');
ALTER FOREIGN TABLE t OPTIONS (colour 'red');
ALTER FOREIGN TABLE t OPTIONS (index 'bloom');
ALTER FOREIGN TABLE t ALTER note OPTIONS (indexes 'bloom');
ALTER FOREIGN DATA WRAPPER olap_fdw OPTIONS (debug 'on');
CREATE SERVER options_kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS (broker '127.0.0.1:1');

-- Values
ALTER FOREIGN TABLE t OPTIONS (time_column 'tz');
ALTER FOREIGN TABLE t OPTIONS (time_column 'note');
ALTER FOREIGN TABLE t OPTIONS (time_column 'ts, note');
ALTER FOREIGN TABLE t OPTIONS (sort_by 'ts desc');
ALTER FOREIGN TABLE t OPTIONS (sort_by 'ts, TS');
ALTER FOREIGN TABLE t OPTIONS (sort_by 'ctid');
ALTER FOREIGN TABLE t OPTIONS (sort_by 'doc');
ALTER FOREIGN TABLE t OPTIONS (SET time_zone 'Mars/Olympus');
ALTER FOREIGN TABLE t OPTIONS (segment_rows '0');
ALTER FOREIGN TABLE t OPTIONS (segment_rows '1e6');
ALTER FOREIGN TABLE t OPTIONS (segment_size '100');
ALTER FOREIGN TABLE t OPTIONS (segment_size 'big');
ALTER FOREIGN TABLE t OPTIONS (seal_after '10');
ALTER FOREIGN TABLE t OPTIONS (seal_after '-1 hour');
ALTER FOREIGN TABLE t OPTIONS (flush_interval 'soon');
ALTER FOREIGN TABLE t OPTIONS (format 'jsn');
ALTER FOREIGN TABLE t OPTIONS (start_from 'now');
ALTER FOREIGN TABLE t OPTIONS (on_error 'ignore');
ALTER FOREIGN TABLE t OPTIONS (topic 'two words');
ALTER FOREIGN TABLE t OPTIONS (topic 'events');
ALTER FOREIGN TABLE t OPTIONS (stream_server 'nowhere');
ALTER FOREIGN TABLE t ALTER note OPTIONS (index 'inverted, blom');
ALTER FOREIGN TABLE t ALTER note OPTIONS (index 'geo');
ALTER FOREIGN TABLE t ALTER doc OPTIONS (index 'range');
ALTER FOREIGN TABLE t ALTER note OPTIONS (encoding 'zip');
ALTER FOREIGN TABLE t ALTER note OPTIONS (time_unit 'ms');
ALTER FOREIGN TABLE t ALTER note OPTIONS (source 'a..b');
CREATE FOREIGN TABLE wrong (k int) SERVER olap OPTIONS (sort_by 'j');
CREATE FOREIGN TABLE wrong (k int OPTIONS (index 'btree')) SERVER olap;

-- Case and space do not matter.
ALTER FOREIGN TABLE t OPTIONS (time_column ' TS ', sort_by '"Shop Id" ,Ts', segment_size '64 mb',
                               segment_rows ' 1000 ', seal_after '5 Min', on_error ' Stop',
                               start_from '2024-01-01'),
    ALTER note OPTIONS (index 'Inverted , BLOOM', encoding ' Raw');
TABLE shown;

-- They follow their columns.
ALTER FOREIGN TABLE t RENAME ts TO "At";
TABLE shown;
ALTER FOREIGN TABLE t DROP "At";
TABLE shown;

-- Those that the stored rows are read by are fixed.
ALTER FOREIGN TABLE t OPTIONS (DROP storage_id);
ALTER FOREIGN TABLE t OPTIONS (SET last_column_id '1');
ALTER FOREIGN TABLE t ALTER note OPTIONS (SET id '2');
ALTER FOREIGN TABLE t ALTER note OPTIONS (missing '00');
DO $$ BEGIN
    EXECUTE format('CREATE FOREIGN TABLE twin (k int) SERVER olap OPTIONS (storage_id %L)',
                   (SELECT option_value FROM pg_foreign_table, pg_options_to_table(ftoptions)
                    WHERE ftrelid = 't'::regclass AND option_name = 'storage_id'));
EXCEPTION WHEN duplicate_object THEN RAISE NOTICE '%', SQLERRM;
END $$;

-- The time zone is that of the session that creates the table.
SET TimeZone = 'Asia/Kolkata';
CREATE FOREIGN TABLE zoned () SERVER olap;
SELECT o FROM pg_foreign_table, unnest(ftoptions) o WHERE ftrelid = 'zoned'::regclass AND o ~ 'zone';

-- Streams. Nothing is committed, so nothing is consumed.
BEGIN;
CREATE SERVER options_kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS (brokers 'unused.invalid:1');
ALTER FOREIGN TABLE t OPTIONS (topic 'events', stream_server 'options_kafka');
ALTER FOREIGN TABLE t RENAME note TO remark;
SELECT attfdwoptions FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = 'remark';
ALTER FOREIGN TABLE t OPTIONS (SET topic 'second', SET start_from 'latest');
ALTER FOREIGN TABLE t OPTIONS (SET topic 'third');
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA options CASCADE;
