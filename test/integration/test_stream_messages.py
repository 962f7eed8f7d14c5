"""What becomes of each message: a row equal to a heap's, a rejected message, or a count."""

import json

import pytest

from harness import wait_until
from kafka.streams import catch_up, count_once, create_stream, events, status

REJECTED = "SELECT message_offset, reason, key, value FROM olap.rejected_messages ORDER BY 1"

# For each type, spellings that the decoder reads itself and ones that it leaves to PostgreSQL.
SPELLINGS = {
    "bool": ["true", '"no"', "1"],
    "int2": ["-32768", '" 12 "', '"007"'],
    "int8": ["9223372036854775807"],
    "float4": ["0.1", "-0.0", "1e-45", '"-Infinity"'],
    "float8": ["0.30000000000000004", "1e308", "5e-324", '"NaN"'],
    "numeric": ["1.10", "-0.00", "1.5e3", "1e-30", "123456789012345678901234567890.12", '"NaN"'],
    "numeric(6,2)": ["1", "-1.005", "-0.001", "9999.994", "1e2"],
    "numeric(3,-1)": ["1234"],
    "date": ['"2024-02-29"', '"Feb 3, 2024"', '"20240203"', '"infinity"'],
    "timestamp": ['"2024-03-01T10:00:00.1234565"', '"2024-03-01 10:00"', '"0001-01-01T00:00:00Z"'],
    "timestamp(2)": ['"1999-03-01T10:00:00.125"', '"2024-03-01T23:59:59.995"'],
    "timestamptz": [
        '"2024-03-01T10:00:00Z"',
        '"2024-03-01T10:00:00.5-0330"',
        '"2024-07-01T10:00:00"',
        '"2024-03-31 02:30:00"',
        '"2016-12-31T23:59:60Z"',
        '"Fri, 01 Mar 2024 10:00:00 GMT"',
    ],
    "text": ['""', '"\\u00e9\\t\\\\"', "12.50", '{"a": [1, 2]}'],
    "varchar(2)": ['"éé"', '"ab  "'],
    "char(3)": ['"a"'],
    "uuid": ['"A0EEBC99-9c0b-4ef8-bb6d-6bb9bd380a11"', '"a0eebc999c0b4ef8bb6d6bb9bd380a11"'],
    "interval": ['"P1DT2H"'],
    "bytea": ['"\\\\x00ff"'],
    "jsonb": ['{"n": 1.000000000000000000001, "a": [null]}', '"text"', "[1]", "false"],
    "int[]": ["[]", "[1, null]", "[[1], [2]]", '"{3}"'],
    "text[]": ['["NULL", null, "a,\\"b\\\\", " "]'],
    "numeric(4,1)[]": ["[1.25, 3]"],
    "timestamptz[]": ['["2024-07-01T10:00:00", "2024-07-01T10:00:00+01:00"]'],
}


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
def test_values_equal_those_that_postgres_reads(db, broker, zone):
    columns = "id int, " + ", ".join(f'"{name}" {name}' for name in SPELLINGS)
    fields = [(name, value) for name, values in SPELLINGS.items() for value in [*values, "null"]]
    messages = [f'{{"id": {i}, "{name}": {value}}}' for i, (name, value) in enumerate(fields)]
    broker.create_topic("ev")
    broker.produce("ev", messages)
    create_stream(db, broker, columns, f"time_zone '{zone}'")
    db.set("TimeZone", zone)
    db.execute(f"CREATE TABLE heap ({columns})")
    for message in messages:
        db.execute("INSERT INTO heap SELECT * FROM json_populate_record(NULL::heap, %s)", [message])
    catch_up(db)
    assert db.rows(REJECTED) == []
    every_row = "SELECT t::text FROM {} t ORDER BY id"
    assert db.column(every_row.format("ev")) == db.column(every_row.format("heap"))


def test_sources_defaults_and_generated_columns(db, broker):
    broker.create_topic("ev", 2)
    broker.produce("ev", ['{"User": {"ID": 7}, "at": 1700000000500}'], partition=1, key="k")
    create_stream(
        db,
        broker,
        """gone int, id int OPTIONS (source 'user.id'), at timestamptz OPTIONS (time_unit 'ms'),
           k text OPTIONS (source '_key'), p int OPTIONS (source '_partition'),
           o bigint OPTIONS (source '_offset'), sent timestamptz OPTIONS (source '_timestamp'),
           whole jsonb OPTIONS (source '_value'), tier int DEFAULT 5,
           twice int GENERATED ALWAYS AS (id * 2) STORED""",
    )
    catch_up(db)
    db.execute("ALTER FOREIGN TABLE ev DROP gone, ADD note text")
    broker.produce("ev", [{"user": {"id": 8}, "at": 0, "tier": None, "note": "n"}], partition=1)
    catch_up(db)
    assert db.rows(
        """SELECT id, extract(epoch FROM at)::float8, k, p, o, sent > now() - interval '5 min',
                  whole->>'at', tier, twice, note FROM ev ORDER BY id"""
    ) == [
        (7, 1700000000.5, "k", 1, 0, True, "1700000000500", 5, 14, None),
        (8, 0, None, 1, 1, True, "0", None, 16, "n"),
    ]
    assert db.column("SELECT missing_fields FROM olap.streams ORDER BY partition") == [0, 2]


def test_bad_messages_are_kept_whole(db, broker):
    db.execute("CREATE DOMAIN even AS int CHECK (VALUE % 2 = 0)")
    bad = {
        b'{"id": 5': "invalid JSON",
        b'{"id": "ten"}': 'column "id": invalid input syntax for type integer',
        b'{"id": 3000000000}': "out of range",
        b'{"id": 1.5}': "invalid input syntax",
        b'{"id": 5, "s": "\xff"}': "UTF-8",
        b'{"id": 5, "s": "\\u0000"}': "NUL",
        b'{"id": 5, "s": "long"}': "too long",
        b'{"id": 5, "at": 1700000000}': "time_unit",
        b'{"id": 5, "e": 1}': "domain",
        b'{"id": 5, "q": "a &"}': "tsquery",
        b'{"id": 5, "q": "%sa"}' % (b"!" * 40): "tsquery",
        b'{"id": -5}': "check constraint",
        b"{}": "not-null",
    }
    broker.create_topic("ev")
    broker.produce("ev", [*events(1, 1), *bad, *events(2, 2)], key=b"\x00k")
    create_stream(
        db, broker, "id int NOT NULL CHECK (id > 0), s varchar(3), at timestamp, e even, q tsquery"
    )
    assert count_once(db) == 2
    rejected = db.rows(REJECTED)
    assert [(offset, key, value) for offset, _, key, value in rejected] == [
        (offset, b"\x00k", value) for offset, value in enumerate(bad, 1)
    ]
    for _, reason, _, value in rejected:
        assert bad[value] in reason
    assert (status(db, "rejected"), status(db, "state")) == (len(bad), "running")


def test_bad_messages_among_many_good_ones(db, broker):
    broker.create_topic("ev", 2)
    ids = [{0: None, 1: "x", 2: []}.get(i % 100, i) for i in range(20_000)]
    broker.produce("ev", (json.dumps({"id": i}) for i in ids))
    create_stream(db, broker, "id int NOT NULL")
    assert count_once(db) == 19_400
    assert db.value("SELECT count(*) FROM olap.rejected_messages") == 600


def test_tombstones_and_empty_messages_are_skipped(db, broker):
    broker.create_topic("ev")
    broker.produce("ev", [*events(1, 1), None, b"", *events(2, 2), *[None] * 5000], key="k")
    create_stream(db, broker)
    assert count_once(db) == 2
    assert [status(db, column) for column in ("skipped", "lag", "rejected")] == [5002, 0, 0]


@pytest.mark.parametrize("bad", ['{"id": 3, "v": "x"}', '{"id": 3'])
def test_on_error_stop_ends_just_before_the_bad_message(db, broker, bad):
    broker.create_topic("ev")
    broker.produce("ev", [*events(1, 2), bad, *events(4, 5)])
    create_stream(db, broker, options="on_error 'stop'")
    wait_until(lambda: status(db, "state") == "stopped", "the stream to stop")
    assert "offset 2 of partition 0" in status(db, "last_error")
    assert db.column("SELECT id FROM ev ORDER BY id") == [1, 2]
    assert db.rows(REJECTED) == []

    db.execute("ALTER FOREIGN TABLE ev OPTIONS (SET on_error 'reject')")
    db.execute("SELECT olap.resume_stream('ev')")
    assert count_once(db) == 4
    assert (status(db, "rejected"), status(db, "last_error")) == (1, None)


def test_a_databases_settings_change_no_message(db, broker):
    for setting in ("array_nulls = off", "exit_on_error = on"):
        db.execute(f"ALTER DATABASE {db.info.dbname} SET {setting}")
    broker.create_topic("ev")
    broker.produce("ev", [{"id": "ten"}, {"id": 1, "tags": [None, "NULL"]}])
    create_stream(db, broker, "id int, tags text[]")
    catch_up(db)
    assert db.rows("TABLE ev") == [(1, [None, "NULL"])]


def test_a_database_in_another_encoding(cluster, broker):
    with cluster.connect() as admin:
        admin.execute("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
        with cluster.connect("latin") as db:
            db.execute("CREATE EXTENSION olap_fdw")
            broker.create_topic("ev")
            broker.produce("ev", ['{"größe": "é"}', '{"größe": "€"}', '{"größe": €}'])
            create_stream(db, broker, "größe text")
            catch_up(db)
            assert db.column("TABLE ev") == ["é"]
            assert len(db.rows(REJECTED)) == 2
        admin.execute("DROP DATABASE latin")
