"""Queries stop when told to, spill within their limits, and stream in flat memory."""

import re
import threading
import time
from pathlib import Path

import psycopg
import pytest

from harness import wait_until
from harness.installation import has_icu

ROWS = 1_500_000
STOP_WITHIN_SECONDS = 0.1
# A busy machine can delay any one attempt, but cannot make a slow stop look quick.
ATTEMPTS = 10

ANY_OF_MANY_PATTERNS = " OR ".join(f"label LIKE '%{n}_x%{n}%'" for n in range(150))
SLOW_COLLATION = "en-x-icu" if has_icu() else "C.utf8"
LONG_QUERIES = {
    "scan": f"SELECT id FROM events WHERE {ANY_OF_MANY_PATTERNS}",
    "grouping": """SELECT count(DISTINCT label), count(DISTINCT id) FROM events
                   GROUP BY CUBE (id / 2, id / 3, id / 5, id / 7) HAVING count(*) < 0""",
    "sort": f'SELECT id FROM events ORDER BY label COLLATE "{SLOW_COLLATION}" OFFSET {ROWS}',
}
SPILLING_QUERIES = {
    "grouping": "SELECT count(*) FROM (SELECT label, max(id) FROM events GROUP BY 1) groups",
    "sort": f'SELECT id, label FROM events ORDER BY label COLLATE "C", id OFFSET {ROWS - 1}',
}


@pytest.fixture(scope="module")
def events_database(shared_cluster):
    with shared_cluster.create_database("query_resources") as db:
        db.execute("CREATE FOREIGN TABLE events (id bigint, label text) SERVER olap")
        db.execute(f"INSERT INTO events SELECT i, md5(i::text) FROM generate_series(1, {ROWS}) i")
        db.execute("SELECT olap.seal('events')")
    yield "query_resources"
    with shared_cluster.connect() as admin:
        admin.execute("DROP DATABASE query_resources WITH (FORCE)")


@pytest.fixture
def events(cluster, events_database):
    with cluster.connect(events_database) as db:
        db.set("olap.max_threads", 2)  # keeps the long queries long on any machine
        yield db


def seconds_until_cancelled(db, query):
    start = time.monotonic()
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute(query)
    return time.monotonic() - start


def overrun_of_timeout(db, query, after):
    db.set("statement_timeout", round(after * 1000))
    return seconds_until_cancelled(db, query) - after


def overrun_of_cancel(db, query, after):
    timer = threading.Timer(after, db.cancel)
    timer.start()
    elapsed = seconds_until_cancelled(db, query)
    timer.join()
    return elapsed - after


@pytest.mark.parametrize("overrun", [overrun_of_timeout, overrun_of_cancel])
@pytest.mark.parametrize("kind", LONG_QUERIES)
def test_a_long_query_stops_promptly(events, kind, overrun):
    query = LONG_QUERIES[kind]
    assert "Not Pushed Down" not in events.olap_nodes(query)[0]
    for after in (0.05, 0.25):
        assert any(overrun(events, query, after) < STOP_WITHIN_SECONDS for _ in range(ATTEMPTS))
    events.set("statement_timeout", 0)
    assert events.value("SELECT count(*) FROM events") == ROWS


def spill_files(cluster, pid):
    """Those that have a name, and those that the backend holds open without one."""
    held = [link.readlink() for link in Path(f"/proc/{pid}/fd").iterdir()]
    named = list(cluster.data_directory.glob("base/pgsql_tmp/*spill*/*"))
    return [path for path in held if "spill" in str(path)] + named


@pytest.mark.parametrize("kind", SPILLING_QUERIES)
def test_spilling_keeps_the_answer_and_leaves_no_file(cluster, events, kind):
    query = SPILLING_QUERIES[kind]
    in_memory = events.rows(query)
    events.set("olap.query_memory", "16MB")
    assert events.rows(query) == in_memory
    assert events.olap_nodes(query, analyze=True)[0]["Spilled"] > 0
    assert spill_files(cluster, events.info.backend_pid) == []
    mappings = Path(f"/proc/{events.info.backend_pid}/maps")
    wait_until(lambda: "olap_spill" not in mappings.read_text(), "the files' pages to be freed")


@pytest.mark.parametrize("kind", SPILLING_QUERIES)
def test_spilling_respects_temp_file_limit(cluster, events, kind):
    events.set("olap.query_memory", "16MB")
    events.set("temp_file_limit", "1MB")
    with pytest.raises(psycopg.errors.ConfigurationLimitExceeded, match="temp_file_limit"):
        events.execute(SPILLING_QUERIES[kind])
    assert spill_files(cluster, events.info.backend_pid) == []


def test_many_groupings_in_little_memory_use_one_thread(events):
    query = """SELECT count(DISTINCT label), count(DISTINCT id) FROM events
               WHERE id <= 100000 GROUP BY ROLLUP (id % 2, id % 3)"""
    in_memory = sorted(events.rows(query))
    events.set("olap.query_memory", "16MB")
    assert sorted(events.rows(query)) == in_memory
    assert events.olap_nodes(query, analyze=True)[0]["Threads"] == 1


def test_a_terminated_backend_leaves_no_spill_file(cluster, events):
    pid = events.info.backend_pid
    events.set("olap.query_memory", "16MB")
    events.execute("BEGIN; DECLARE sorted CURSOR FOR SELECT * FROM events ORDER BY label")
    events.execute("FETCH sorted")
    assert spill_files(cluster, pid) != []
    with cluster.connect() as admin:
        admin.execute("SELECT pg_terminate_backend(%s)", (pid,))
    wait_until(lambda: not Path(f"/proc/{pid}").exists(), "the backend to exit")
    assert list(cluster.data_directory.glob("base/pgsql_tmp/*spill*/*")) == []
    events.close()


def private_megabytes(db):
    status = Path(f"/proc/{db.info.backend_pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024


def test_streaming_every_row_keeps_memory_flat(events):
    events.execute("BEGIN; DECLARE everything NO SCROLL CURSOR FOR SELECT * FROM events")
    before = private_megabytes(events)
    samples = []
    while events.execute(f"MOVE {ROWS // 10} IN everything").rowcount > 0:
        samples.append(private_megabytes(events))
    assert len(samples) == 10
    # The rows themselves take 60 MB.
    assert max(samples) - before < 24


def test_rescans_keep_memory_flat(db):
    db.execute("CREATE FOREIGN TABLE numbers (n int) SERVER olap")
    db.execute("INSERT INTO numbers SELECT generate_series(1, 100)")
    lookups = "SELECT (SELECT count(*) FROM numbers WHERE n = g % 100)"
    db.execute(f"BEGIN; DECLARE lookups CURSOR FOR {lookups} FROM generate_series(1, 21000) g")
    db.execute("MOVE 1000 IN lookups")
    before = private_megabytes(db)
    assert db.execute("MOVE 20000 IN lookups").rowcount == 20000
    assert private_megabytes(db) - before < 1
