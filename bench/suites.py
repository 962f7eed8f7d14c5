"""Times the same queries on the same rows in several systems, and compares their answers."""

import datetime
import math
import re
import time
from decimal import Decimal
from pathlib import Path
from statistics import geometric_mean
from typing import Any, Protocol

from bench.report import Report
from bench.systems import Rows, System

SUITES = {path.stem: path for path in sorted(Path(__file__).parent.glob("suites/*.sql"))}
PEERS = ("duckdb", "clickhouse")
RUNS = 7
SECONDS_PER_QUERY = 3
BASIC_QUERIES = ["sums", "filtered_sum", "by_country", "by_customer"]
# olap's time over the faster peer's.
MEAN_RATIO_TARGETS = {"scan": 0.7, "scan_variants": 0.7, "lookup": 0.08, "cube": 0.1}
MEAN_RATIO_TARGETS |= {"join": 0.6, "join_variants": 0.6}
WORST_RATIO_TARGETS = {"scan": 1.5, "scan_variants": 1.5, "lookup": 0.5}
WORST_RATIO_TARGETS |= {"join": 1.5, "join_variants": 1.5}


def read_queries(path: Path) -> dict[str, dict[str, str]]:
    """Maps each query's name to its text ('sql') and any per-system spelling of it."""
    queries = {}
    for block in path.read_text().split("-- name: ")[1:]:
        name, sql, *_ = block.splitlines()
        queries[name] = {"sql": sql} | dict(re.findall(r"^-- (\w+): (.*)$", block, re.MULTILINE))
    return queries


def read_suite(suite: str) -> dict[str, dict[str, str]]:
    return read_queries(SUITES[suite])


def suite_queries(suite: str) -> dict[str, str]:
    return {name: texts["sql"] for name, texts in read_suite(suite).items()}


def same_value(left: Any, right: Any) -> bool:
    if isinstance(left, datetime.date) or isinstance(right, datetime.date):
        return f"{left} 00:00:00"[:19] == f"{right} 00:00:00"[:19]
    if isinstance(left, float) or isinstance(right, float):
        return None not in (left, right) and math.isclose(float(left), float(right), rel_tol=1e-9)
    if isinstance(left, Decimal) and isinstance(right, Decimal):
        return left == right
    return bool(str(left) == str(right) or left == right)


def same_rows(left: Rows, right: Rows) -> bool:
    return len(left) == len(right) and all(
        same_value(a, b)
        for one, other in zip(left, right, strict=True)
        for a, b in zip(one, other, strict=True)
    )


class Queried(Protocol):
    def query(self, sql: str) -> Rows: ...


def timed(system: Queried, sql: str) -> tuple[float, Rows]:
    """One run's milliseconds, and its answer."""
    start = time.perf_counter()
    rows = system.query(sql)
    return (time.perf_counter() - start) * 1000, rows


def best_time(system: Queried, sql: str, seconds: float = SECONDS_PER_QUERY) -> tuple[float, Rows]:
    """The best of several runs after a warm-up."""
    deadline = time.perf_counter() + seconds
    system.query(sql)
    runs = [timed(system, sql)]
    while len(runs) < RUNS and time.perf_counter() < deadline:
        runs.append(timed(system, sql))
    return min(milliseconds for milliseconds, _ in runs), runs[-1][1]


def run_suite(suite: str, systems: list[System], only: list[str]) -> Report:
    """`systems` include DuckDB, whose answers count as right, and olap."""
    report = Report(f"{suite} (ms)", [*(system.name for system in systems), "olap ratio"])
    ratios: dict[str, dict[str, float]] = {system.name: {} for system in systems}
    for system in systems:
        system.allow_preaggregation(suite == "cube")
    for name, texts in read_suite(suite).items():
        if only and name not in only:
            continue
        results = {s.name: best_time(s, texts.get(s.name, texts["sql"])) for s in systems}
        fastest_peer = min(results[peer][0] for peer in PEERS if peer in results)
        for system_name, (milliseconds, rows) in results.items():
            ratios[system_name][name] = milliseconds / fastest_peer
            if not same_rows(rows, results["duckdb"][1]):
                report.wrong_answers.append(f"{name} in {system_name}")
        report.add(name, *(time for time, _ in results.values()), ratios["olap"][name])
    if not only:
        add_summary(report, suite, ratios)
    return report


def add_summary(report: Report, suite: str, ratios: dict[str, dict[str, float]]) -> None:
    means = {name: geometric_mean(of_system.values()) for name, of_system in ratios.items()}
    report.add("mean ratio", *means.values(), means["olap"])
    if suite in MEAN_RATIO_TARGETS:
        report.target("mean ratio", means["olap"], at_most=MEAN_RATIO_TARGETS[suite])
    if suite in WORST_RATIO_TARGETS:
        worst = max(ratios["olap"].values())
        report.target("worst ratio", worst, at_most=WORST_RATIO_TARGETS[suite])
    if suite == "scan":
        basic = geometric_mean(ratios["olap"][name] for name in BASIC_QUERIES)
        report.target(f"mean ratio of {', '.join(BASIC_QUERIES)}", basic, at_most=1)
    if suite == "lookup" and "heap" in means:
        report.target("mean time over the indexed heap's", means["olap"] / means["heap"], at_most=1)
