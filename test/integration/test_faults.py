"""A damaged store, a lost cache and scarce resources give the right answer or a clean error."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import psutil
import psycopg
import pytest

from harness.installation import as_server_user, run_as_server_user

ROWS = 400_000
QUERIES = [
    "SELECT count(*), sum(k), max(pad) FROM t",
    "SELECT count(*) FROM (SELECT pad, count(*) FROM t GROUP BY 1) AS groups",
    "SELECT k FROM t ORDER BY pad LIMIT 3 OFFSET 300000",
    "SELECT count(*) FROM t WHERE pad LIKE '%c0ff%' OR g = 7",
]


@pytest.fixture
def server(new_cluster):
    """A server with the table `t`, and the heap table's answer to each query."""
    cluster = new_cluster({"olap.max_workers": 0, "olap.max_threads": 2, "jit": "off"})
    db = cluster.create_database("app")
    db.execute(f"""
        CREATE TABLE heap AS SELECT k, k % 1000 AS g, md5(k::text) AS pad
            FROM generate_series(1, {ROWS}) AS k;
        CREATE FOREIGN TABLE t (k int, g int OPTIONS (index 'inverted'), pad text) SERVER olap
            OPTIONS (segment_rows '{ROWS // 10}');
        INSERT INTO t SELECT * FROM heap ORDER BY k;
        CHECKPOINT""")
    return cluster, {query: db.rows(query.replace(" t", " heap")) for query in QUERIES}


def outcomes(db, answers):
    """The SQLSTATE of each query that fails. The others must be right."""
    states = []
    for query, answer in answers.items():
        try:
            assert db.rows(query) == answer
        except psycopg.Error as error:
            assert not db.closed
            states.append(error.sqlstate)
    return states


@contextmanager
def limited(db, resource, value):
    """Lowers a limit of the connection's backend, as `prlimit` names it."""
    command = ["prlimit", f"--pid={db.info.backend_pid}"]
    show = [*command, f"--{resource}", "--output=SOFT", "--noheadings", "--raw"]
    before = subprocess.check_output(as_server_user(*show), text=True).strip()
    run_as_server_user(*command, f"--{resource}={value}:")
    yield
    run_as_server_user(*command, f"--{resource}={before}:")


def cache_files(cluster):
    return [path for path in cluster.data_directory.glob("base/pgsql_tmp/**/*") if path.is_file()]


def test_a_cache_that_is_deleted_or_a_tenth_of_the_data(server):
    cluster, answers = server
    db = cluster.connect("app")
    whole = db.value("SELECT olap.warm('t')")
    shutil.rmtree(cluster.data_directory / "base/pgsql_tmp")
    assert outcomes(db, answers) == outcomes(cluster.connect("app"), answers) == []
    assert cache_files(cluster)

    megabytes = max(whole // 10 // 2**20, 1)
    cluster.restart({"olap.cache_size": f"{megabytes}MB"})
    for _ in range(2):
        assert outcomes(cluster.connect("app"), answers) == []
    assert sum(path.stat().st_size for path in cache_files(cluster)) <= megabytes * 2**20


def test_a_disk_with_no_room_for_the_cache_or_for_spilling(server):
    cluster, answers = server
    db = cluster.connect("app")
    with limited(db, "fsize", 50_000):
        assert outcomes(db, answers) == []
        db.set("olap.query_memory", "1MB")
        assert set(outcomes(db, answers)) == {"58030"}
    assert outcomes(db, answers) == []
    assert not any(path.stat().st_size == 50_000 for path in cache_files(cluster))


def test_threads_that_cannot_be_created(server):
    cluster, answers = server
    db = cluster.connect("app")
    with limited(db, "nproc", 0):
        assert outcomes(db, answers) == []
        assert db.olap_nodes(QUERIES[1], analyze=True)[0]["Threads"] == 1
        db.execute("INSERT INTO t TABLE heap; SELECT olap.compact('t')")
    assert db.value("SELECT count(*) FROM t") == 2 * ROWS


def test_allocations_that_fail(server):
    cluster, answers = server
    answers["WITH added AS (INSERT INTO t TABLE heap RETURNING 1) SELECT count(*) FROM added"] = [
        (ROWS,)
    ]
    failures = []
    for spare_mb in (0, 1, 2, 4, 9, 12, 18, 24, 32, 48, 96, 160):
        with cluster.connect("app", autocommit=True) as db:
            db.execute("SELECT count(*) FROM t WHERE k < 0")
            limit = psutil.Process(db.info.backend_pid).memory_info().vms + spare_mb * 2**20
            for query, answer in answers.items():
                with db.transaction(force_rollback=True), limited(db, "as", limit):
                    failures += outcomes(db, {query: answer})
            assert db.rows(QUERIES[0]) == answers[QUERIES[0]]
    assert set(failures) == {"53200"}


def flip_a_bit(db, segment, chunk):
    chunks = db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_chunks$'")
    flip = f"UPDATE {chunks} SET data = set_bit(data, 99, 1 - get_bit(data, 99))"
    db.execute(f"{flip} WHERE segment_id = %s AND number = %s", [segment, chunk])


def test_a_damaged_column_is_named_found_and_discarded(server):
    cluster, _ = server
    db = cluster.connect("app")
    assert db.rows("SELECT * FROM olap.verify('t')") == []
    segment = db.value("SELECT min(segment_id) FROM olap.segments")
    last = db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_chunks$'")
    flip_a_bit(
        db, segment, db.value(f"SELECT max(number) FROM {last} WHERE segment_id = {segment}")
    )

    message = f'column "pad" of segment {segment} of table "t" is damaged'
    with pytest.raises(psycopg.errors.DataCorrupted, match=message):
        db.execute(QUERIES[0])
    assert db.rows("SELECT segment_id, column_name FROM olap.verify('t')") == [(segment, "pad")]
    assert db.value("SELECT count(k) FROM t") == ROWS
    assert db.value("SELECT olap.discard_segment('t', %s)", [segment]) == ROWS // 10
    assert db.rows("SELECT * FROM olap.verify('t')") == []
    assert db.rows("SELECT min(k), count(pad) FROM t") == [(ROWS // 10 + 1, ROWS * 9 // 10)]


def test_a_damaged_index_is_found_and_built_again(server):
    cluster, answers = server
    db = cluster.connect("app")
    db.execute("ALTER FOREIGN TABLE t ALTER pad OPTIONS (index 'trigram'); SELECT olap.seal('t')")
    assert db.rows("SELECT * FROM olap.verify('t')") == []
    segment = db.value("SELECT min(segment_id) FROM olap.segments")
    last = db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_chunks$'")
    flip_a_bit(
        db, segment, db.value(f"SELECT max(number) FROM {last} WHERE segment_id = {segment}")
    )
    assert outcomes(db, answers) == ["XX001"]
    assert db.column("SELECT column_name FROM olap.verify('t')") == ["pad"]
    db.execute("ALTER FOREIGN TABLE t ALTER pad OPTIONS (DROP index); SELECT olap.seal('t')")
    assert outcomes(db, answers) == db.rows("SELECT * FROM olap.verify('t')") == []


def damage_largest_cache_file(cluster):
    largest = max(cache_files(cluster), key=os.path.getsize)
    with largest.open("r+b") as file:
        file.seek(largest.stat().st_size // 2)
        file.write(b"!")


def test_a_damaged_cache_file_is_found(server):
    cluster, _ = server
    db = cluster.connect("app")
    db.execute("SELECT olap.warm('t')")
    damage_largest_cache_file(cluster)
    assert "a file of the cache differs" in db.value("SELECT fault FROM olap.verify('t')")


@pytest.mark.parametrize(
    "rewrite", ["OPTIONS (sort_by 'g'); SELECT olap.seal('t')", "ALTER g TYPE int USING g + 0"]
)
def test_a_rewrite_does_not_store_the_damage_of_a_cache_file(server, rewrite):
    cluster, answers = server
    db = cluster.connect("app")
    db.execute("SELECT olap.warm('t')")
    damage_largest_cache_file(cluster)
    db.execute(f"ALTER FOREIGN TABLE t {rewrite}")
    assert db.rows("(TABLE t EXCEPT TABLE heap) UNION ALL (TABLE heap EXCEPT TABLE t)") == []
    assert outcomes(db, answers) == []


def test_a_damaged_summary_prunes_nothing(server):
    cluster, _ = server
    db = cluster.connect("app")
    segment = db.value("SELECT min(segment_id) FROM olap.segments")
    listing = db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_segments$'")
    least_k = 56
    db.execute(
        f"UPDATE {listing} SET summary = set_byte(summary, {least_k}, 9) WHERE id = {segment}"
    )
    with pytest.raises(psycopg.errors.DataCorrupted, match=f"segment {segment} .* checksum"):
        db.execute("SELECT count(*) FROM t WHERE k < 5")
    assert db.column("SELECT segment_id FROM olap.verify('t')") == [segment]
    assert db.value("SELECT olap.discard_segment('t', %s)", [segment]) == ROWS // 10
    assert db.value("SELECT count(*) FROM t") == ROWS * 9 // 10


@pytest.mark.parametrize(
    "damage",
    [
        "summary = set_bit(summary, 64, 1 - get_bit(summary, 64)) WHERE deletes_from = {}",
        "row_count = row_count - 1 WHERE id = {}",
    ],
)
def test_damaged_deletes_and_counts_are_found_and_discarded(db, damage):
    db.execute("""
        CREATE TABLE parent (k int) PARTITION BY RANGE (k);
        CREATE FOREIGN TABLE t PARTITION OF parent DEFAULT SERVER olap
            OPTIONS (primary_key 'k', segment_rows '1000', seal_after '100 years');
        INSERT INTO t SELECT generate_series(1, 2000);
        DELETE FROM t WHERE k = 5""")
    segment = db.value("SELECT min(segment_id) FROM olap.segments")
    listing = db.value("SELECT relname FROM pg_class WHERE relname ~ '^_olap_.*_segments$'")
    db.execute(f"UPDATE {listing} SET {damage.format(segment)}")
    for query in ("SELECT count(*) FROM t", "TABLE t", "DELETE FROM t WHERE k < 9"):
        with pytest.raises(psycopg.errors.DataCorrupted, match=f'segment {segment} of table "t"'):
            db.execute(query)
    assert db.column("SELECT segment_id FROM olap.verify('parent')") == [segment]
    db.execute("SELECT olap.discard_segment('parent', %s)", [segment])
    db.execute("INSERT INTO t VALUES (7), (1007)")
    assert db.rows("SELECT count(*), min(k) FROM t") == [(1001, 7)]
