"""Runs the benchmark, or some of its parts. Exits with 1 after a wrong answer."""

import argparse
import json
import os
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import asdict
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bench import (
    advice,
    changes,
    chart,
    leaf_rows,
    many_streams,
    scaling,
    search,
    serving,
    shards,
    storage,
    streaming,
    tpch,
    upsert,
)
from bench.report import Report, readable
from bench.suites import SUITES, read_suite, run_suite
from bench.workspace import Workspace
from harness import REPOSITORY, temporary_installation

DEFAULT_ROWS = 20_000_000
SYSTEM_NAMES = ["duckdb", "clickhouse", "heap", "olap"]
MEASUREMENTS = {
    "threads": scaling.threads,
    "bandwidth": scaling.bandwidth,
    "spill": scaling.spill,
    "export": scaling.export,
    "rates": serving.rates,
    "segments": serving.segments,
    "load": storage.load,
    "estimate": advice.estimate,
    "upsert": upsert.measure,
    "deleted": changes.deleted,
    "inserts": changes.inserts,
    "wal": changes.wal,
    "cold": scaling.cold,
    "drain": streaming.drain,
    "freshness": streaming.freshness,
    "many_streams": many_streams.many_streams,
    "soak": many_streams.soak,
    "growth": scaling.growth,
    "leaf_rows": leaf_rows.measure,
    "shards": shards.measure,
    "search": search.measure,
    "advice": advice.advise,
}
PARTS = [*SUITES, *MEASUREMENTS, "tpch"]
ON_DEMAND = ["tpch", "growth", "leaf_rows", "soak", "shards", "search", "advice"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        default=[part for part in PARTS if part not in ON_DEMAND],
        help=f"of {', '.join(PARTS)}; by default all but {', '.join(ON_DEMAND)}",
    )
    for option, explanation in {
        "--systems": "for suites, beside duckdb and olap; default: clickhouse, for lookup heap too",
        "--queries": "only these of the suites; such a run is not saved",
        "--reload": "systems to load anew, or all",
    }.items():
        parser.add_argument(
            option,
            type=lambda names: names.replace(",", " ").split(),
            default=[],
            metavar="A,B",
            help=explanation,
        )
    parser.add_argument("--rows", type=int, default=DEFAULT_ROWS)
    parser.add_argument("--soak-seconds", type=int, default=900)
    parser.add_argument("--scale", type=float, default=1, help="of TPC-H (%(default)s)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(tempfile.gettempdir()) / "yardstick",
        help="where data and results stay (%(default)s)",
    )
    arguments = parser.parse_args()
    if arguments.reload == ["all"]:
        arguments.reload = SYSTEM_NAMES
    for given, known in (
        (arguments.parts, PARTS),
        (arguments.systems + arguments.reload, SYSTEM_NAMES),
        (arguments.queries, [*(q for suite in SUITES for q in read_suite(suite)), *tpch.queries()]),
    ):
        if unknown := set(given) - set(known):
            parser.error(f"{unknown.pop()} is not one of {', '.join(known)}")
    return arguments


def run_part(part: str, workspace: Workspace, arguments: argparse.Namespace) -> Report:
    if part in MEASUREMENTS:
        return MEASUREMENTS[part](workspace)
    if part == "tpch":
        return tpch.measure(workspace, arguments.scale, arguments.queries)
    others = arguments.systems or (["clickhouse", "heap"] if part == "lookup" else ["clickhouse"])
    names = [name for name in SYSTEM_NAMES if name in ("duckdb", "olap", *others)]
    return run_suite(part, [workspace.system(name) for name in names], arguments.queries)


def save(part: str, report: Report, workspace: Workspace) -> None:
    """Replaces this part in the results of this data set, and draws the chart again."""
    path = workspace.directory / f"results-{workspace.rows}-{workspace.seed}.json"
    results: dict[str, Any] = (
        json.loads(path.read_text()) if path.exists() else {"rows": workspace.rows, "parts": {}}
    )
    results["parts"][part] = asdict(report) | {
        "measured": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "cores": os.cpu_count(),
        "versions": {name: version(name) for name in ("duckdb", "chdb-core")},
    }
    workspace.directory.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results, indent=1) + "\n")
    folder = REPOSITORY / "docs" if workspace.rows == DEFAULT_ROWS else workspace.directory
    if part == "leaf_rows":
        (folder / "star-tree.svg").write_text(leaf_rows.draw(report, workspace.rows))
    if part in chart.CHARTED_SUITES:
        (folder / "benchmarks.svg").write_text(chart.draw(results))


def print_verdicts(reports: dict[str, Report]) -> None:
    print("\n| Part | Measure | Result | Target | Met |\n|---|---|---:|---|---|")
    for part, report in reports.items():
        for target in report.targets:
            value, verdict = readable(float(target["value"])), "yes" if target["met"] else "NO"
            print(f"| {part} | {target['name']} | {value} | {target['goal']} | {verdict} |")
    for part, report in reports.items():
        for wrong in report.wrong_answers:
            print(f"WRONG ANSWER in {part}: {wrong}")


def main() -> int:
    arguments = parse_arguments()
    reports = {}
    with temporary_installation() as installation, ExitStack() as cleanup:
        workspace = Workspace(
            arguments.work.resolve(),
            arguments.rows,
            arguments.seed,
            arguments.reload,
            installation,
            cleanup,
            arguments.soak_seconds,
        )
        for part in arguments.parts:
            reports[part] = run_part(part, workspace, arguments)
            if not arguments.queries:
                save(part, reports[part], workspace)
    print_verdicts(reports)
    return 1 if any(report.wrong_answers for report in reports.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
