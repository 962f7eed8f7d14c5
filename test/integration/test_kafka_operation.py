"""Against Apache Kafka: seeking, pacing, and sharing a topic or a worker."""

import time
from datetime import datetime, timezone

import psycopg
import pytest

from harness import wait_until
from kafka.streams import catch_up, count_once, create_stream, events, status

NOON = datetime.now(timezone.utc).replace(hour=12, minute=0, second=0, microsecond=0)
READY = """SELECT coalesce(
    bool_and((caught_up AND state = 'running' AND lag_time < '10 s') IS TRUE), true)
    FROM olap.streams"""


def read_again_as(db, value):
    """From now on, rows get this `pass`."""
    db.execute(f"ALTER FOREIGN TABLE ev ALTER pass SET DEFAULT {value}")


def passes(db):
    catch_up(db)
    return db.rows("SELECT pass, min(id), max(id), count(*) FROM ev GROUP BY 1 ORDER BY 1")


@pytest.fixture
def ev(kafka, db):
    """Partition 0 has the ids 1 to 100, and 1 has 101 to 200: each half from its own day."""
    kafka.create_topic("ev", 2)
    for first in range(1, 200, 50):
        days_ago = 2 if first % 100 == 1 else 1
        at = int(NOON.timestamp() - days_ago * 86_400) * 1000
        kafka.produce("ev", events(first, first + 49), first // 100, timestamp=at)
    create_stream(db, kafka, "id int, pass int DEFAULT 1", "sort_by 'id'")
    assert passes(db) == [(1, 1, 200, 200)]


def test_going_back_replaces_just_the_rows_that_are_read_again(db, ev):
    db.execute("INSERT INTO ev VALUES (0, 0); SELECT olap.seal('ev')")
    read_again_as(db, 2)
    db.execute("SELECT olap.seek_stream('ev', 90, 1)")
    assert passes(db) == [(0, 0, 0, 1), (1, 1, 190, 190), (2, 191, 200, 10)]
    read_again_as(db, 3)
    db.execute("SELECT olap.seek_stream('ev', %s::timestamptz - interval '36 h')", [NOON])
    assert passes(db) == [(0, 0, 0, 1), (1, 1, 150, 100), (3, 51, 200, 100)]
    db.execute("UPDATE ev SET pass = -pass WHERE id % 7 = 0; DELETE FROM ev WHERE id = 5")
    db.execute("ALTER FOREIGN TABLE ev ALTER id TYPE bigint")
    read_again_as(db, 4)
    db.execute("SELECT olap.seek_stream('ev', ' Earliest')")
    assert passes(db) == [(0, 0, 0, 1), (4, 1, 200, 200)]


def test_no_row_is_missing_or_doubled_while_it_is_read_again(db, ev):
    read_again_as(db, 2)
    db.execute("ALTER FOREIGN TABLE ev OPTIONS (max_rows_per_second '100')")
    db.execute("SELECT olap.seek_stream('ev', 'earliest')")
    seen = set()

    def is_done():
        ((rows, ids, new),) = db.rows("SELECT count(*), count(DISTINCT id), sum(pass - 1) FROM ev")
        assert (rows, ids) == (200, 200)
        seen.add(new)
        return new == 200

    wait_until(is_done, "the second pass")
    assert seen - {0, 200}


def test_going_forward_skips_what_came_before_the_call(kafka, db, ev):
    db.execute("SELECT olap.pause_stream('ev')")
    kafka.produce("ev", events(201, 250))
    db.execute("SELECT olap.seek_stream('ev', 'latest')")
    kafka.produce("ev", events(251, 260))
    assert status(db, "state") == "paused"
    db.execute("SELECT olap.resume_stream('ev')")
    assert count_once(db) == 210
    with db.transaction(force_rollback=True):
        db.execute("SELECT olap.seek_stream('ev', 'earliest')")
    assert count_once(db) == 210
    db.execute("SELECT olap.seek_stream('ev', '0')")
    assert count_once(db) == 260


def test_wrong_positions_are_refused(db, ev):
    for arguments, message in {
        "101": "partition 0 has no offset 101",
        "-1": "invalid position",
        "'oldest'": "invalid position",
        "'latest', 2": "no partition 2",
        "'latest', -1": "no partition -1",
        "NULL": "must not be NULL",
    }.items():
        with pytest.raises(psycopg.Error, match=message):
            db.execute(f"SELECT olap.seek_stream('ev', {arguments})")


def test_start_from_a_time(db, ev):
    start = db.value("SELECT (%s::timestamptz - interval '36 h')::text", [NOON])
    db.execute(
        "CREATE FOREIGN TABLE late (id int) SERVER kafka"
        f" OPTIONS (topic 'ev', start_from '{start}')"
    )
    assert count_once(db, "late") == 100
    assert db.value("SELECT min(id) FROM late") == 51


def test_topic_partitions(kafka, db):
    kafka.create_topic("ev", 4)
    for partition in range(4):
        kafka.produce("ev", events(partition * 10, partition * 10 + 9), partition)
    create_stream(db, kafka, options="topic_partitions '0, 2 - 3,7'")

    def read():
        count_once(db)
        shown = db.column("SELECT partition FROM olap.streams")
        return shown, db.column("SELECT DISTINCT id / 10 FROM ev ORDER BY 1")

    assert read() == ([0, 2, 3], [0, 2, 3])
    db.execute("ALTER FOREIGN TABLE ev OPTIONS (SET topic_partitions '1')")
    db.execute("SELECT olap.seek_stream('ev', 'earliest')")
    assert read() == ([1], [0, 1, 2, 3])
    db.execute("ALTER FOREIGN TABLE ev OPTIONS (DROP topic_partitions)")
    assert read() == ([0, 1, 2, 3], [0, 1, 2, 3])
    for wrong in ("", "1,", "3-1", "-1", "1 2", "a", "99999999999"):
        with pytest.raises(psycopg.Error, match="topic_partitions"):
            db.execute(f"ALTER FOREIGN TABLE ev OPTIONS (topic_partitions '{wrong}')")


def test_max_rows_per_second_lag_and_readiness(kafka, db):
    kafka.create_topic("ev")
    kafka.produce("ev", events(1, 50_000), timestamp=int(time.time() - 3600) * 1000)
    start = time.monotonic()
    create_stream(db, kafka, options="max_rows_per_second '1000'")
    rows = wait_until(lambda: (n := db.value("SELECT count(*) FROM ev")) >= 500 and n, "rows")
    assert rows <= 1000 * (time.monotonic() - start)
    assert status(db, "next_offset + lag = 50000 AND lag_time BETWEEN '1 h' AND '2 h'")
    assert db.value(READY) is False
    db.execute("ALTER FOREIGN TABLE ev OPTIONS (DROP max_rows_per_second)")
    assert count_once(db) == 50_000
    assert db.value(READY) is True


@pytest.mark.parametrize(
    ("columns", "options"),
    [("id int CHECK (pg_sleep(0.005) IS NOT NULL)", ""), ("id int", "max_rows_per_second '10'")],
    ids=["slow", "limited"],
)
def test_a_backlog_that_moves_slowly_starves_no_other_stream(kafka, db, columns, options):
    kafka.create_topics(["ev", "other"])
    # More than the consumers' shared memory holds.
    kafka.produce("ev", (f'{{"id": {n}, "pad": "{"x" * 2000}"}}' for n in range(50_000)))
    create_stream(db, kafka, name="other")
    create_stream(db, kafka, columns, options)
    wait_until(lambda: db.value("SELECT count(*) FROM ev"), "the first rows")
    for number in range(1, 4):
        kafka.produce("other", events(number, number))
        assert count_once(db, "other") == number
    assert status(db, "next_offset") < 10_000


def test_sealed_segments_reach_segment_size(kafka, db):
    kafka.create_topic("ev")
    create_stream(db, kafka, "id int, note text", "segment_size '128kB'")
    for first in range(0, 60_000, 4000):
        notes = ({"id": n, "note": f"{'x' * 80}{n**5:x}"} for n in range(first, first + 4000))
        kafka.produce("ev", notes)
        catch_up(db)
    db.execute("SELECT olap.compact('ev')")
    sizes = db.column("SELECT stored_bytes / 131072.0 FROM olap.segments ORDER BY 1 DESC")
    assert len(sizes) > 2
    assert all(0.5 <= size <= 1.25 for size in sizes[:-1]), sizes
