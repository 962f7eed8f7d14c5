"""Text, JSON, array and geo filters: with their indexes, without, and on a heap table."""

import time
from pathlib import Path
from statistics import geometric_mean
from string import Template

import duckdb

from bench.report import Report
from bench.suites import SECONDS_PER_QUERY, best_time, read_queries, timed
from bench.systems import Heap
from bench.workspace import Workspace

FOLDER = Path(__file__).parent
COLUMNS = """stars int, amount numeric(12,2), body text, request text, details jsonb, tags text[],
    place point"""
INDEXES = {
    "body": ("text", "gin (to_tsvector('english', body))"),
    "request": ("trigram", "gin (request gin_trgm_ops)"),
    "details": ("json", "gin (details)"),
    "tags": ("inverted", "gin (tags)"),
    "place": ("geo", "gist (place)"),
}


def generate(workspace: Workspace, path: Path) -> tuple[str, str]:
    """Writes the rows unless they are there, and returns the place of one."""
    if not path.exists():
        db = duckdb.connect()
        for script in ("generate.sql", "search_rows.sql"):
            text = Template((FOLDER / script).read_text())
            db.execute(text.substitute(rows=workspace.rows // 4, seed=workspace.seed))
        db.execute(f"COPY reviews TO '{path}.part' (FORMAT csv, HEADER false)")
        Path(f"{path}.part").rename(path)
    with path.open() as rows:
        x, y = rows.readline().rpartition("(")[2].partition(")")[0].split(",")
    return x, y


def load(system: Heap, path: Path) -> None:
    start = time.perf_counter()
    db = system.db
    db.execute("CREATE EXTENSION IF NOT EXISTS earthdistance CASCADE")
    db.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm; CREATE EXTENSION IF NOT EXISTS olap_fdw")
    is_olap = system.database.endswith("olap")
    with db.transaction():
        if is_olap:
            db.execute(f"CREATE FOREIGN TABLE reviews ({COLUMNS}) SERVER olap")
            for column, (kind, _) in INDEXES.items():
                db.execute(f"ALTER FOREIGN TABLE reviews ALTER {column} OPTIONS (index '{kind}')")
        else:
            db.execute(f"CREATE TABLE reviews ({COLUMNS}); SET maintenance_work_mem = '1GB'")
        db.execute(f"COPY reviews FROM '{path}' (FORMAT csv)")
        for _, method in () if is_olap else INDEXES.values():
            db.execute(f"CREATE INDEX ON reviews USING {method}")
    db.execute("SELECT olap.seal('reviews')" if is_olap else "VACUUM reviews")
    db.execute("ANALYZE reviews")
    print(f"Loaded {system.database} in {time.perf_counter() - start:.0f} s", flush=True)


def time_without_indexes(olap: Heap, sql: str) -> float:
    olap.db.set("olap.enable_indexes", False)
    milliseconds = timed(olap, sql)[0]
    if milliseconds < SECONDS_PER_QUERY * 1000:
        milliseconds = best_time(olap, sql)[0]
    olap.db.set("olap.enable_indexes", True)
    return milliseconds


def measure(workspace: Workspace) -> Report:
    folder = workspace.directory / f"search-{workspace.rows}-{workspace.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    x, y = generate(workspace, folder / "reviews.csv")
    cluster = workspace.start_cluster(folder / "server")
    systems = []
    for name in ("heap", "olap"):
        if name in workspace.reload:
            cluster.run("dropdb", "--if-exists", "--force", f"search_{name}")
        cluster.run("createdb", f"search_{name}", check=False)
        systems.append(Heap(cluster, fresh=False, database=f"search_{name}"))
        if systems[-1].db.value("SELECT to_regclass('reviews')") is None:
            load(systems[-1], folder / "reviews.csv")
    heap, olap = systems

    report = Report("search (ms)", ["heap", "olap", "no index", "over heap", "speed-up"])
    for name, texts in read_queries(FOLDER / "search.sql").items():
        sql = {key: text.replace("{x}", x).replace("{y}", y) for key, text in texts.items()}
        on_heap, expected = best_time(heap, sql.get("heap", sql["sql"]))
        indexed, answer = best_time(olap, sql["sql"])
        scanned = time_without_indexes(olap, sql["sql"])
        if answer != expected or not answer or answer[0][0] == 0:
            report.wrong_answers.append(f"{name}: {answer} for {expected}")
        report.add(name, on_heap, indexed, scanned, indexed / on_heap, scanned / indexed)
    rows = report.rows.values()
    report.target("least speed-up by an index", min(row[4] for row in rows), at_least=10)
    report.target("mean time over the heap's", geometric_mean(row[3] for row in rows), at_most=1)
    sizes = "SELECT column_name, stored_bytes, index_bytes FROM olap.columns WHERE index_bytes > 0"
    for column, stored, index in olap.db.rows(sizes):
        count = workspace.rows // 4
        print(f"{column}: {stored / count:.1f} bytes a row, and {index / count:.1f} in its index")
    cluster.stop()
    return report
