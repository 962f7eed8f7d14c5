"""A psycopg connection with short ways to fetch results and to read plans."""

from collections.abc import Iterator
from typing import Any

import psycopg
from psycopg.abc import Params
from psycopg.rows import TupleRow

PlanNode = dict[str, Any]


def plan_nodes(node: PlanNode) -> Iterator[PlanNode]:
    """The node and all below it, from the top."""
    yield node
    for child in node.get("Plans", []):
        yield from plan_nodes(child)


class Connection(psycopg.Connection[TupleRow]):
    def rows(self, query: str, params: Params | None = None) -> list[TupleRow]:
        return self.execute(query, params).fetchall()

    def column(self, query: str, params: Params | None = None) -> list[Any]:
        return [value for (value,) in self.rows(query, params)]

    def value(self, query: str, params: Params | None = None) -> Any:
        """The result of a query that returns exactly one row of one column."""
        (value,) = self.column(query, params)
        return value

    def set(self, name: str, value: object) -> None:
        """Changes a setting for the rest of the session."""
        self.execute("SELECT set_config(%s, %s, false)", (name, str(value)))

    def plan(self, query: str, params: Params | None = None, *, analyze: bool = False) -> PlanNode:
        explained = self.value(f"EXPLAIN (FORMAT JSON, ANALYZE {analyze}) {query}", params)
        top: PlanNode = explained[0]["Plan"]
        return top

    def olap_nodes(
        self, query: str, params: Params | None = None, *, analyze: bool = False
    ) -> list[PlanNode]:
        """The nodes of the query's plan that run in the engine, with their EXPLAIN properties."""
        nodes = plan_nodes(self.plan(query, params, analyze=analyze))
        return [node for node in nodes if "Pushed Down" in node or "Not Pushed Down" in node]

    def pushed_down(self, query: str, params: Params | None = None) -> list[str]:
        """What EXPLAIN lists under `Pushed Down`, over all nodes."""
        nodes = self.olap_nodes(query, params)
        return [step for node in nodes for step in node.get("Pushed Down", [])]
