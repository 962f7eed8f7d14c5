"""Runs cases on a table and its heap twin, and judges results, errors and plans."""

from collections import Counter
from dataclasses import dataclass
from random import Random

import psycopg

from differential.cases import Case
from differential.comparison import Result, Row, difference
from differential.tables import Table
from harness import Connection
from harness.connection import plan_nodes

RAISES = """
CREATE FUNCTION raises(expression text, message text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    one heap.t;
BEGIN
    FOR one IN SELECT * FROM heap.t LOOP
        BEGIN
            EXECUTE format('SELECT %s FROM (SELECT ($1).*) AS t', expression) USING one;
        EXCEPTION WHEN OTHERS THEN
            IF SQLSTATE || ' ' || SQLERRM = message THEN
                RETURN true;
            END IF;
        END;
    END LOOP;
    RETURN false;
END $$
"""
# Plan nodes that do work which the engine should have done.
FALLBACK_NODES = {"Aggregate", "Group", "Unique", "Sort", "Incremental Sort", "Limit", "ProjectSet"}


@dataclass(frozen=True)
class Failure:
    """The SQLSTATE and message of a query that failed."""

    text: str


class Twins:
    def __init__(self, db: Connection, table: Table) -> None:
        self._db = db
        self._table = table
        # How the cases ended, so that a generator that makes only errors or empty results shows.
        self.tally: Counter[str] = Counter()

    def load(self, random: Random) -> None:
        for statement in [*self._table.script, RAISES]:
            self._db.execute(statement)
        self._db.execute("SET statement_timeout = '60s'; SET jit = off")
        ids = [1, self._table.rows, *(random.randint(0, self._table.rows) for _ in range(20))]
        for column in self._table.columns:
            column.samples = self._db.column(
                f"SELECT {column.name}::text FROM heap.t "
                f"WHERE id = ANY (%s) AND {column.name} IS NOT NULL ORDER BY id",
                [ids],
            )

    def fault(self, case: Case) -> str | None:
        """Says what olap does wrong in this case, if anything."""
        on_olap = self._run_all(case, "twin")
        ran = isinstance(on_olap[0], Result)
        fallback = (self._fallback(case) or self._unused_tree(case)) if ran else None
        for execution, heap in enumerate(self._run_all(case, "heap")):
            olap = on_olap[execution]
            if isinstance(heap, Result) and isinstance(olap, Result):
                self.tally["rows" if heap.rows else "no rows"] += 1
                fault = self._result_fault(case, execution, heap, olap)
            else:
                self.tally["error"] += 1
                fault = self._error_fault(case, execution, heap, olap)
            if fault:
                return fault
        return fallback

    def _run_all(self, case: Case, schema: str) -> list[Result | Failure]:
        self._db.execute("; ".join(case.setup(schema)))
        return [self._run(case.statement(execution)) for execution in case.executions]

    def _run(self, statement: str) -> Result | Failure:
        try:
            cursor = self._db.execute(statement)
        except psycopg.Error as error:
            if self._db.broken:
                raise
            return Failure(f"{error.sqlstate} {error.diag.message_primary}")
        cursor.nextset()
        result = cursor.pgresult
        assert result and cursor.description
        # As the server wrote them, so that no conversion hides a scale or a sign.
        columns = [
            [
                None if (value := result.get_value(row, column)) is None else value.decode()
                for row in range(result.ntuples)
            ]
            for column in range(result.nfields)
        ]
        types = [column.type_display for column in cursor.description]
        return Result(types, list(zip(*columns, strict=True)))

    def _result_fault(self, case: Case, execution: int, heap: Result, olap: Result) -> str | None:
        query = case.query

        def rows_before_limit() -> list[Row]:
            unlimited = self._run(case.with_values(query.body, execution))
            # If a row past the limit fails, nothing tells which rows olap could have chosen.
            return unlimited.rows if isinstance(unlimited, Result) else olap.rows

        pool = rows_before_limit if query.limit else None
        return difference(heap, olap, query.outputs, query.order, pool)

    def _error_fault(
        self, case: Case, execution: int, heap: Result | Failure, olap: Result | Failure
    ) -> str | None:
        """Which row fails first is open, and so is whether a row that is not needed fails."""
        query = case.query

        def some_row_raises(failure: Failure, expressions: list[str]) -> bool:
            return any(
                self._db.value("SELECT raises(%s, %s)", [sql, failure.text])
                for sql in (case.with_values(sql, execution) for sql in expressions)
                if isinstance(self._run(f"SELECT count({sql}) FROM t"), Failure)
            )

        if isinstance(heap, Failure) and heap.text.startswith("42"):
            return f"the generated query is invalid: {heap.text}"
        if isinstance(olap, Failure):
            may_differ = isinstance(heap, Failure) or query.limit
            if heap == olap or (may_differ and some_row_raises(olap, query.make.made)):
                return None
        elif isinstance(heap, Failure) and (query.limit or some_row_raises(heap, query.skippable)):
            return None
        heap_text, olap_text = (o.text if isinstance(o, Failure) else "none" for o in (heap, olap))
        return f"error: heap has {heap_text}; olap has {olap_text}"

    def _unused_tree(self, case: Case) -> str | None:
        if case.query.star_tree is None or not case.query.is_pushable:
            return None
        unusable = self._db.value(
            "SELECT count(*) FROM olap.star_trees WHERE tree = %s AND state <> 'built'",
            [case.query.star_tree],
        )
        unusable += self._db.value("SELECT count(*) FROM olap.segments WHERE deleted_rows > 0")
        for node in self._db.olap_nodes(case.plannable(0), analyze=True):
            served = node.get("Star-Tree Segments", 0)
            self.tally["star-tree"] += served > 0
            if node["Segments Total"] - node["Segments Pruned"] - served > unusable:
                return f"fallback: star-tree {case.query.star_tree} was not used"
        return None

    def _fallback(self, case: Case) -> str | None:
        if case.query.must_join:
            scans = self._db.olap_nodes(case.plannable(0))
            joins = any("join" in scan["Pushed Down"] for scan in scans)
            self.tally["joined"] += joins
            if scans and not joins:
                return f"fallback: {[scan.get('Not Pushed Down') for scan in scans]}"
        if not case.query.is_pushable:
            return None
        nodes = list(plan_nodes(self._db.plan(case.plannable(0))))
        # A condition that is always false leaves no scan to push anything into.
        if not any(node["Node Type"] in ("Foreign Scan", "Custom Scan") for node in nodes):
            return None
        left = [reason for node in nodes for reason in node.get("Not Pushed Down", [])]
        left += [n["Node Type"] for n in nodes if n["Node Type"] in FALLBACK_NODES or "Filter" in n]
        self.tally["pushed down"] += not left
        return f"fallback: {left}" if left else None
