"""CSV, Avro and Protobuf, as COPY, fastavro and protoc write them, and the schema registry."""

import datetime
import io
import ssl
import subprocess
import time
import uuid
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro
import psycopg
import pytest

from harness import Connection, wait_until
from kafka.mock_broker import MockBroker
from kafka.mock_registry import MockRegistry, frame
from kafka.streams import catch_up, count_once, create_stream, events, status

REASONS = "SELECT reason FROM olap.rejected_messages ORDER BY message_offset"
EVERY_ROW = "SELECT t::text FROM {} t ORDER BY id"


@pytest.fixture
def registry() -> Iterator[MockRegistry]:
    with MockRegistry() as running:
        yield running


def create_server(db: Connection, broker: MockBroker, url: str, more: str = "") -> None:
    broker.create_topic("ev")
    db.execute(
        "CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS"
        f" (brokers '{broker.address}', \"fetch.wait.max.ms\" '20', schema_registry '{url}'{more})"
    )


def record(name: str = "Event", /, **fields: object) -> dict[str, Any]:
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": field, "type": kind} for field, kind in fields.items()],
    }


def logical(kind: str, name: str, **more: object) -> dict[str, object]:
    return {"type": kind, "logicalType": name, **more}


def avro(schema: dict[str, Any], **values: object) -> bytes:
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, values)
    return out.getvalue()


def protobuf(folder: Path, schema: str, text: str) -> bytes:
    """The message `Event` that the text spells, without its indexes."""
    (folder / "event.proto").write_text(schema)
    command = ["protoc", "--encode=Event", "event.proto"]
    return subprocess.check_output(command, cwd=folder, input=text.encode())


def id_messages(registry: MockRegistry, *ids: int) -> list[bytes]:
    """Under a new schema."""
    start = registry.register(record(id="int"))
    return [start + avro(record(id="int"), id=number) for number in ids]


def test_csv_from_copy_gives_the_same_rows(db, broker):
    columns = "id int, t text, b bool, f float8, n numeric, ts timestamptz, a text[], j jsonb"
    db.execute(f"CREATE TABLE heap ({columns})")
    db.execute(
        """INSERT INTO heap VALUES
           (1, '', true, 'NaN', 1.10, '2024-03-01 10:00:00.5+02', '{}', '1'),
           (2, E'a;"b"\\r\\n é', false, 1e-300, -1e30, 'infinity', '{"x;y",NULL}', '{"k": "v"}'),
           (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL)"""
    )
    with db.cursor().copy("COPY heap TO STDOUT (FORMAT csv, HEADER, DELIMITER ';')") as copy:
        lines = [bytes(line) for line in copy]
    broker.create_topic("ev")
    broker.produce("ev", [*lines, "4,wrong,delimiter"])
    create_stream(db, broker, columns, "format 'CSV', csv_delimiter ';'")
    catch_up(db)
    assert db.column(EVERY_ROW.format("ev")) == db.column(EVERY_ROW.format("heap"))
    assert status(db, "skipped") == 1
    assert "csv_delimiter" in db.value(REASONS)


def test_csv_fields_by_name(db, broker):
    broker.create_topic("ev")
    broker.produce("ev", ["NA\tx\t1", "5\ty"], key="k")
    create_stream(
        db,
        broker,
        "id int DEFAULT 9, k text OPTIONS (source '_key'), n int OPTIONS (source 'amount')",
        "format 'csv', csv_delimiter 'tab', csv_null 'NA', csv_columns 'Amount, unused, id'",
    )
    catch_up(db)
    assert db.rows("TABLE ev ORDER BY id") == [(1, "k", None), (9, "k", 5)]
    assert status(db, "missing_fields") == 1


def test_avro_values_equal_those_that_were_written(db, broker, registry):
    utc = datetime.timezone.utc
    cases: dict[str, tuple[object, object]] = {
        "bool": ("boolean", True),
        "int8": ("long", -(2**63)),
        "float4": ("float", 0.25),
        "float8": ("double", 5e-324),
        "text": (["null", "string"], 'é"\\\n'),
        "bytea": ("bytes", b"\0\xff"),
        "numeric": (logical("bytes", "decimal", precision=38, scale=9), Decimal("-1e27")),
        "uuid": (logical("string", "uuid"), uuid.UUID(int=7)),
        "date": (logical("int", "date"), datetime.date(1900, 2, 28)),
        "time": (logical("long", "time-micros"), datetime.time(23, 59, 1, 5)),
        "timestamp": (logical("long", "local-timestamp-micros"), datetime.datetime(1969, 1, 2, 3)),
        "timestamptz": (
            logical("long", "timestamp-millis"),
            datetime.datetime(2024, 7, 1, 0, 0, 0, 1000, utc),
        ),
        "int[]": ({"type": "array", "items": ["int", "null"]}, [1, None]),
        "jsonb": ({"type": "map", "values": record("Inner", x="double")}, {"k": {"x": 1.5}}),
    }
    schema = record(**{f"c{i}": kind for i, (kind, _) in enumerate(cases.values())})
    values = {f"c{i}": value for i, (_, value) in enumerate(cases.values())}
    create_server(db, broker, registry.url)
    broker.produce("ev", [registry.register(schema) + avro(schema, **values)])
    columns = ", ".join(f"c{i} {name}" for i, name in enumerate(cases))
    create_stream(db, broker, columns, "format 'avro', time_zone 'Asia/Tokyo'")
    catch_up(db)
    assert db.column(REASONS) == []
    assert db.rows("TABLE ev") == [tuple(values.values())]


def test_avro_schemas_evolve_and_refer_to_others(db, broker, registry):
    user = record("shop.User", age="int")
    first = record(id="int", gone="string")
    registry.register(user, "shared/user")
    second = registry.register(
        record(user="shop.User", id="long"), "b", {"shop.User": "shared/user"}
    )
    key = registry.register({"type": "string"}, "ev-key") + b"\x02k"
    create_server(db, broker, f"{registry.url}/")
    messages = [
        registry.register(first) + avro(first, id=1, gone="x"),
        second + avro(record(user=user, id="long"), user={"age": 30}, id=2),
        second + avro(record(user=user, id="long"), user={"age": 30}, id=2**31),
        frame(99) + b"\x02",
        b'{"id": 5}',
    ]
    broker.produce("ev", messages, key=key)
    create_stream(
        db,
        broker,
        "id int, age int OPTIONS (source 'user.age') DEFAULT -1, k text OPTIONS (source '_key'),"
        " o bigint OPTIONS (source '_offset')",
        "format 'avro'",
    )
    catch_up(db)
    assert db.rows("TABLE ev ORDER BY id") == [(1, -1, "k", 0), (2, 30, "k", 1)]
    assert status(db, "missing_fields") == 1
    too_large, unknown, unframed = db.column(REASONS)
    assert "out of range" in too_large
    assert unknown == "schema 99 cannot be used: the registry does not have it"
    assert "zero byte" in unframed


def test_protobuf_schemas_evolve_and_refer_to_others(db, broker, registry, tmp_path):
    user = 'syntax = "proto3"; package shop; message User { uint64 visits = 1; }'
    first = 'syntax = "proto3"; message Event { int32 id = 1; }'
    second = """syntax = "proto3"; import "user.proto"; import "google/protobuf/timestamp.proto";
        message Other {}
        message Event { int32 id = 1; shop.User user = 2; google.protobuf.Timestamp at = 3;
                        repeated sint32 steps = 4; map<string, Kind> kinds = 5; }
        enum Kind { NONE = 0; CLICK = 1; }"""
    text = f"""id: 2 user {{ visits: {2**64 - 1} }} at {{ seconds: 86400 nanos: 5000 }}
               steps: [-1, 2] kinds {{ key: "a" value: CLICK }}"""
    (tmp_path / "user.proto").write_text(user)
    registry.register(user, "user")
    evolved = registry.register(second, "b", {"user.proto": "user"}) + b"\x02\x02"
    create_server(db, broker, registry.url)
    messages = [
        registry.register(first) + b"\0" + protobuf(tmp_path, first, "id: 1"),
        evolved + protobuf(tmp_path, second, text),
        evolved,
    ]
    broker.produce("ev", messages)
    columns = "id int, visits numeric OPTIONS (source 'user.visits'), at timestamptz"
    create_stream(db, broker, f"{columns}, steps int[], kinds jsonb", "format 'protobuf'")
    catch_up(db)
    at = datetime.datetime(1970, 1, 2, 0, 0, 0, 5, datetime.timezone.utc)
    assert db.rows("TABLE ev ORDER BY id") == [
        (0, None, None, [], {}),
        (1, None, None, None, None),
        (2, 2**64 - 1, at, [-1, 2], {"a": "CLICK"}),
    ]


@pytest.mark.parametrize("outage", ["hangs", 503, 404])
def test_a_registry_outage_waits_and_holds_up_no_other_stream(db, broker, registry, outage):
    create_server(db, broker, registry.url)
    (known,) = id_messages(registry, 1)
    broker.produce("ev", [known])
    broker.create_topic("other")
    broker.create_topic("old")
    create_stream(db, broker, "id int", "format 'avro'")
    create_stream(db, broker, "id int", "format 'avro'", name="old")
    create_stream(db, broker, name="other")
    assert count_once(db) == 1

    if outage == "hangs":
        registry.answering.clear()
    else:
        registry.failing_status = outage
    broker.produce("ev", id_messages(registry, 2, 3))
    wait_until(lambda: "waiting for schema 2" in (status(db, "last_error") or ""))
    broker.produce("other", events(1, 5))
    broker.produce("old", [known])
    assert (count_once(db, "other"), count_once(db, "old")) == (5, 1)
    assert (status(db, "state"), status(db, "next_offset")) == ("retrying", 1)

    registry.failing_status = None
    registry.answering.set()
    assert count_once(db) == 3
    assert db.column(REASONS) == []
    assert registry.requests.count("/schemas/ids/1") == 1


def test_a_slow_registry_is_no_error(cluster, db, broker, registry):
    create_server(db, broker, registry.url)
    create_stream(db, broker, "id int", "format 'avro'")
    catch_up(db)
    logged = len(cluster.log())
    registry.answering.clear()
    broker.produce("ev", id_messages(registry, 1))
    wait_until(lambda: registry.requests)
    time.sleep(0.3)
    registry.answering.set()
    assert count_once(db) == 1
    assert "waiting for schema" not in cluster.log()[logged:]


def test_another_node_of_the_registry_stands_in(db, broker, registry):
    with MockRegistry() as failing:
        failing.failing_status = 500
        create_server(db, broker, f"{failing.url}, {registry.url}")
        broker.produce("ev", id_messages(registry, 1))
        create_stream(db, broker, "id int", "format 'avro'")
        assert count_once(db) == 1


def test_registry_credentials_come_from_the_mapping_and_show_nowhere(cluster, db, broker, registry):
    registry.credentials = "reader:right:sécret"
    create_server(db, broker, registry.url)
    db.execute(
        "CREATE USER MAPPING FOR CURRENT_USER SERVER kafka"
        " OPTIONS (registry_username 'reader', registry_password 'wrong:sécret')"
    )
    broker.produce("ev", id_messages(registry, 1))
    create_stream(db, broker, "id int", "format 'avro'")
    wait_until(lambda: "check registry_username" in (status(db, "last_error") or ""))
    assert "cret" not in db.value("SELECT s::text FROM olap.streams s")
    db.execute(
        "ALTER USER MAPPING FOR CURRENT_USER SERVER kafka"
        " OPTIONS (SET registry_password 'right:sécret')"
    )
    assert count_once(db) == 1
    with pytest.raises(psycopg.Error, match="must hold no credentials"):
        db.execute("ALTER SERVER kafka OPTIONS (SET schema_registry 'http://u:sécret@127.0.0.1')")
    assert "sécret" not in cluster.log()


def test_a_registry_over_tls_needs_a_trusted_certificate(db, broker, cluster, tmp_path):
    certificate, key = cluster.data_directory / "registry.crt", tmp_path / "registry.key"
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=registry"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key),
        ],
        check=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with MockRegistry(tls) as registry:
        create_server(db, broker, registry.url, ", security_protocol 'plaintext'")
        broker.produce("ev", id_messages(registry, 1))
        create_stream(db, broker, "id int", "format 'avro'")
        wait_until(lambda: "certificate" in (status(db, "last_error") or ""))
        db.execute(f"ALTER SERVER kafka OPTIONS (ADD ssl_ca_location '{certificate}')")
        assert count_once(db) == 1


def test_a_message_is_retried_once_its_schema_exists(db, broker, registry):
    create_server(db, broker, registry.url)
    broker.produce("ev", [frame(1) + avro(record(id="int"), id=7)])
    create_stream(db, broker, "id int", "format 'avro'")
    assert count_once(db) == 0
    db.execute("SELECT olap.retry_rejected('ev')")
    assert len(db.column(REASONS)) == 1
    registry.register(record(id="int"))
    db.execute("SELECT olap.retry_rejected('ev')")
    assert (db.column("TABLE ev"), db.column(REASONS)) == ([7], [])


def test_options_that_do_not_suit_the_format_are_refused(db, broker):
    keyed = "format 'debezium', primary_key 'id'"
    for columns, options, message in [
        ("id int", "format 'avro'", 'needs option "schema_registry"'),
        ("id int", "csv_delimiter ';'", 'needs format "csv"'),
        ("id int", "format 'csv', csv_delimiter ';;'", "one ASCII character"),
        ("id int", "format 'debezium'", 'needs option "primary_key"'),
        ("id int, v int", f"{keyed}, version_column 'v'", "their own order"),
        ("id int, n numeric OPTIONS (decimal_format 'base64')", keyed, "the source's scale"),
        ("id int OPTIONS (decimal_format 'text')", "", 'needs format "debezium"'),
    ]:
        with pytest.raises(psycopg.Error, match=message):
            create_stream(db, broker, columns, options)
    with pytest.raises(psycopg.Error, match="Give addresses"):
        db.execute("ALTER SERVER kafka OPTIONS (ADD schema_registry 'ftp://127.0.0.1')")
