"""Input at a stated limit works, and input past it is refused or left to PostgreSQL."""

import psycopg
import pytest


@pytest.fixture
def table(db):
    db.execute("CREATE FOREIGN TABLE t (k int) SERVER olap")
    db.execute("INSERT INTO t SELECT generate_series(1, 1000)")
    db.set("statement_timeout", "20 s")


def test_a_table_has_up_to_1600_columns(db):
    def create(count):
        columns = ", ".join(f"c{n} int DEFAULT {n}" for n in range(1, count + 1))
        db.execute(f"CREATE FOREIGN TABLE t ({columns}) SERVER olap")

    with pytest.raises(psycopg.errors.TooManyColumns):
        create(1601)
    create(1600)
    db.execute("INSERT INTO t (c1) SELECT generate_series(1, 100); SELECT olap.seal('t')")
    assert db.rows("SELECT sum(c1), sum(c1600) FROM t") == [(5050, 160000)]
    assert db.rows("SELECT * FROM t WHERE c1 = 1") == [tuple(range(1, 1601))]


def test_a_list_of_a_million_values(db, table):
    query = "SELECT count(*) FROM t WHERE k = ANY (ARRAY(SELECT generate_series(0, 2000000, 2)))"
    assert db.pushed_down(query) == ["filter", "aggregate"]
    assert db.value(query) == 500


def test_a_deep_expression_is_left_to_postgresql(db, table):
    def nested(depth):
        return f"SELECT count(*) FROM t WHERE {'abs(' * depth}k{')' * depth} > 500"

    assert db.pushed_down(nested(190)) == ["filter", "aggregate"]
    assert "nested too deeply" in str(db.olap_nodes(nested(210))[0]["Not Pushed Down"])
    assert db.value(nested(190)) == db.value(nested(1000)) == 500
    with pytest.raises((psycopg.errors.StatementTooComplex, psycopg.errors.SyntaxError)):
        db.execute(nested(100_000))


def test_more_than_64_grouping_keys_are_left_to_postgresql(db, table):
    def grouped(count):
        keys = ", ".join(f"k % {n}" for n in range(1, count + 1))
        return f"SELECT max(k) FROM t WHERE k > 990 GROUP BY {keys} ORDER BY 1"

    assert "aggregate" in db.pushed_down(grouped(64))
    assert "aggregate" not in db.pushed_down(grouped(65))
    assert db.column(grouped(64)) == db.column(grouped(65)) == list(range(991, 1001))


def test_a_value_of_more_than_256_mb_is_refused(db):
    db.execute("CREATE FOREIGN TABLE t (s text) SERVER olap")
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="the limit is 268435456"):
        db.execute("INSERT INTO t VALUES (repeat(repeat('x', 1024 * 1024), 257))")
