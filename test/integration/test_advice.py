"""olap.workload, olap.advise, olap.estimate and olap.warm."""

import psycopg
import pytest

ROWS = """
    SELECT timestamptz '2026-01-01' + i * interval '10 s' AS ts, hashint8(i)::bigint AS id,
           abs(hashint4(i)) % 3000 AS "Shop", abs(hashint4(-i)) % 2000 AS product,
           'c' || i % 20 AS country, abs(hashint4(i + 1)) % 10000 AS latency,
           'note ' || i % 5000 AS note, i % 100 AS amount
    FROM generate_series(1, 200000) AS i"""
COLUMNS = """ts timestamptz, id bigint, "Shop" int, product int, country text, latency int,
    note text, amount int"""
WORKLOAD = {
    'SELECT sum(amount) FROM t WHERE "Shop" = 7': "sorted(Shop)",
    "SELECT max(amount) FROM t WHERE \"Shop\" = 8 AND ts > '2026-01-05'": "sorted(Shop)",
    "SELECT sum(amount) FROM t WHERE product = 7": "inverted(product)",
    "SELECT amount FROM t WHERE id = hashint8(5)": "bloom(id)",
    "SELECT sum(amount) FROM t WHERE latency > 9990": "range(latency)",
    "SELECT sum(amount) FROM t WHERE note ~ 'note 4321'": "trigram(note)",
    "SELECT ts::date, sum(amount) FROM t WHERE country = 'c3' GROUP BY 1 ORDER BY 1": "star_tree",
    "SELECT country, min(latency) FROM t GROUP BY 1 ORDER BY 1": "star_tree",
}


@pytest.fixture
def table(db):
    db.execute(f"CREATE FOREIGN TABLE t ({COLUMNS}) SERVER olap; INSERT INTO t {ROWS}")
    db.execute("SELECT olap.seal('t'); ANALYZE t; SELECT olap.reset_workload('t')")


def follow_advice(db, name="t"):
    advice = db.rows("SELECT kind, statement FROM olap.advise(%s) ORDER BY rank DESC", [name])
    for _, statement in advice:
        db.execute(statement)
    db.execute("SELECT olap.seal(%s)", [name])
    return sorted(kind for kind, _ in advice)


def test_the_workload_has_shapes_but_no_values(db, table):
    for country in ("c1", "c2"):
        db.execute(f"SELECT ts::date, sum(amount) FROM t WHERE country = '{country}' GROUP BY 1")
    shapes = "SELECT columns::text[], uses, queries, row_share FROM olap.workload"
    assert db.rows(shapes) == [(["ts", "country", "amount"], ["day", "equal", "sum"], 2, 0.05)]
    db.execute("CREATE ROLE stranger; SET ROLE stranger")
    assert db.rows(shapes) == []
    with pytest.raises(psycopg.errors.WrongObjectType):
        db.execute("SELECT olap.advise('t')")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        db.execute("SELECT olap.reset_workload('t')")
    db.execute("RESET ROLE; DROP ROLE stranger; ALTER FOREIGN TABLE t DROP amount")
    assert db.rows(shapes) == []


def test_advice_serves_each_query_and_then_ends(db, table):
    assert follow_advice(db) == []
    answers = {query: db.rows(query) for query in WORKLOAD}
    assert follow_advice(db) == [*["index"] * 4, "sort_by", "star_tree", "time_column"]
    for query, index in WORKLOAD.items():
        assert index in db.olap_nodes(query, analyze=True)[0]["Indexes Used"], query
        assert db.rows(query) == answers[query]
    assert follow_advice(db) == []


def test_no_advice_is_given_that_cannot_be_followed(db, table):
    db.execute("""
        CREATE TABLE unrelated AS SELECT generate_series(1, 1000) AS ts;
        ALTER FOREIGN TABLE t ADD relations regclass[], OPTIONS (time_column 'ts');
        ANALYZE unrelated, t;
        SELECT country, max(note) FROM t GROUP BY 1;
        SELECT id FROM t WHERE relations && '{t}';
        SELECT id FROM t WHERE to_tsvector('simple', country) @@ 'absent'""")
    assert follow_advice(db) == []
    db.execute("ALTER FOREIGN TABLE t OPTIONS (star_tree 'Auto'); SELECT max(id) FROM t")
    assert follow_advice(db) == []


def test_an_index_that_no_query_could_use_is_dropped(db, table):
    db.execute("""
        ALTER FOREIGN TABLE t ALTER note OPTIONS (index 'Trigram, bloom'),
                              ALTER latency OPTIONS (index 'range');
        SELECT olap.seal('t')""")
    for _ in range(100):
        db.execute("SELECT id FROM t WHERE note ~ 'note 4321'")
    assert db.column("SELECT estimated_bytes < 0 FROM olap.advise('t')") == [True, True]
    assert follow_advice(db) == ["drop_index", "drop_index"]
    indexed = "SELECT column_name::text, indexes FROM olap.columns WHERE indexes <> '{}'"
    assert db.rows(indexed) == [("note", ["trigram"])]


def test_partitions_with_tiny_segments_are_told_to_grow_them(db):
    db.execute("""
        CREATE TABLE parent (k int) PARTITION BY RANGE (k);
        CREATE FOREIGN TABLE t PARTITION OF parent DEFAULT SERVER olap OPTIONS (segment_rows '2');
        INSERT INTO parent SELECT generate_series(1, 2100);
        SELECT olap.seal('t')""")
    assert follow_advice(db, "parent") == ["segment_size"]
    db.execute("SELECT olap.compact('t')")
    assert db.value("SELECT segments FROM olap.tables") == 1


def test_an_estimate_from_a_heap_sample_is_near_the_real_size(db, table):
    db.execute(f"CREATE TABLE sample AS {ROWS} LIMIT 50000")
    ((rows, segments, segment, cache),) = db.rows(
        "SELECT row_count, segments, segment_bytes, cache_bytes"
        " FROM olap.estimate('sample', 10000, '20 days')"
    )
    assert (rows, segments) == (200000, 1)
    assert segment == pytest.approx(db.value("SELECT stored_bytes FROM olap.tables"), rel=0.25)
    assert cache == pytest.approx(db.value("SELECT olap.warm('t')"), rel=0.25)
    assert db.value("SELECT segments FROM olap.estimate('t', 1000000, '1 year')") == 175


def test_an_estimate_needs_rows_that_the_caller_may_read(db, table):
    db.execute("CREATE TABLE empty (k int)")
    with pytest.raises(psycopg.Error, match="has no rows"):
        db.execute("SELECT olap.estimate('empty', 10, '1 day')")
    with pytest.raises(psycopg.Error, match="make no rows"):
        db.execute("SELECT olap.estimate('t', 10, '90')")
    with pytest.raises(psycopg.errors.InsufficientPrivilege), db.transaction():
        db.execute("SET LOCAL ROLE pg_monitor; SELECT olap.estimate('t', 10, '1 day')")


def test_warming_fills_the_cache_from_a_time_on(new_cluster):
    cluster = new_cluster()
    db = cluster.create_database("app")
    db.execute(f"""
        CREATE FOREIGN TABLE t ({COLUMNS}) SERVER olap
            OPTIONS (time_column 'ts', segment_rows '50000');
        INSERT INTO t {ROWS}""")
    cached = "SELECT cached_bytes FROM olap.tables"
    cluster.restart({"olap.max_workers": 0})
    db = cluster.connect("app")
    assert db.value(cached) == 0
    newest = db.value("SELECT olap.warm('t', '2026-01-23')")
    assert db.value(cached) == pytest.approx(newest, rel=0.1)
    assert db.value("SELECT olap.warm('t')") == pytest.approx(4 * newest, rel=0.1)
    full = db.value(cached)
    db.execute("SELECT max(t::text) FROM t")
    assert db.value(cached) == full
