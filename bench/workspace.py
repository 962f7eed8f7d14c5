"""The generated rows and the systems that hold them. What an earlier run loaded is used again."""

import json
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from typing import TypeVar

import duckdb
import psutil

from bench.systems import COLUMNS, ClickHouse, DuckDB, Heap, Olap, System
from harness import Cluster, Installation

S = TypeVar("S", bound=System)

# Both servers have these; every olap.* setting keeps its default.
SERVER_SETTINGS = {
    "fsync": "on",
    "dynamic_shared_memory_type": "posix",
    "shared_buffers": f"{min(4096, psutil.virtual_memory().total // 2**20 // 5)}MB",
    "max_wal_size": "8GB",
    "max_connections": 250,
    "work_mem": "1GB",
    "jit": "off",
}


@dataclass
class Workspace:
    """Each system is opened, and loaded if need be, when it is first asked for."""

    directory: Path
    rows: int
    seed: int
    reload: list[str]
    installation: Installation
    cleanup: ExitStack
    soak_seconds: int

    @cached_property
    def duckdb(self) -> DuckDB:
        return self._open("duckdb", lambda folder, _: DuckDB(folder))

    @cached_property
    def clickhouse(self) -> ClickHouse:
        return self._open("clickhouse", lambda folder, _: ClickHouse(folder))

    @cached_property
    def heap(self) -> Heap:
        return self._open("heap", lambda folder, fresh: Heap(self.start_cluster(folder), fresh))

    @cached_property
    def olap(self) -> Olap:
        return self._open("olap", lambda folder, fresh: Olap(self.start_cluster(folder), fresh))

    def system(self, name: str) -> System:
        opened: System = getattr(self, name)
        return opened

    def load_record(self, name: str) -> dict[str, float]:
        """`load_s` and `stored_mb`, as measured when the system was loaded."""
        self.system(name)
        return dict(json.loads((self.directory / f"{name}.json").read_text()))

    def events_file(self) -> Path:
        self._generate()
        return self._data / "events.csv"

    @property
    def _data(self) -> Path:
        return self.directory / f"data-{self.rows}-{self.seed}"

    def _generate(self) -> None:
        if (self._data / "complete").exists():
            return
        print(f"Generating {self.rows:,} rows in {self._data}", flush=True)
        self._data.mkdir(parents=True, exist_ok=True)
        script = Template(Path(__file__).with_name("generate.sql").read_text())
        db = duckdb.connect()
        db.execute(script.substitute(rows=self.rows, seed=self.seed))
        for table in COLUMNS:
            db.execute(f"COPY {table} TO '{self._data / table}.csv' (HEADER false)")
        (self._data / "complete").touch()

    def start_cluster(self, folder: Path) -> Cluster:
        cluster = Cluster(self.installation, SERVER_SETTINGS, directory=folder)
        return self.cleanup.enter_context(cluster)

    def _open(self, name: str, connect: Callable[[Path, bool], S]) -> S:
        folder, record = self.directory / name, self.directory / f"{name}.json"
        if (
            name not in self.reload
            and record.exists()
            and json.loads(record.read_text())["data"] == self._data.name
            and any(folder.glob("*"))
        ):
            return connect(folder, False)
        self._generate()
        print(f"Loading {name}", flush=True)
        record.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        system = connect(folder, True)
        start = time.perf_counter()
        system.load(self._data)
        seconds = round(time.perf_counter() - start, 1)
        facts = {"data": self._data.name, "load_s": seconds, "stored_mb": system.size() // 10**6}
        record.write_text(json.dumps(facts))
        return system
