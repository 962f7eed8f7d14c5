"""Many small queries: rates under pgbench, and the cost of a long segment list."""

import re

from bench.report import Report
from bench.workspace import Workspace
from harness import Cluster

SECONDS = 10
ACCOUNT_TOTAL = """\\set account random(0, 99999)
SELECT count(*), sum(amount) FROM events WHERE account_id = :account"""
ONE_COUNTRY = """\\set first random(65, 74)
\\set second random(65, 84)
SELECT count(*), sum(amount) FROM events WHERE country = chr(:first) || chr(:second)"""
SEGMENT_ROWS = 1000


def rate(cluster: Cluster, database: str, script: str, clients: int) -> float:
    """Transactions a second, after a warm-up."""
    options = ["-n", "-M", "prepared", f"--client={clients}", f"--jobs={min(clients, 2)}", "-f-"]
    for seconds in (SECONDS // 5, SECONDS):
        run = cluster.run(
            "pgbench", *options, f"-T{seconds}", database=database, stdin=f"{script};\n"
        )
    return float(re.findall(r"^tps = ([\d.]+)", run.stdout, re.MULTILINE)[0])


def rates(workspace: Workspace) -> Report:
    heap, olap = workspace.heap, workspace.olap
    report = Report("pgbench (queries/s)", ["8 clients", "200 clients"])
    for name, system, script in (
        ("SELECT 1", olap, "SELECT 1"),
        ("account_total, heap", heap, ACCOUNT_TOTAL),
        ("account_total", olap, ACCOUNT_TOTAL),
        ("one_country", olap, ONE_COUNTRY),
    ):
        report.add(name, *(rate(system.cluster, system.database, script, n) for n in (8, 200)))
    for name, baseline, factor in (
        ("account_total", "account_total, heap", 3),
        ("one_country", "SELECT 1", 0.1),
    ):
        few, many = report.rows[name]
        report.target(f"{name} over {baseline}", few / report.rows[baseline][0], at_least=factor)
        report.target(f"{name}: 200 clients over 8", many / few, at_least=0.7)
    return report


def segments(workspace: Workspace) -> Report:
    cluster = workspace.olap.cluster
    cluster.run("dropdb", "--if-exists", "--force", "segments")
    report = Report("one lookup", ["segments", "not pruned", "microseconds"])
    with cluster.create_database("segments") as db:
        for count in (20, 2000):
            table, last = f"in_{count}", count * SEGMENT_ROWS - 1
            db.execute(
                f"CREATE FOREIGN TABLE {table} (id int, amount int) SERVER olap "
                f"OPTIONS (sort_by 'id', segment_rows '{SEGMENT_ROWS}')"
            )
            db.execute(f"INSERT INTO {table} SELECT i, i % 97 FROM generate_series(0, {last}) i")
            db.execute(f"SELECT olap.seal('{table}')")
            lookup = f"SELECT amount FROM {table} WHERE id = "
            (node,) = db.olap_nodes(f"{lookup}{last // 2}", analyze=True)
            total, pruned = node["Segments Total"], node["Segments Pruned"]
            per_second = rate(cluster, "segments", f"\\set id random(0, {last})\n{lookup}:id", 1)
            report.add(table, total, total - pruned, 1e6 / per_second)
    cluster.run("dropdb", "--force", "segments")
    few, many = (row[-1] for row in report.rows.values())
    report.target("2,000 segments over 20", many / few, at_most=3)
    return report
