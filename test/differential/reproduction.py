"""A psql script that shows a fault in an empty database."""

from differential.cases import Case
from differential.tables import Table
from harness import REPOSITORY


def write_reproduction(name: str, fault: str, table: Table, case: Case | None) -> str:
    """Writes the script under build/differential/, and returns it."""
    path = REPOSITORY / "build" / "differential" / f"{name}.sql"
    statements = ["CREATE EXTENSION IF NOT EXISTS olap_fdw", "SET TimeZone = 'UTC'", *table.script]
    if case:
        for schema in ("heap", "twin"):
            statements += [*case.setup(schema), *map(case.statement, case.executions)]
        statements.append(f"EXPLAIN (ANALYZE) {case.plannable(0)}")
    comments = [*fault.splitlines(), f"scripts/scratch --set olap.max_workers=0 psql -qf {path}"]
    script = "".join(f"-- {line}\n" for line in comments) + "".join(f"{s};\n" for s in statements)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(script)
    return script
