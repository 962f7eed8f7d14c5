"""What joins use and obey besides their answers: indexes, star-trees, memory and privileges."""

import psycopg
import pytest

ROWS = 60_000
SETUP = f"""
CREATE TABLE heap AS
SELECT n AS id, n / 100 AS account, n * 7919 % 5000 AS product, 'c' || n % 20 AS country,
       (n % 1000 / 10.0)::numeric(8,1) AS amount
FROM generate_series(0, {ROWS - 1}) n;
CREATE FOREIGN TABLE facts (
    id int, account int, product int OPTIONS (index 'inverted'), country text, amount numeric(8,1)
) SERVER olap OPTIONS (
    sort_by 'account', segment_rows '{ROWS // 3}',
    star_tree 'SELECT count(*), sum(amount) GROUP BY country'
);
INSERT INTO facts SELECT * FROM heap;
SELECT olap.seal('facts');
CREATE TABLE countries AS
SELECT 'c' || n % 15 AS country, 'r' || n % 4 AS region, n AS weight FROM generate_series(0, 17) n;
CREATE TABLE numbers AS SELECT n, n % 1000 AS kind FROM generate_series(0, 4999) n;
ANALYZE heap, facts, countries, numbers;
"""


@pytest.fixture
def star(db):
    db.execute(SETUP)
    return db


def run(db, query):
    """Checks the answer against the heap's, and returns the analysed node that scans the facts."""
    assert sorted(db.rows(query), key=repr) == sorted(
        db.rows(query.replace("facts", "heap")), key=repr
    )
    (node,) = db.olap_nodes(query, analyze=True)
    return node


def test_keys_prune_and_use_indexes_and_trees(star):
    node = run(star, "SELECT sum(amount) FROM facts JOIN numbers ON n = account WHERE kind = 7")
    assert node["Pushed Down"] == ["join", "aggregate"]
    assert (node["Segments Pruned"], node["Indexes Used"]) == (2, ["sorted(account)"])

    node = run(star, "SELECT sum(amount) FROM facts JOIN numbers ON n = product WHERE kind = 7")
    assert node["Indexes Used"] == ["inverted(product)"]

    # Too many to list: their bounds prune.
    node = run(star, "SELECT sum(amount) FROM facts JOIN numbers ON n = id")
    assert node["Segments Pruned"] == 2

    for kind in ("", "LEFT", "RIGHT", "FULL"):
        node = run(
            star,
            "SELECT region, count(*), sum(amount), sum(weight), count(DISTINCT country) "
            f"FROM facts {kind} JOIN countries USING (country) GROUP BY 1",
        )
        assert node["Star-Tree Segments"] == 3


def test_nested_loop_looks_rows_up(star):
    query = "SELECT id FROM numbers JOIN facts ON product = n WHERE kind = 7 FOR SHARE OF numbers"
    node = run(star, query)
    assert (node["Actual Loops"], node["Indexes Used"]) == (5, ["inverted(product)"])
    assert node["Not Pushed Down"] == ["join: the statement locks or changes its rows"]


def test_large_side_spills(star):
    star.set("olap.query_memory", "1MB")
    # Half the rows have one key, so their partition is too large as well.
    star.execute(
        "CREATE TABLE large AS SELECT CASE WHEN n % 2 = 0 THEN 7 WHEN n % 9 > 0 THEN n END AS k, "
        "n, 'row ' || n AS label FROM generate_series(1, 120000) n"
    )
    pairs = (
        "SELECT count(*), sum(id), sum(n), max(label), min(country) FROM facts {} large ON k = id"
    )
    exists = "SELECT count(*), sum(id) FROM facts WHERE {} (SELECT FROM large WHERE k = id AND {})"
    queries = [pairs.format(kind) for kind in ("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")]
    queries += [
        exists.format(kind, condition)
        for kind in ("EXISTS", "NOT EXISTS")
        for condition in ("true", "n - id IN (0, 3, 119993)")
    ]
    queries.append("SELECT count(*) FROM facts WHERE id NOT IN (SELECT k FROM large WHERE k > 0)")
    for query in queries:
        star.execute("RESET enable_hashjoin; RESET enable_mergejoin; RESET enable_nestloop")
        expected = star.rows(query.replace("facts", "heap"))
        star.execute("SET enable_hashjoin = 0; SET enable_mergejoin = 0; SET enable_nestloop = 0")
        assert star.rows(query) == expected, query
        (node,) = star.olap_nodes(query, analyze=True)
        assert "join" in node["Pushed Down"], query
        assert node["Spilled"] > 0, query
        assert node["Peak Memory"] < 12 * 1024, query


def test_privileges_policies_and_barriers_hold(star):
    query = "SELECT region, count(*) FROM facts JOIN countries USING (country) GROUP BY 1"
    star.execute(
        """CREATE ROLE analyst;
        ALTER TABLE countries ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON countries USING (region = 'r1');
        CREATE VIEW shown WITH (security_barrier) AS SELECT * FROM facts WHERE country <> 'c1';
        CREATE FUNCTION peek(text, text) RETURNS boolean IMMUTABLE COST 0.001 LANGUAGE plpgsql AS
            $$BEGIN ASSERT $1 <> 'c1' AND $2 = 'r1'; RETURN true; END$$;
        GRANT SELECT ON heap, shown TO analyst"""
    )
    for grant in ("ON countries", "(amount) ON facts", "(country) ON facts"):
        star.execute("SET ROLE analyst")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            star.rows(query)
        star.execute(f"RESET ROLE; GRANT SELECT {grant} TO analyst")
    star.execute("SET ROLE analyst")
    assert "join" in run(star, query)["Pushed Down"]
    assert [region for region, _ in star.rows(query)] == ["r1"]
    peeking = (
        "SELECT count(*) FROM shown JOIN countries USING (country) WHERE peek(country, region)"
    )
    assert star.value(peeking) == 4 * ROWS // 20

    star.execute("RESET ROLE; REVOKE EXECUTE ON FUNCTION texteq FROM public; SET ROLE analyst")
    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="texteq"):
        star.rows(
            "SELECT count(*) FROM facts JOIN (VALUES ('c1'), ('c2')) v (country) USING (country)"
        )


def test_partitioned_parent_and_genetic_search(star):
    star.execute(
        """CREATE TABLE parent (LIKE heap) PARTITION BY RANGE (id);
        CREATE TABLE recent PARTITION OF parent FOR VALUES FROM (50000) TO (MAXVALUE);
        CREATE FOREIGN TABLE history PARTITION OF parent FOR VALUES FROM (0) TO (50000) SERVER olap;
        INSERT INTO parent SELECT * FROM heap"""
    )
    query = (
        "SELECT region, count(*) FROM {} JOIN countries USING (country) WHERE amount > 9 GROUP BY 1"
    )
    for source, pushed in {
        "{}": ["filter", "join", "aggregate"],
        "numbers JOIN {} ON n = product AND kind < account AND now() IS NOT NULL": [
            *("filter", "join", "aggregate")
        ],
        "{} LEFT JOIN numbers ON n % 4000 = id": ["filter"],
    }.items():
        on_parent, on_heap = (query.format(source.format(name)) for name in ("parent", "heap"))
        assert sorted(star.rows(on_parent)) == sorted(star.rows(on_heap))
        assert star.pushed_down(on_parent) == pushed

    # The policies of both hold in each partition's join.
    star.execute(
        """CREATE ROLE tenant;
        GRANT SELECT ON parent, heap, countries TO tenant;
        ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
        ALTER TABLE heap ENABLE ROW LEVEL SECURITY;
        ALTER TABLE countries ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON parent USING (account % 2 = 0);
        CREATE POLICY own ON heap USING (account % 2 = 0);
        CREATE POLICY own ON countries USING (region = 'r1');
        SET ROLE tenant"""
    )
    assert star.rows(query.format("parent")) == star.rows(query.format("heap"))
    assert "aggregate" in star.pushed_down(query.format("parent"))
    star.execute("RESET ROLE")

    star.set("geqo_threshold", 2)
    sides = "JOIN numbers a ON a.n = product JOIN numbers b ON b.n = account"
    assert "join" in run(star, query.format(f"facts {sides}"))["Pushed Down"]


def test_a_long_join_can_be_cancelled(star):
    star.set("statement_timeout", "200ms")
    query = "SELECT count(*) FROM facts, numbers a, numbers b WHERE id + a.n + b.n < 0"
    assert "join" in star.pushed_down(query)
    with pytest.raises(psycopg.errors.QueryCanceled):
        star.rows(query)
