"""Star-trees: a heap table's answers, from the tree where it can serve and only there."""

import psycopg
import pytest

COLUMNS = """id int, ts timestamptz, shop int, city text, kind text, qty int, big bigint,
    price numeric, odd numeric, score float8, url text"""
ROWS = """SELECT i,
    CASE WHEN i % 97 > 0 THEN timestamptz '2024-02-26 00:00+00' + i * interval '30s' END,
    nullif(i % 5, 4), (ARRAY['Oslo', 'oslo', 'Rome', NULL])[1 + i / 7 % 4], 'k' || i / 3 % 3,
    CASE WHEN i % 10 > 0 THEN i % 13 END, 9000000000000000000 - i,
    CASE i % 5 WHEN 0 THEN 1.5 WHEN 1 THEN 2.25 WHEN 2 THEN i END,
    CASE WHEN i = 15000 THEN 'NaN' WHEN i % 5 > 0 THEN i % 7 * 0.50 END, i % 11 * 0.5,
    'host' || i % 3 || '/' || i
    FROM generate_series(1, 30000) i"""
TREES = """SELECT count(*), sum(qty), min(qty), sum(big), max(big), avg(price), max(price),
        sum(odd), sum(score), olap.approx_count_distinct(qty), approx_percentile(qty, 0.5)
    GROUP BY shop, date_trunc('day', ts), city, kind;
    SELECT split_part(url, '/', 1), kind, sum(qty) GROUP BY 1, 2"""


@pytest.fixture
def twins(new_cluster):
    """The heap table h and the olap table t, which has two sealed segments and an open one."""
    db = new_cluster({"olap.max_workers": 0}).create_database("app")
    db.execute(f"CREATE TABLE h ({COLUMNS}); INSERT INTO h {ROWS}")
    db.execute(
        f"CREATE FOREIGN TABLE t ({COLUMNS}) SERVER olap OPTIONS (time_column 'ts', "
        f"segment_rows '14000', star_tree $${TREES}$$, star_tree_leaf_rows '4')"
    )
    db.execute("INSERT INTO t SELECT * FROM h WHERE id <= 28000")
    db.execute("INSERT INTO t SELECT * FROM h WHERE id > 28000")
    return db


def tree_segments(db, query):
    """Checks the answer, and returns how many segments a tree gave it for."""
    as_text = "SELECT r::text FROM ({} OFFSET 0) r ORDER BY 1"
    expected = db.rows(as_text.format(query.replace("@", "h")))
    assert db.rows(as_text.format(query.replace("@", "t"))) == expected, query
    (node,) = db.olap_nodes(query.replace("@", "t"), analyze=True)
    assert ("star_tree" in node["Indexes Used"]) == ("Star-Tree Segments" in node)
    return node.get("Star-Tree Segments", 0)


def states(db):
    return db.rows("SELECT state, count(*) FROM olap.star_trees GROUP BY 1 ORDER BY 1")


SERVED = [
    "SELECT count(*), count(shop), count(qty), count(ts), avg(qty) FROM @ WHERE shop > 0",
    "SELECT sum(big), max(big), avg(big), sum(score), avg(score) FROM @",
    "SELECT shop, sum(price), avg(price), max(price), min(qty) FROM @ GROUP BY 1",
    "SELECT shop, kind, sum(odd) FROM @ GROUP BY 1, 2",
    "SELECT city, count(*) FROM @ WHERE shop IS NULL OR kind = 'k1' GROUP BY 1",
    "SELECT count(*) FROM @ WHERE NOT (city = 'Rome') AND shop NOT IN (1, 2)",
    "SELECT lower(city), shop % 2, sum(qty) FROM @ WHERE city ~ 'slo' GROUP BY 1, 2",
    "SELECT count(*) FROM @ WHERE shop <> 0 AND 10 / shop > 3",
    "SELECT kind, sum(qty) FILTER (WHERE shop = 1), count(*) FILTER (WHERE shop > 9) "
    "FROM @ GROUP BY 1",
    "SELECT min(city), max(shop), sum(shop), avg(shop * 2), count(DISTINCT city) FROM @",
    "SELECT shop, kind, sum(qty) FROM @ GROUP BY CUBE (1, 2)",
    "SELECT DISTINCT kind FROM @",
    "SELECT kind, olap.approx_count_distinct(qty), olap.approx_percentile(qty, 0.9) "
    "FROM @ GROUP BY 1",
    "SELECT date_trunc('day', ts), sum(qty) FROM @ WHERE kind = 'k2' GROUP BY 1",
    "SELECT date_trunc('month', ts), ts::date, extract(dow FROM ts), count(*) "
    "FROM @ GROUP BY 1, 2, 3",
    "SELECT count(*) FROM @ WHERE ts >= '2024-02-28' AND ts < '2024-03-04'",
    "SELECT count(*) FROM @ WHERE date_trunc('day', ts) >= '2024-02-28 12:00'",
    "SELECT count(*) FROM @ WHERE id > 0 AND ts IS NOT NULL",
    "SELECT upper(split_part(url, '/', 1)), sum(qty) FROM @ GROUP BY 1",
]
SCANNED = [
    "SELECT sum(id) FROM @",
    "SELECT max(qty) FROM @",
    "SELECT min(ts) FROM @",
    "SELECT count(DISTINCT qty) FROM @",
    "SELECT stddev(qty) FROM @",
    "SELECT count(*) FROM @ WHERE qty > 3",
    "SELECT count(*) FILTER (WHERE qty > 3) FROM @",
    "SELECT date_trunc('hour', ts), count(*) FROM @ GROUP BY 1",
    "SELECT length(url), count(*) FROM @ GROUP BY 1",
]


def test_trees_serve_what_they_can(twins):
    assert states(twins) == [("built", 4), ("pending", 2)]
    served = {query: tree_segments(twins, query) for query in SERVED + SCANNED}
    assert served == dict.fromkeys(SERVED, 2) | dict.fromkeys(SCANNED, 0)
    twins.set("olap.enable_star_tree", False)
    assert tree_segments(twins, SERVED[0]) == 0


def test_a_segment_is_scanned_if_the_query_cuts_its_buckets(twins):
    assert tree_segments(twins, "SELECT count(*) FROM @ WHERE ts > '2024-02-27 12:00'") == 1
    twins.set("TimeZone", "Asia/Kolkata")
    assert tree_segments(twins, "SELECT date_trunc('day', ts), count(*) FROM @ GROUP BY 1") == 0
    assert tree_segments(twins, "SELECT date_trunc('month', ts), count(*) FROM @ GROUP BY 1") == 1
    # Buckets follow the table's zone, whoever seals.
    twins.execute("SELECT olap.seal('t')")
    query = "SELECT date_trunc('day', ts, 'UTC'), count(*) FROM @ GROUP BY 1"
    assert tree_segments(twins, query) == 3


def test_equality_reads_at_most_a_leaf(twins):
    for condition in ("shop = 1", "kind = 'k0' AND city = 'Rome'", "ts::date = '2024-02-27'"):
        (node,) = twins.olap_nodes(f"SELECT sum(big) FROM t WHERE {condition}", analyze=True)
        assert 0 < node["Star-Tree Records"] <= 4 * node["Star-Tree Segments"]


def test_trees_change_online(twins):
    query = "SELECT qty, count(*), sum(id) FROM @ GROUP BY 1"
    twins.execute("ALTER FOREIGN TABLE t OPTIONS (SET star_tree 'SELECT sum(id) GROUP BY qty')")
    assert states(twins) == [("pending", 3)]
    assert (tree_segments(twins, query), tree_segments(twins, SERVED[0])) == (0, 2)
    twins.execute("SELECT olap.compact('t')")
    assert (tree_segments(twins, query), tree_segments(twins, SERVED[0])) == (3, 0)
    twins.execute("ALTER FOREIGN TABLE t OPTIONS (SET star_tree ' Auto ')")
    twins.execute("SELECT olap.compact('t')")
    assert tree_segments(twins, "SELECT kind, ts::date, sum(id) FROM @ GROUP BY 1, 2") == 3
    twins.execute("ALTER FOREIGN TABLE t OPTIONS (DROP star_tree)")
    assert (tree_segments(twins, "SELECT count(*) FROM @"), states(twins)) == (0, [])


def test_trees_follow_their_columns(twins):
    for table in ("h", "t"):
        twins.execute(f'ALTER TABLE {table} RENAME ts TO "At"; ALTER TABLE {table} DROP url')
    assert states(twins) == [("built", 2), ("pending", 1)]
    assert "date_trunc('day', \"At\")" in twins.value("SELECT min(definition) FROM olap.star_trees")
    assert tree_segments(twins, 'SELECT "At"::date, count(*) FROM @ GROUP BY 1') == 2
    for table in ("h", "t"):
        twins.execute(f"ALTER TABLE {table} DROP shop, ADD shop int DEFAULT 7")
    assert tree_segments(twins, "SELECT shop, count(*) FROM @ GROUP BY 1") == 0


@pytest.mark.parametrize(
    ("tree", "reason"),
    [
        ("SELECT count(*) GROUP BY n", "half as many combinations"),
        ("SELECT count(*) GROUP BY 10 / (n % 3)", "raised an error"),
        ("SELECT count(*) GROUP BY sqrt(n % 3 - 1.0)", "raised an error"),
    ],
)
def test_a_skipped_tree_says_why(db, tree, reason):
    db.execute(f"CREATE FOREIGN TABLE t (n int) SERVER olap OPTIONS (star_tree '{tree}')")
    db.execute("INSERT INTO t SELECT generate_series(1, 100); SELECT olap.seal('t')")
    assert reason in db.value("SELECT reason FROM olap.star_trees WHERE state = 'skipped'")
    assert db.value("SELECT count(*) FROM t") == 100


def test_bigints_stay_exact_without_dimensions(db):
    db.execute(
        "CREATE FOREIGN TABLE t (n bigint) SERVER olap OPTIONS (star_tree 'SELECT sum(n), max(n)')"
    )
    db.execute(
        "CREATE TABLE h AS SELECT unnest('{9000000000000000001,9000000000000000003}'::int8[]) n"
    )
    db.execute("INSERT INTO t TABLE h; SELECT olap.seal('t')")
    assert tree_segments(db, "SELECT max(n), sum(n) FROM @") == 1
    with pytest.raises(psycopg.errors.NumericValueOutOfRange):
        db.execute("SELECT sum(n + n) FROM t")


def test_a_column_of_a_domain_is_both_bucketed_and_measured(db):
    db.execute(
        """CREATE DOMAIN quantity AS int;
        CREATE TABLE h AS SELECT i::quantity AS n FROM generate_series(1, 100) i;
        CREATE FOREIGN TABLE t (n quantity) SERVER olap
            OPTIONS (star_tree 'SELECT max(n), sum(n) GROUP BY n % 4');
        INSERT INTO t TABLE h"""
    )
    db.execute("SELECT olap.seal('t')")
    assert tree_segments(db, "SELECT n % 4, max(n), sum(n) FROM @ GROUP BY 1") == 1


def test_wrong_definitions_are_refused(db):
    db.execute("CREATE FUNCTION mine(int) RETURNS int IMMUTABLE RETURN 1; CREATE DOMAIN small int")
    for tree, message in {
        "": "it is empty",
        "count(*)": "syntax error",
        "DROP TABLE x": "not a SELECT",
        "SELECT count(*) FROM t GROUP BY n": "clause other than",
        "SELECT count(*) GROUP BY m": 'column "m"',
        "SELECT sum(s)": "does not apply",
        "SELECT sum(n + 1)": "is not a column",
        "SELECT stddev(n)": "neither a dimension nor",
        "SELECT count(*) GROUP BY n, n % 2": "two dimensions",
        "SELECT count(*) GROUP BY s || n": "reads both",
        "SELECT count(*) GROUP BY ROLLUP (n)": "not allowed",
        "SELECT count(*) GROUP BY n + (SELECT 1)": "not allowed",
        "SELECT count(*) GROUP BY public.mine(n)": "not allowed",
        "SELECT count(*) GROUP BY mine(n)": "does not exist",
        "SELECT count(*) GROUP BY n::small": "does not exist",
        "SELECT count(*) GROUP BY n * random()": "volatile",
        "SELECT count(*) GROUP BY ts < now()": "not immutable",
        "SELECT count(*) GROUP BY ts < 'today'": "has the time",
    }.items():
        with pytest.raises(psycopg.Error, match=message):
            db.execute(
                "CREATE FOREIGN TABLE t (n int, s text, ts timestamptz) SERVER olap "
                f"OPTIONS (star_tree $${tree}$$)"
            )


def test_a_tree_that_outgrows_its_limits_is_skipped(db):
    bits = ", ".join(f"b{n}" for n in range(10))
    db.execute(
        f"CREATE FOREIGN TABLE t ({bits.replace(',', ' bool,')} bool, n int) SERVER olap "
        f"OPTIONS (star_tree 'SELECT count(*) GROUP BY {bits}', star_tree_leaf_rows '1')"
    )
    values = ", ".join(f"i & {1 << n} > 0" for n in range(10))
    db.execute(f"INSERT INTO t SELECT {values}, i FROM generate_series(1, 4096) i")
    db.execute("SELECT olap.seal('t')")
    assert "raise star_tree_leaf_rows" in db.value("SELECT reason FROM olap.star_trees")
    tree = f"SELECT approx_count_distinct(n) GROUP BY {bits}"
    db.execute(f"ALTER FOREIGN TABLE t OPTIONS (SET star_tree '{tree}')")
    db.execute("SET olap.query_memory = '1MB'; SELECT olap.compact('t')")
    assert "olap.query_memory" in db.value("SELECT reason FROM olap.star_trees")


def test_a_tree_serves_only_the_meaning_that_its_zone_abbreviation_had(db):
    day = "(ts AT TIME ZONE 'EST')::date"
    db.execute(f"""
        CREATE TABLE heap AS SELECT timestamptz '2024-01-01 UTC' + i * interval '1 min' AS ts
            FROM generate_series(1, 20000) AS i;
        CREATE FOREIGN TABLE zoned (ts timestamptz) SERVER olap
            OPTIONS (star_tree $$SELECT count(*) GROUP BY {day}$$);
        INSERT INTO zoned TABLE heap;
        SELECT olap.seal('zoned')""")
    query = f"SELECT {day}, count(*) FROM {{}} GROUP BY 1 ORDER BY 1"
    for abbreviations in ("Default", "Australia"):
        db.set("timezone_abbreviations", abbreviations)
        assert db.rows(query.format("zoned")) == db.rows(query.format("heap"))
