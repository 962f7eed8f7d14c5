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
