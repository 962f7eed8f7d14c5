"""The star-tree's size against the throughput that it buys, for several split thresholds."""

import math
import time

from bench.chart import document, text
from bench.report import Report, readable
from bench.suites import suite_queries
from bench.systems import Olap
from bench.workspace import Workspace

# A full cube splits every node of more than one record.
THRESHOLDS = {"T = 10,000": 10_000, "T = 1,000": 1000, "T = 100": 100, "full cube": 1}
SECONDS = 0.5
LEFT, TOP, WIDTH, HEIGHT = 70, 40, 480, 260


def rate(olap: Olap, sql: str) -> float:
    olap.query(sql)
    count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS:
        olap.query(sql)
        count += 1
    return count / elapsed


def measure(workspace: Workspace) -> Report:
    olap, queries = workspace.olap, suite_queries("cube")
    report = Report("star-tree (queries/s)", ["stored MB", "geometric mean", *queries])
    for name, threshold in THRESHOLDS.items():
        # Rolled back, so that the other parts find the table as it was loaded.
        with olap.db.transaction(force_rollback=True):
            olap.db.execute(
                f"ALTER FOREIGN TABLE events OPTIONS (star_tree_leaf_rows '{threshold}')"
            )
            olap.db.execute("SELECT olap.compact('events')")
            size = float(olap.db.value("SELECT sum(stored_bytes) FROM olap.star_trees")) / 1e6
            if size == 0:
                raise SystemExit("leaf_rows needs more rows: no segment's tree would pay")
            rates = [rate(olap, sql) for sql in queries.values()]
        report.add(name, size, math.prod(rates) ** (1 / len(rates)), *rates)
    olap.db.execute("VACUUM")
    return report


def draw(report: Report, rows: int) -> str:
    most_size, most_rate = (1.2 * max(row[n] for row in report.rows.values()) for n in (0, 1))
    bottom = TOP + HEIGHT
    shapes = [
        text(10, 20, f"{rows:,} rows. Queries a second (geometric mean) against stored size."),
        f'<path d="M{LEFT} {TOP}V{bottom}h{WIDTH}" fill="none" stroke="black"/>',
    ]
    for share in (0, 0.5, 1):
        size, speed = f"{readable(share * most_size)} MB", readable(share * most_rate)
        shapes.append(text(LEFT + share * WIDTH, bottom + 16, size, 'text-anchor="middle"'))
        shapes.append(text(LEFT - 6, bottom - share * HEIGHT + 4, speed, 'text-anchor="end"'))
    for name, (megabytes, per_second, *_) in report.rows.items():
        x, y = LEFT + WIDTH * megabytes / most_size, bottom - HEIGHT * per_second / most_rate
        shapes.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="#0072b2"/>')
        shapes.append(text(x + 8, y + 4, name))
    return document(shapes, bottom + 30)
