"""TPC-H with lineitem and orders as olap tables, against an indexed heap and DuckDB."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import duckdb

from bench.report import Report
from bench.suites import best_time, read_queries
from bench.systems import Rows
from bench.workspace import Workspace
from harness import Cluster, Connection

MONEY = "numeric(15,2)"
COLUMNS = {
    "region": "r_regionkey int, r_name text, r_comment text",
    "nation": "n_nationkey int, n_name text, n_regionkey int, n_comment text",
    "supplier": f"""s_suppkey int, s_name text, s_address text, s_nationkey int, s_phone text,
        s_acctbal {MONEY}, s_comment text""",
    "customer": f"""c_custkey int, c_name text, c_address text, c_nationkey int, c_phone text,
        c_acctbal {MONEY}, c_mktsegment text, c_comment text""",
    "part": f"""p_partkey int, p_name text, p_mfgr text, p_brand text, p_type text, p_size int,
        p_container text, p_retailprice {MONEY}, p_comment text""",
    "partsupp": f"""ps_partkey int, ps_suppkey int, ps_availqty int, ps_supplycost {MONEY},
        ps_comment text""",
    "orders": f"""o_orderkey bigint, o_custkey int, o_orderstatus text, o_totalprice {MONEY},
        o_orderdate date, o_orderpriority text, o_clerk text, o_shippriority int, o_comment text""",
    "lineitem": f"""l_orderkey bigint, l_partkey int, l_suppkey int, l_linenumber int,
        l_quantity {MONEY}, l_extendedprice {MONEY}, l_discount {MONEY}, l_tax {MONEY},
        l_returnflag text, l_linestatus text, l_shipdate date, l_commitdate date,
        l_receiptdate date, l_shipinstruct text, l_shipmode text, l_comment text""",
}
# The primary key, and then the foreign keys and dates that queries search by.
HEAP_INDEXES = {
    "region": ["r_regionkey"],
    "nation": ["n_nationkey"],
    "supplier": ["s_suppkey", "s_nationkey"],
    "customer": ["c_custkey", "c_nationkey"],
    "part": ["p_partkey"],
    "partsupp": ["ps_partkey, ps_suppkey", "ps_suppkey"],
    "orders": ["o_orderkey", "o_custkey", "o_orderdate"],
    "lineitem": ["l_orderkey, l_linenumber", "l_partkey, l_suppkey", "l_suppkey", "l_shipdate"],
}
# The sort column, and those with an inverted index.
OLAP_TABLES = {
    "orders": ("o_orderkey", ["o_custkey"]),
    "lineitem": ("l_orderkey", ["l_partkey", "l_suppkey"]),
}
SECONDS_PER_QUERY = 1


@dataclass
class Database:
    name: str
    db: Connection | duckdb.DuckDBPyConnection

    def query(self, sql: str) -> Rows:
        return list(self.db.execute(sql).fetchall())


def load_heap(db: Connection, data: Path) -> None:
    """The small tables, which both sides share, go to the schema public."""
    for table, columns in COLUMNS.items():
        name = f"as_heap.{table}" if table in OLAP_TABLES else table
        db.execute(f"CREATE TABLE {name} ({columns})")
        db.execute(f"COPY {name} FROM '{data / table}.csv' (FORMAT csv, HEADER)")
        primary, *others = HEAP_INDEXES[table]
        db.execute(f"ALTER TABLE {name} ADD PRIMARY KEY ({primary})")
        for key in others:
            db.execute(f"CREATE INDEX ON {name} ({key})")
        db.execute(f"VACUUM ANALYZE {name}")


def load_olap(db: Connection, data: Path) -> None:
    for table, (order, indexed) in OLAP_TABLES.items():
        name = f"as_olap.{table}"
        options = f"OPTIONS (sort_by '{order}')"
        db.execute(f"CREATE FOREIGN TABLE {name} ({COLUMNS[table]}) SERVER olap {options}")
        for column in indexed:
            db.execute(f"ALTER FOREIGN TABLE {name} ALTER {column} OPTIONS (index 'inverted')")
        db.execute(f"COPY {name} FROM '{data / table}.csv' (FORMAT csv, HEADER)")
        db.execute(f"SELECT olap.seal('{name}'); ANALYZE {name}")


def load(cluster: Cluster, duck: duckdb.DuckDBPyConnection, data: Path, scale: float) -> None:
    print(f"Generating and loading TPC-H at scale {scale:g}", flush=True)
    subprocess.run(["tpchgen-cli", "csv", "-q", "-s", f"{scale:g}", "-o", data], check=True)
    with cluster.connect() as db:
        db.execute("CREATE EXTENSION olap_fdw; CREATE SCHEMA as_heap; CREATE SCHEMA as_olap")
        db.execute("SET maintenance_work_mem = '1GB'")
        load_heap(db, data)
        load_olap(db, data)
        db.execute("CHECKPOINT")
    for table, columns in COLUMNS.items():
        duck.execute(f"CREATE TABLE {table} ({columns})")
        duck.execute(f"COPY {table} FROM '{data / table}.csv' (HEADER)")
    duck.execute("CHECKPOINT")
    shutil.rmtree(data)


def open_databases(workspace: Workspace, scale: float) -> list[Database]:
    folder = workspace.directory / f"tpch-{scale:g}"
    loaded = folder / "loaded"
    if not loaded.exists() or "olap" in workspace.reload:
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "postgres").mkdir(parents=True)
    cluster = workspace.start_cluster(folder / "postgres")
    duck = duckdb.connect(str(folder / "tpch.duckdb"))
    duck.execute("SET enable_progress_bar = false")
    if not loaded.exists():
        load(cluster, duck, folder / "data", scale)
        loaded.touch()
    databases = [Database("duckdb", duck)]
    for name in ("heap", "olap"):
        db = cluster.connect()
        db.execute(f"SET search_path = as_{name}, public")
        databases.append(Database(name, db))
    return databases


def queries() -> dict[str, str]:
    return {name: t["sql"] for name, t in read_queries(Path(__file__).with_suffix(".sql")).items()}


def measure(workspace: Workspace, scale: float, only: list[str]) -> Report:
    databases = open_databases(workspace, scale)
    columns = [*(database.name for database in databases), "olap/heap", "olap/duckdb"]
    report = Report(f"tpch, scale {scale:g} (ms)", columns)
    for name, sql in queries().items():
        if only and name not in only:
            continue
        duck, heap, olap = (best_time(database, sql, SECONDS_PER_QUERY) for database in databases)
        # As text, so that a numeric's scale counts.
        if repr(olap[1]) != repr(heap[1]):
            report.wrong_answers.append(f"{name} in olap")
        report.add(name, duck[0], heap[0], olap[0], olap[0] / heap[0], olap[0] / duck[0])
    if not only:
        by_column = list(zip(*report.rows.values(), strict=True))
        report.add("geometric mean", *map(geometric_mean, by_column))
        report.target("mean speed-up over the heap", 1 / geometric_mean(by_column[3]), at_least=3)
        report.target("worst time over the heap's", max(by_column[3]), at_most=1.5)
    return report
