"""How scans behave with more threads, more rows, less memory and an empty cache."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import psutil

from bench.report import Report
from bench.suites import BASIC_QUERIES, best_time, same_rows, suite_queries, timed
from bench.systems import Olap
from bench.workspace import Workspace
from harness import REPOSITORY, Connection

SCAN = suite_queries("scan")
SMALL_MEMORY_MB = 64


def scanning(workspace: Workspace) -> Olap:
    """The olap system, in a new session that does not pre-aggregate."""
    workspace.olap.reconnect()
    workspace.olap.allow_preaggregation(False)
    return workspace.olap


def explained(olap: Olap, sql: str, counter: str) -> float:
    return float(sum(node.get(counter, 0) for node in olap.db.olap_nodes(sql, analyze=True)))


def peak_private_mb(db: Connection, sql: str) -> float:
    """The most anonymous memory that the backend holds, sampled while it runs the statement."""
    backend, peak = psutil.Process(db.info.backend_pid), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(db.execute, sql)
        while not peak or not running.done():
            memory = backend.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.001)
        running.result()
    # Samples can miss a short peak. The kernel's own misses none, but includes mapped files.
    status = Path(f"/proc/{backend.pid}/status").read_text()
    high_water = int(status.partition("VmHWM:")[2].split()[0]) * 1024
    return max(peak, high_water - backend.memory_info().shared) / 2**20


def threads(workspace: Workspace) -> Report:
    olap = scanning(workspace)
    report = Report("threads (ms)", ["one", "two", "speed-up"])
    for name in BASIC_QUERIES:
        times = []
        for count in (1, 2):
            olap.db.set("olap.max_threads", count)
            times.append(best_time(olap, SCAN[name])[0])
        report.add(name, *times, times[0] / times[1])
    olap.reconnect()
    speed_up = geometric_mean(row[-1] for row in report.rows.values())
    report.target("mean speed-up of two threads", speed_up, at_least=1.6)
    return report


def bandwidth(workspace: Workspace) -> Report:
    olap = scanning(workspace)
    memory = float(subprocess.check_output(REPOSITORY / "build" / "engine" / "memory_bandwidth"))
    report = Report("bandwidth", ["encoded MB", "ms", "GB/s", "memory GB/s"])
    for name in ("sums", "filtered_sum"):
        milliseconds, _ = best_time(olap, SCAN[name])
        encoded = explained(olap, SCAN[name], "Encoded Bytes Read")
        rate = encoded / milliseconds * 1000
        report.add(name, encoded / 1e6, milliseconds, rate / 1e9, memory / 1e9)
        report.target(f"{name}: share of the memory bandwidth", rate / memory, at_least=0.5)
    return report


def spill(workspace: Workspace) -> Report:
    sql, answers = SCAN["by_pair"], []
    default = scanning(workspace).db.value("SHOW olap.query_memory")
    report = Report("by_pair", ["ms", "private MB", "spilled MB"])
    for name, limit in {"default": default, "limited": f"{SMALL_MEMORY_MB}MB"}.items():
        olap = scanning(workspace)
        olap.db.set("olap.query_memory", limit)
        private = peak_private_mb(olap.db, sql)
        milliseconds, rows = best_time(olap, sql)
        answers.append(rows)
        report.add(
            f"{name}, {limit}", milliseconds, private, explained(olap, sql, "Spilled") / 1024
        )
    olap.reconnect()
    (default_time, _, _), (limited_time, private, _) = report.rows.values()
    if not same_rows(*answers):
        report.wrong_answers.append("by_pair with little memory")
    report.target("time over the default's", limited_time / default_time, at_most=3)
    report.target("private memory (MB)", private, at_most=2 * SMALL_MEMORY_MB)
    return report


def growth(workspace: Workspace) -> Report:
    sizes = (workspace.rows // 4, workspace.rows // 4 * 10)
    systems = [
        scanning(replace(workspace, directory=workspace.directory / f"growth-{rows}", rows=rows))
        for rows in sizes
    ]
    report = Report("growth (ms)", [*(f"{rows:,} rows" for rows in sizes), "factor"])
    for name, sql in SCAN.items():
        small, large = (best_time(system, sql)[0] for system in systems)
        report.add(name, small, large, large / small)
    report.target("worst factor", max(row[-1] for row in report.rows.values()), at_most=13)
    return report


def export(workspace: Workspace) -> Report:
    sql = "COPY (SELECT * FROM events) TO '/dev/null'"
    systems = (workspace.heap, workspace.olap)
    report = Report("COPY TO", ["seconds", "private MB"])
    for system in systems:
        system.reconnect()
        private = peak_private_mb(system.db, sql)
        start = time.perf_counter()
        system.db.execute(sql)
        report.add(system.name, time.perf_counter() - start, private)
    ratio = report.rows["olap"][0] / report.rows["heap"][0]
    report.target("time over the heap's", ratio, at_most=1)
    return report


def empty_caches(olap: Olap) -> None:
    """A restart empties olap's cache and shared buffers; the kernel is told to forget the files."""
    olap.cluster.stop()
    for path in olap.cluster.data_directory.glob("base/[0-9]*/*"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    olap.cluster.start()


def cold(workspace: Workspace) -> Report:
    olap = workspace.olap
    report = Report("cold cache (ms)", ["first run", "warm"])
    for name, sql in (SCAN | suite_queries("lookup")).items():
        empty_caches(olap)
        first, _ = timed(scanning(workspace), sql)
        report.add(name, first, best_time(olap, sql)[0])
    return report
