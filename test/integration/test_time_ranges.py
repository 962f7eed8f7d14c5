"""Retention by the workers, and batch loads that take a time range over from a stream."""

import pytest

from harness import wait_until
from kafka.streams import catch_up, create_stream


def test_workers_remove_expired_segments(db):
    db.execute(
        "CREATE FOREIGN TABLE t (ts timestamptz, age int) SERVER olap"
        " OPTIONS (time_column 'ts', retention '10 days')"
    )
    for ages in "11, 12", "13, NULL", "9, 14", "1":
        db.execute(
            f"INSERT INTO t SELECT now() - n * interval '1 day', n FROM unnest(ARRAY[{ages}]) n"
        )
    left = "SELECT age FROM t ORDER BY age"
    wait_until(lambda: db.column(left) == [1, 9, 14, None], "the old segments to go")


def on_days(*days):
    return [f'{{"id": {day}, "ts": "2024-01-{day:02}T00:00:00Z"}}' for day in days]


# With a CHECK, rows take another path through the stream.
@pytest.mark.parametrize("check", ["", "CHECK (id > 0)"])
def test_a_batch_replaces_streamed_rows(db, connect, broker, check):
    broker.create_topic("ev")
    broker.produce("ev", on_days(1, 2, 3, 4))
    create_stream(
        db, broker, f"id int {check}, ts timestamptz", "time_column 'ts', on_error 'stop'"
    )
    catch_up(db)
    ids = "SELECT id FROM ev ORDER BY id"

    batch = connect()
    with batch.transaction():
        assert batch.value("SELECT olap.replace_range('ev', '2024-01-02', '2024-01-04')") == 2
        broker.produce("ev", on_days(3, 5))
        assert db.column(ids) == [1, 2, 3, 4]
        batch.execute("INSERT INTO ev VALUES (20, '2024-01-02')")
    catch_up(db)
    assert db.column(ids) == [1, 4, 5, 20]

    for first, end in (10, 11), (7, 8), (8, 9), (2, 3):
        db.execute(f"SELECT olap.replace_range('ev', '2024-01-{first}', '2024-01-{end}')")
    broker.produce("ev", on_days(*range(1, 12)))
    catch_up(db)
    assert db.column(ids) == [1, 1, 4, 4, 5, 5, 6, 9, 11]
    reasons = db.column("SELECT reason FROM olap.rejected_messages")
    assert reasons == ["its time is in a range that olap.replace_range has replaced"] * 6
