"""olap.advise and olap.estimate, against the options that were chosen by hand."""

from statistics import geometric_mean

from bench.report import Report
from bench.suites import best_time, suite_queries
from bench.systems import COLUMNS, Olap
from bench.workspace import Workspace

DAYS = 90


def advise(workspace: Workspace) -> Report:
    tuned = workspace.olap
    tuned.cluster.run("dropdb", "--if-exists", "--force", "advised")
    advised = Olap(tuned.cluster, fresh=True, database="advised")
    db = advised.db
    db.execute("CREATE EXTENSION olap_fdw")
    db.execute(f"CREATE FOREIGN TABLE events ({COLUMNS['events']}) SERVER olap")
    db.execute(f"COPY events FROM '{workspace.events_file()}' (FORMAT csv)")
    db.execute("SELECT olap.seal('events'); ANALYZE events")
    queries = {suite: suite_queries(suite) for suite in ("lookup", "cube")}
    before = {name: best_time(advised, sql)[0] for q in queries.values() for name, sql in q.items()}
    for (statement,) in db.rows("SELECT statement FROM olap.advise('events')"):
        print(statement)
        db.execute(statement)
    db.execute("SELECT olap.seal('events')")

    report = Report("advice (ms)", ["no options", "advised", "by hand", "ratio"])
    for suite, of_suite in queries.items():
        tuned.allow_preaggregation(suite == "cube")
        for name, sql in of_suite.items():
            (after, answer), (by_hand, expected) = best_time(advised, sql), best_time(tuned, sql)
            report.add(name, before[name], after, by_hand, after / by_hand)
            if answer != expected:
                report.wrong_answers.append(name)
        mean = geometric_mean(report.rows[name][3] for name in of_suite)
        report.target(f"mean time of {suite} over the hand-chosen", mean, at_most=2)
    db.close()
    tuned.cluster.run("dropdb", "--force", "advised")
    return report


def estimate(workspace: Workspace) -> Report:
    """From the first twentieth of the rows, in a table with the same options."""
    olap = workspace.olap
    cache = olap.db.value("SELECT olap.warm('events')")
    stored, rows, segment = olap.db.rows(
        "SELECT sum(stored_bytes), sum(row_count), max(stored_bytes) FROM olap.segments"
    )[0]
    disk = olap.db.value(
        "SELECT sum(pg_total_relation_size(oid)) FROM pg_class"
        " WHERE relname ~ '^_olap_' AND relkind = 'r'"
    )

    olap.cluster.run("dropdb", "--if-exists", "--force", "sample")
    sample = Olap(olap.cluster, fresh=True, database="sample")
    sample.create_events()
    first_position = sample.db.value("SELECT pg_current_wal_insert_lsn()")
    sample.db.execute(
        f"COPY events FROM PROGRAM 'head -n {rows // 20} {workspace.events_file()}' (FORMAT csv)"
    )
    estimates = sample.db.rows(
        "SELECT segment_bytes, disk_bytes, cache_bytes, loaded_wal_bytes_per_day * %s"
        " FROM olap.estimate('events', %s, make_interval(days => %s))",
        [DAYS, int(rows) // DAYS, DAYS],
    )[0]
    wal, sample_bytes = sample.db.rows(
        "SELECT pg_current_wal_insert_lsn() - %s::pg_lsn, stored_bytes FROM olap.tables",
        [first_position],
    )[0]
    sample.db.close()
    olap.cluster.run("dropdb", "--force", "sample")

    report = Report("estimate (MB)", ["estimated", "measured", "ratio"])
    measures = {"segment": segment, "disk": disk, "cache": cache}
    measures["WAL"] = stored * wal / sample_bytes
    for (name, measured), estimated in zip(measures.items(), estimates, strict=True):
        report.add(name, estimated / 1e6, float(measured) / 1e6, estimated / float(measured))
    report.target("worst error", max(abs(row[2] - 1) for row in report.rows.values()), at_most=0.25)
    return report
