"""Loads and streams generated events into a throw-away server, and queries them."""

import argparse
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from harness import Cluster, Connection, temporary_installation
from harness.scratch import run_in_foreground
from kafka.mock_broker import MockBroker

LOAD_STEPS = 10
STREAMED_ROWS = 20_000
LIVE_ROWS_PER_SECOND = 1000
SERVER_SETTINGS = {"shared_buffers": "1GB", "max_wal_size": "4GB", "work_mem": "64MB", "jit": "off"}

SCHEMA = """
CREATE SERVER kafka FOREIGN DATA WRAPPER olap_fdw OPTIONS (brokers '{brokers}');
CREATE FOREIGN TABLE events (
    ts         timestamptz,
    shop_id    int,
    user_id    bigint,
    country    text OPTIONS (index 'inverted'),
    device     text,
    latency_ms int,
    amount     numeric(10,2)
) SERVER kafka OPTIONS (topic 'events', time_column 'ts', sort_by 'shop_id, ts');
CREATE TABLE events_heap (LIKE events);
"""
GENERATOR = """
CREATE FUNCTION make_events(n int, since timestamptz, until timestamptz) RETURNS SETOF events_heap
LANGUAGE sql AS $$
    SELECT date_trunc('second', since + (until - since) * i / n),
           (random() ^ 2 * 2000)::int,
           (random() * 500000)::bigint,
           (ARRAY['US', 'IN', 'DE', 'BR', 'JP', 'FR', 'NG', 'MX'])[1 + floor(random() ^ 2 * 8)],
           (ARRAY['phone', 'desktop', 'tablet'])[1 + floor(random() ^ 2 * 3)],
           exp(2 + 5 * random())::int,
           (random() ^ 3 * 50000)::int * 0.01
    FROM generate_series(1, n) AS i
$$
"""
DASHBOARD = {
    "Revenue by country": "SELECT country, count(*), sum(amount) FROM {} GROUP BY 1 ORDER BY 1",
    "Daily phone orders": (
        "SELECT ts::date, count(*) FROM {} WHERE device = 'phone' GROUP BY 1 ORDER BY 1"
    ),
    "Best customers": "SELECT user_id, sum(amount) FROM {} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
    "Users by device": "SELECT device, count(DISTINCT user_id) FROM {} GROUP BY 1 ORDER BY 1",
    "Latency of one shop": "SELECT avg(latency_ms), max(latency_ms) FROM {} WHERE shop_id = 42",
}
INVITATION = f"""
{LIVE_ROWS_PER_SECOND:,} events a second keep arriving in `events`. Try these; \\q ends the demo.
    SELECT count(*), max(ts) FROM events \\watch 1
    EXPLAIN ANALYZE SELECT country, sum(amount) FROM events WHERE shop_id = 42 GROUP BY 1;
    TABLE olap.streams;
"""


def bulk_load(db: Connection, rows: int) -> None:
    """Generates a month of events in the heap table, and copies them to the olap table."""
    seconds = 0.0
    for step in range(LOAD_STEPS):
        done = rows * (step + 1) // LOAD_STEPS
        since, until = (f"now() - {LOAD_STEPS - n} * interval '3 days'" for n in (step, step + 1))
        count = done - rows * step // LOAD_STEPS
        db.execute(
            f"CREATE TEMP TABLE batch AS SELECT * FROM make_events({count}, {since}, {until})"
        )
        start = time.perf_counter()
        db.execute("INSERT INTO events TABLE batch")
        seconds += time.perf_counter() - start
        db.execute("INSERT INTO events_heap TABLE batch; DROP TABLE batch")
        bar = "#" * 3 * (step + 1)
        end = "\r" if sys.stdout.isatty() and step + 1 < LOAD_STEPS else "\n"
        print(f"  [{bar:<{3 * LOAD_STEPS}}] {done:>10,} rows", end=end, flush=True)
    start = time.perf_counter()
    db.execute("SELECT olap.compact('events')")
    print(
        f"  olap took {seconds + time.perf_counter() - start:.1f} s to store, sort and index them"
    )


def stream(db: Connection, broker: MockBroker) -> None:
    messages = db.column(
        f"INSERT INTO events_heap SELECT * FROM make_events({STREAMED_ROWS}, now(), now()) "
        "RETURNING to_json(events_heap)::text"
    )
    start = time.perf_counter()
    broker.produce("events", messages)
    if not db.value("SELECT olap.wait_for_stream('events', '60 seconds')"):
        raise TimeoutError(f"the stream is stuck: {db.rows('TABLE olap.streams')}")
    print(f"  all visible after {time.perf_counter() - start:.2f} s")


def second_run(db: Connection, query: str) -> tuple[float, object]:
    """The milliseconds and the answer of a query whose data is cached."""
    db.rows(query)
    start = time.perf_counter()
    answer = db.rows(query)
    return (time.perf_counter() - start) * 1000, answer


def compare(db: Connection) -> None:
    db.execute("VACUUM ANALYZE events_heap")
    print(f"\n{'':<22}{'olap':>11}{'heap':>12}")
    for title, query in DASHBOARD.items():
        olap, answer = second_run(db, query.format("events"))
        heap, expected = second_run(db, query.format("events_heap"))
        if answer != expected:
            raise AssertionError(f"{title}: olap has {answer}, the heap table {expected}")
        print(f"{title:<22}{olap:8.1f} ms{heap:9.1f} ms{heap / olap:7.0f}x   same answer")
    olap_mb, heap_mb = db.rows(
        "SELECT stored_bytes / 1e6, pg_total_relation_size('events_heap') / 1e6 FROM olap.tables"
    )[0]
    print(f"{'Stored':<22}{olap_mb:8.1f} MB{heap_mb:9.1f} MB")


@contextmanager
def live_stream(db: Connection, broker: MockBroker) -> Iterator[None]:
    stopping = threading.Event()
    query = (
        f"SELECT to_json(e)::text FROM make_events({LIVE_ROWS_PER_SECOND // 10}, now(), now()) e"
    )

    def produce() -> None:
        while not stopping.wait(0.1):
            broker.produce("events", db.column(query))

    producer = threading.Thread(target=produce)
    producer.start()
    try:
        yield
    finally:
        stopping.set()
        producer.join()


def run(rows: int) -> None:
    print("Starting a throw-away PostgreSQL and Kafka broker")
    with (
        temporary_installation() as installation,
        MockBroker(compression="lz4") as broker,
        Cluster(installation, SERVER_SETTINGS) as cluster,
        cluster.create_database("demo") as db,
    ):
        broker.create_topic("events", partitions=4)
        schema = SCHEMA.format(brokers=broker.address)
        print(schema)
        db.execute(schema + GENERATOR)
        print(f"Loading {rows:,} events into both tables")
        bulk_load(db, rows)
        print(f"Streaming {STREAMED_ROWS:,} more through Kafka, as JSON")
        stream(db, broker)
        compare(db)
        if sys.stdin.isatty() and sys.stdout.isatty():
            print(INVITATION)
            with live_stream(db, broker):
                run_in_foreground(["psql"], cluster.environment("demo"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="make demo ARGS=", description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    status = 0
    try:
        run(parser.parse_args().rows)
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    print("\nThe servers are stopped and their files removed.")
    return status


if __name__ == "__main__":
    sys.exit(main())
