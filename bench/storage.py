"""Load time and size, as recorded when each system was loaded."""

from bench.report import Report
from bench.suites import suite_queries
from bench.workspace import Workspace


def load(workspace: Workspace) -> Report:
    records = {name: workspace.load_record(name) for name in ("duckdb", "clickhouse", "olap")}
    olap = workspace.olap
    for sql in (suite_queries("scan") | suite_queries("lookup")).values():
        olap.query(sql)
    cached = float(olap.db.value("SELECT sum(cached_bytes) FROM olap.tables")) / 1e6

    report = Report("load", ["seconds", "stored MB", "cache MB"])
    for name, record in records.items():
        report.add(name, record["load_s"], record["stored_mb"], cached if name == "olap" else 0)
    for label, figure, peer in (("time", "load_s", "clickhouse"), ("size", "stored_mb", "duckdb")):
        ratio = records["olap"][figure] / records[peer][figure]
        report.target(f"{label} over {peer}'s", ratio, at_most=1)
    return report
