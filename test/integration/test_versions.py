"""What PostgreSQL 16 to 18 added, and plans that each version builds in its own way."""

import psycopg
import pytest

from harness.installation import has_icu

COLUMNS = "k int, n int, s text, plus int GENERATED ALWAYS AS (n + 1) {}"
ROWS = "SELECT i, nullif(i % 5, 0), 's' || i % 3 FROM generate_series(1, 100) AS i"


def require_version(db, major):
    if db.info.server_version < major * 10_000:
        pytest.skip(f"needs PostgreSQL {major}")


def create(db, columns, rows):
    db.execute(f"CREATE TABLE heap ({columns}); CREATE FOREIGN TABLE t ({columns}) SERVER olap")
    db.execute(f"INSERT INTO heap {rows}; INSERT INTO t {rows}")


def outcome(db, statement):
    try:
        result = db.execute(statement)
    except psycopg.Error as error:
        return error.sqlstate
    return sorted(result.fetchall(), key=repr) if result.description else None


def same(db, statement):
    """Runs it on both tables, with {t} for the name. Returns the rows or the SQLSTATE."""
    expected = outcome(db, statement.format(t="heap"))
    assert outcome(db, statement.format(t="t")) == expected, statement
    return expected


def test_json_syntax_of_the_standard(db):
    require_version(db, 16)
    create(db, "body text", """VALUES ('{"a": 1}'), ('{"a": 2}'), ('[1'), (NULL), ('{"a": 1}')""")
    assert same(db, "SELECT count(*) FROM {t} WHERE body IS JSON") == [(3,)]
    assert "aggregate" in db.pushed_down("SELECT count(*) FROM t WHERE body IS JSON")
    require_version(db, 17)
    query = "SELECT JSON_VALUE(body::jsonb, '$.a'), count(*) FROM {t} WHERE body IS JSON GROUP BY 1"
    assert same(db, query) == [("1", 2), ("2", 1)]


@pytest.mark.parametrize("kind", ["STORED", "VIRTUAL"])
def test_a_new_generation_expression_reaches_old_rows(db, kind):
    require_version(db, 17 if kind == "STORED" else 18)
    create(db, COLUMNS.format(kind), ROWS)
    assert same(db, "ALTER TABLE {t} ALTER plus SET EXPRESSION AS (k * 2)") is None
    assert same(db, "SELECT sum(plus) FROM {t}") == [(10100,)]
    assert same(db, "ALTER TABLE {t} ALTER plus SET NOT NULL") is None
    assert same(db, "ALTER TABLE {t} ALTER plus SET EXPRESSION AS (n)") == "23502"
    assert len(same(db, "TABLE {t}")) == 100


def test_a_new_generation_expression_reaches_partitions(db):
    require_version(db, 17)
    db.execute(f"""
        CREATE TABLE parent ({COLUMNS.format("STORED")}) PARTITION BY LIST (k);
        CREATE FOREIGN TABLE t PARTITION OF parent DEFAULT SERVER olap;
        INSERT INTO parent {ROWS};
        ALTER TABLE parent ALTER plus SET EXPRESSION AS (k * 2)""")
    assert db.value("SELECT sum(plus) FROM t") == 10100


@pytest.mark.parametrize(
    ("change", "state"),
    [
        ("ALTER s TYPE int USING plus", None),
        ("ALTER plus TYPE numeric", None),
        ("ALTER plus SET NOT NULL", "23502"),
        ("ADD CHECK (plus > 1)", None),
        ("ADD CHECK (plus > 2)", "23514"),
        ("ADD twice int GENERATED ALWAYS AS (k * 2) VIRTUAL NOT NULL", None),
        ("ADD twice int GENERATED ALWAYS AS (n * 2) VIRTUAL NOT NULL", "23502"),
    ],
)
def test_changes_see_the_values_of_a_virtual_column(db, change, state):
    require_version(db, 18)
    create(db, COLUMNS.format("VIRTUAL"), ROWS)
    assert same(db, f"ALTER TABLE {{t}} {change}") == state
    assert len(same(db, "TABLE {t}")) == 100


@pytest.mark.parametrize(
    "change",
    [
        "OPTIONS (sort_by 'plus')",
        "OPTIONS (primary_key 'plus')",
        "OPTIONS (star_tree 'SELECT sum(plus) GROUP BY s')",
        "ALTER plus OPTIONS (index 'inverted')",
    ],
)
def test_options_refuse_a_virtual_column(db, change):
    require_version(db, 18)
    create(db, COLUMNS.format("VIRTUAL"), ROWS)
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="virtual generated column"):
        db.execute(f"ALTER TABLE t {change}")


def test_a_virtual_column_fails_only_for_rows_that_a_subquery_asks_for(db):
    require_version(db, 18)
    create(db, "k int, q int GENERATED ALWAYS AS (9 / k)", "SELECT generate_series(0, 9999) % 4")
    query = (
        "SELECT count(*) FROM {t} AS a WHERE k > 0 AND k < (SELECT max(q) FROM {t} WHERE k = a.k)"
    )
    db.execute("DELETE FROM heap WHERE k = 2; DELETE FROM t WHERE k = 2")
    assert same(db, query) == [(2500,)]


def test_not_null_is_validated_when_the_user_says(db):
    require_version(db, 18)
    create(db, "k int, n int, s text", ROWS)
    assert same(db, "ALTER TABLE {t} ADD CONSTRAINT filled NOT NULL n NOT VALID") is None
    assert same(db, "SELECT count(n), count(*) FILTER (WHERE n IS NULL) FROM {t}") == [(80, 20)]
    assert same(db, "ALTER TABLE {t} VALIDATE CONSTRAINT filled") == "23502"
    assert same(db, "ALTER TABLE {t} ALTER n SET NOT NULL") == "23502"
    same(db, "DELETE FROM {t} WHERE n IS NULL")
    assert same(db, "ALTER TABLE {t} VALIDATE CONSTRAINT filled") is None


def test_vacuum_only_leaves_the_partitions_alone(db):
    require_version(db, 18)
    db.execute("""
        CREATE TABLE parent (k int) PARTITION BY LIST (k);
        CREATE FOREIGN TABLE t PARTITION OF parent DEFAULT SERVER olap""")
    vacuumed = "SELECT count(last_vacuum) FROM pg_stat_user_tables"
    db.execute("VACUUM ONLY parent")
    assert db.value(vacuumed) == 0
    db.execute("VACUUM parent")
    assert db.value(vacuumed) == 2


@pytest.mark.skipif(not has_icu(), reason="needs ICU")
def test_a_trigram_index_finds_a_sigma_that_is_final_only_in_the_pattern(db):
    create(db, 's text COLLATE "und-x-icu"', "VALUES ('ΟΔΟΣΑ'), ('ΟΔΟΣ'), ('ΟΔΟΝ')")
    db.execute("ALTER TABLE t ALTER s OPTIONS (index 'trigram'); SELECT olap.seal('t')")
    assert same(db, "SELECT count(*) FROM {t} WHERE s LIKE '%%ΟΔΟΣ%%'") == [(2,)]


def test_a_rollup_over_the_nullable_side_of_a_join(db):
    create(db, "k int, n int, s text", ROWS)
    db.execute("CREATE TABLE d AS SELECT 1 AS n, 'one' AS name; ANALYZE")
    query = """SELECT name, length(string_agg(s, ',')), count(*)
        FROM (SELECT coalesce(name, 'x') AS name, s FROM {t} LEFT JOIN d USING (n)) AS joined
        GROUP BY ROLLUP (name)"""
    assert len(same(db, query)) == 3


@pytest.mark.parametrize("partitions", [1, 3])
def test_a_window_over_groups_whose_key_a_filter_fixes(db, partitions):
    db.execute(f"""
        CREATE TABLE heap (k, n, s) AS {ROWS};
        CREATE TABLE t (LIKE heap) PARTITION BY HASH (k)""")
    for i in range(partitions):
        db.execute(f"""CREATE FOREIGN TABLE t{i} PARTITION OF t
            FOR VALUES WITH (MODULUS {partitions}, REMAINDER {i}) SERVER olap""")
    db.execute("INSERT INTO t TABLE heap")
    rank = "rank() OVER (ORDER BY count(*))"
    assert len(same(db, f"SELECT s, {rank} FROM {{t}} WHERE n = 2 GROUP BY n, s")) == 3
    query = f"SELECT upper(s), {rank} FROM {{t}} WHERE upper(s) = 'S1' GROUP BY 1"
    assert same(db, query) == [("S1", 1)]


def test_a_constant_key_fails_when_the_heap_s_would(db):
    create(db, "k int, n int, s text", ROWS)
    db.set("plan_cache_mode", "force_generic_plan")
    for table in ("heap", "t"):
        db.execute(f"""PREPARE of_{table} (int, int) AS
            SELECT 1 / $1, count(*) FROM {table} WHERE k > $2 GROUP BY 1 HAVING count(*) > 50""")
    assert same(db, "EXECUTE of_{t} (1, 0)") == [(1, 100)]
    assert same(db, "EXECUTE of_{t} (0, 0)") == "22012"
    assert same(db, "EXECUTE of_{t} (0, 100)") == []
    assert same(db, "EXECUTE of_{t} (0, 90)") in ([], "22012")


def test_a_key_keeps_its_generation_expression(db):
    require_version(db, 17)
    db.execute("""CREATE FOREIGN TABLE t (n int, k int GENERATED ALWAYS AS (n * 2) STORED)
        SERVER olap OPTIONS (primary_key 'k')""")
    with pytest.raises(psycopg.errors.FeatureNotSupported, match="key or version"):
        db.execute("ALTER TABLE t ALTER k SET EXPRESSION AS (n * 3)")


def test_returning_old_and_new_rows(db):
    require_version(db, 18)
    db.execute("""
        CREATE TABLE heap (k int, n int DEFAULT 3);
        CREATE FOREIGN TABLE t (LIKE heap INCLUDING DEFAULTS) SERVER olap""")
    returning = "RETURNING old.k, old.n, new.k, new.n"
    assert same(db, f"INSERT INTO {{t}} VALUES (1) {returning}") == [(None, None, 1, 3)]
    assert same(db, f"UPDATE {{t}} SET n = n + 1 {returning}") == [(1, 3, 1, 4)]
    assert same(db, f"DELETE FROM {{t}} {returning}") == [(1, 4, None, None)]
