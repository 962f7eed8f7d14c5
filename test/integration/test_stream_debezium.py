"""Change events keep a table equal to their source."""

import base64
import datetime
import random
from decimal import Decimal
from typing import Any

import pytest

from harness import wait_until
from kafka.streams import catch_up, create_stream, status, wait_for_stop

KEYED = "format 'debezium', primary_key 'id'"
UNCHANGED = "__debezium_unavailable_value"
ROWS = "TABLE ev ORDER BY id"


def event(op: str, lsn: int | None, **row: object) -> dict[str, Any]:
    """Its times run backwards, as they must not matter."""
    return {
        "before": row if op == "d" else None,
        "after": row if op in "cru" else None,
        "source": {"lsn": lsn},
        "op": op,
        "ts_ms": 10**12 - (lsn or 0),
    }


def at(minute: int, op: str, lsn: int, **row: object) -> dict[str, Any]:
    """An event that the source committed at that time."""
    return event(op, lsn, **row) | {"source": {"lsn": lsn, "ts_ms": 10**12 + minute * 60_000}}


def test_a_random_history_with_repeats_gives_the_sources_rows(db, broker):
    rng = random.Random(1)
    source: dict[int, tuple[int, int, str]] = {}
    history: list[tuple[int, dict[str, Any]]] = []
    for lsn in range(1, 1500):
        key, roll = rng.randrange(40), rng.random()
        if roll < 0.004:
            source.clear()
            history.append((key, event("t", lsn)))
        elif key in source and roll < 0.3:
            del source[key]
            history.append((key, event("d", lsn, id=key, n=None, body=None)))
        elif key in source and roll < 0.6:
            source[key] = (key, lsn, source[key][2])
            history.append((key, event("u", lsn, id=key, n=lsn, body=UNCHANGED)))
        else:
            op = "u" if key in source else "c"
            source[key] = (key, lsn, f"body {lsn}")
            history.append((key, event(op, lsn, id=key, n=lsn, body=f"body {lsn}")))
    broker.create_topic("ev", 3)
    create_stream(db, broker, "id int, n int NOT NULL CHECK (n > 0), body text NOT NULL", KEYED)
    for part in (history[:700], history[500:], history[1300:1450]):
        for partition in range(3):
            broker.produce("ev", [e for key, e in part if key % 3 == partition], partition)
        catch_up(db)
        db.execute("SELECT olap.seal('ev')")
    assert db.rows(ROWS) == sorted(source.values())


@pytest.mark.parametrize("same_batch", [False, True])
@pytest.mark.parametrize(("old", "new"), ["uu", "ud", "dc", "tc", "tr", "ut"])
def test_a_log_that_starts_afresh_stops_the_stream(db, broker, old, new, same_batch):
    broker.create_topic("ev")
    broker.produce("ev", [at(1, "c", 900, id=1, v=1), at(2, old, 910, id=1, v=2)])
    if not same_batch:
        create_stream(db, broker, options=KEYED)
        catch_up(db)
        db.execute("ALTER FOREIGN TABLE ev ALTER v TYPE bigint")
    unopposed = [] if old == "t" else [at(9, "c", 10, id=2, v=1)]
    broker.produce("ev", [*unopposed, at(9, new, 20, id=1, v=3)])
    if same_batch:
        create_stream(db, broker, options=KEYED)
    assert "started afresh; TRUNCATE" in wait_for_stop(db)
    assert status(db, "next_offset") == 2 + len(unopposed)

    db.execute("TRUNCATE ev")
    db.execute("SELECT olap.resume_stream('ev')")
    broker.produce("ev", [at(10, "r", 30, id=1, v=4), at(11, "u", 40, id=1, v=5)])
    catch_up(db)
    assert db.rows(ROWS) == [(1, 5)]


def test_a_long_transaction_and_its_repeats_are_not_a_new_log(db, broker):
    history = [
        at(1, "c", 10, id=1, v=1),
        at(2, "c", 50, id=2, v=1),
        at(9, "u", 20, id=1, v=2),
        at(9, "u", 30, id=1, v=3),
        at(9, "c", 35, id=3, v=1),
        at(9, "d", 40, id=3),
    ]
    broker.create_topic("ev")
    create_stream(db, broker, options=KEYED)
    for events in (history + history[2:3], history, [at(10, "u", 60, id=2, v=1), *history]):
        broker.produce("ev", events)
        catch_up(db)
        assert db.rows(ROWS) == [(1, 3), (2, 1)]


def test_snapshot_rows_yield_to_changes_and_truncates(db, broker):
    broker.create_topic("ev", 2)
    create_stream(db, broker, options=KEYED)
    broker.produce("ev", [event("r", 50, id=1, v=1), event("u", 40, id=1, v=2)], 0)
    catch_up(db)
    assert db.rows(ROWS) == [(1, 2)]
    broker.produce("ev", [event("t", 60)], 0)
    catch_up(db)
    broker.produce("ev", [event("r", 50, id=2, v=1), event("c", 70, id=3, v=1)], 1)
    catch_up(db)
    assert db.rows(ROWS) == [(3, 1)]


def test_events_without_positions_and_tombstones_apply_in_order(db, broker):
    broker.create_topic("ev")
    broker.produce("ev", [event("c", None, id=1, v=1), event("t", None)])
    broker.produce("ev", [event("c", None, id=number, v=1) for number in (2, 3, 4)])
    broker.produce("ev", [event("d", None, id=2), None], key={"id": 2})
    broker.produce("ev", [None], key={"id": 3})
    broker.produce("ev", [None] * 5000 + [event("u", None, id=4, v=2)])
    create_stream(db, broker, options=KEYED)
    catch_up(db)
    assert db.rows(ROWS) == [(4, 2)]
    assert (status(db, "skipped"), status(db, "lag")) == (5001, 0)


def test_an_unchanged_value_without_a_row_stops_the_stream(db, broker):
    broker.create_topic("ev")
    broker.produce("ev", [event("c", 1, id=1, body=UNCHANGED), event("t", 2)])
    create_stream(db, broker, "id int, body text", KEYED)
    wait_until(lambda: status(db, "state") == "stopped")
    assert "REPLICA IDENTITY FULL" in status(db, "last_error")
    db.execute("INSERT INTO ev VALUES (1, 'by hand')")
    broker.produce("ev", [event("c", 3, id=2, body="x")])
    db.execute("SELECT olap.resume_stream('ev')")
    catch_up(db)
    assert db.rows(ROWS) == [(2, "x")]


def test_encodings_with_and_without_the_schema(db, broker):
    times = "io.debezium.time."
    cents = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
    fields: list[tuple[str, dict[str, object], object, object]] = [
        ("date", {"type": "int32", "name": times + "Date"}, -1, datetime.date(1969, 12, 31)),
        (
            "timestamp OPTIONS (time_unit 'us')",
            {"type": "int64", "name": times + "MicroTimestamp"},
            1529507596945104,
            datetime.datetime(2018, 6, 20, 15, 13, 16, 945104),
        ),
        (
            "timestamp[] OPTIONS (time_unit 'ms')",
            {"type": "array", "items": {"type": "int64", "name": times + "Timestamp"}},
            [1000, None],
            [datetime.datetime(1970, 1, 1, 0, 0, 1), None],
        ),
        (
            "time OPTIONS (time_unit 'us')",
            {"type": "int64", "name": times + "MicroTime"},
            120000,
            datetime.time(0, 0, 0, 120000),
        ),
        (
            "interval",
            {"type": "int64", "name": times + "MicroDuration"},
            -1500000,
            datetime.timedelta(seconds=-1.5),
        ),
        (
            "numeric(30,2) OPTIONS (decimal_format 'base64')",
            {"type": "bytes", **cents},
            base64.b64encode((-(10**25) - 1).to_bytes(11, "big", signed=True)).decode(),
            Decimal("-100000000000000000000000.01"),
        ),
        (
            "numeric",
            {"type": "struct", "name": "io.debezium.data.VariableScaleDecimal"},
            {"scale": 3, "value": "MDk="},
            Decimal("12.345"),
        ),
        ("bytea", {"type": "bytes"}, "AP8=", b"\0\xff"),
        ("jsonb", {"type": "string", "name": "io.debezium.data.Json"}, '{"a": 1}', {"a": 1}),
    ]
    row = {f"c{i}": field[2] for i, field in enumerate(fields)}
    described = [{"field": f"c{i}", **field[1]} for i, field in enumerate(fields)]
    schema = {
        "type": "struct",
        "fields": [{"type": "struct", "field": "after", "fields": described}],
    }
    broker.create_topic("ev")
    broker.produce(
        "ev",
        [event("c", 1, id=1, **row), {"schema": schema, "payload": event("c", 2, id=2, **row)}],
    )
    columns = ", ".join(f"c{i} {field[0]}" for i, field in enumerate(fields))
    create_stream(db, broker, f"id int, {columns}", f"{KEYED}, time_zone 'Asia/Tokyo'")
    catch_up(db)
    assert db.rows(ROWS) == [(key, *(field[3] for field in fields)) for key in (1, 2)]
