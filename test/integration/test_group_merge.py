"""Merging the threads' groups."""


def test_groups_that_fit_each_thread_but_not_one_table(db):
    db.execute("CREATE FOREIGN TABLE t (n bigint) SERVER olap")
    db.execute("INSERT INTO t SELECT generate_series(0, 399999)")
    db.set("olap.max_threads", 4)
    db.set("olap.query_memory", "8MB")
    for width in (10, 16, 20, 25, 32, 40, 50, 64, 80, 100):
        query = f"SELECT count(*), sum(n) FROM t GROUP BY n / {width} * 1000003"
        assert "aggregate" in db.pushed_down(query)
        assert sorted(db.rows(query)) == [
            (width, sum(range(first, first + width))) for first in range(0, 400_000, width)
        ]


def twin_tables(db, rows, options):
    db.execute(f"CREATE TABLE h AS {rows}")
    db.execute(f"CREATE FOREIGN TABLE t (k text, n int, m int) SERVER olap OPTIONS ({options})")


def assert_same_groups(db, query):
    digest = f"SELECT count(*), sum(hashtext(g::text)) FROM ({query} OFFSET 0) g"
    assert "aggregate" in db.pushed_down(query.replace("@", "t"))
    assert db.rows(digest.replace("@", "t")) == db.rows(digest.replace("@", "h"))


def test_large_dictionaries_merge_with_each_other_and_with_small_segments(db):
    twin_tables(
        db,
        """SELECT CASE i % 1000 WHEN 0 THEN NULL WHEN 1 THEN ''
            ELSE repeat('k', i / 3 % 100000 % 50) || i / 3 % 100000 END AS k, i AS n, i % 7 AS m
        FROM generate_series(1, 450000) i""",
        "segment_rows '210000'",
    )
    db.execute("ALTER FOREIGN TABLE t ALTER k OPTIONS (encoding 'dictionary')")
    db.execute("INSERT INTO t TABLE h")
    db.execute("SELECT olap.seal('t')")
    for memory in ("1GB", "8MB"):
        db.set("olap.query_memory", memory)
        assert_same_groups(db, "SELECT k, count(*), sum(n), max(m::text) FROM @ GROUP BY k")
        assert_same_groups(db, "SELECT count(DISTINCT k) FROM @ WHERE m > 1")


def test_large_arrays_of_several_threads_merge(db):
    twin_tables(
        db,
        """SELECT 'k' || i % 5 AS k, nullif(i * 7919::bigint % 30011, 5)::int AS n, i % 2 AS m
        FROM generate_series(1, 300000) i""",
        "segment_rows '100000'",
    )
    db.execute("INSERT INTO t TABLE h")
    db.set("olap.max_threads", 3)
    assert_same_groups(db, "SELECT n, m, count(*), min(k), avg(n) FROM @ GROUP BY n, m")
    assert_same_groups(db, "SELECT m, count(DISTINCT n) FROM @ GROUP BY m")
