"""A case is a query, the settings under which it runs, and the way in which it is sent."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from differential.cubes import cube
from differential.dashboards import DASHBOARD_WEIGHTS
from differential.expressions import Expressions
from differential.grammar import ZONES
from differential.joins import JOIN_METHODS, LOOPED_ROWS, correlated, joined
from differential.query import Query
from differential.shapes import SHAPE_WEIGHTS
from differential.tables import LEAST_MEMORY, Table

Shape = Callable[[Query], None]
WEIGHTS: dict[Shape, float] = {
    **SHAPE_WEIGHTS,
    **DASHBOARD_WEIGHTS,
    cube: 12,
    joined: 20,
    correlated: 2,
}

SETTINGS = {
    "TimeZone": ["UTC"] * 3 + ZONES,
    "olap.max_threads": ["1", "2", "3", "4"],
    "olap.simd": ["widest", "widest", "avx2", "off"],
    "olap.enable_indexes": ["on", "on", "on", "off"],
    "olap.enable_pushdown": ["on"] * 30 + ["off"],
    "olap.query_memory": ["1GB", "1GB", LEAST_MEMORY],
    "plan_cache_mode": ["force_generic_plan"] * 4 + ["force_custom_plan"],
}


@dataclass
class Case:
    query: Query
    settings: dict[str, str]
    through_cursor: bool

    @property
    def executions(self) -> range:
        return range(2 if self.query.make.parameters else 1)

    def setup(self, schema: str) -> list[str]:
        """Statements after which `statement` reads the table in that schema."""
        statements = ["CLOSE ALL", "DEALLOCATE ALL", f"SET search_path = {schema}, public"]
        statements += [f"SET {name} = '{value}'" for name, value in self.settings.items()]
        # Where the engine does not join, PostgreSQL would resort to a nested loop.
        affordable = self.query.must_join or self.query.make.table.rows < LOOPED_ROWS
        disabled = self.query.disabled_joins if schema == "twin" and affordable else []
        statements += [f"SET {method} = {method not in disabled}" for method in JOIN_METHODS]
        if parameters := self.query.make.parameters:
            types = ", ".join(parameter.type_name for parameter in parameters)
            statements.append(f"PREPARE q ({types}) AS {self.query.sql}")
        return statements

    def plannable(self, execution: int) -> str:
        if parameters := self.query.make.parameters:
            return f"EXECUTE q ({', '.join(p.values[execution] for p in parameters)})"
        return self.query.sql

    def statement(self, execution: int) -> str:
        if self.through_cursor:
            return f"DECLARE c CURSOR WITH HOLD FOR {self.query.sql}; FETCH ALL FROM c"
        return self.plannable(execution)

    def with_values(self, sql: str, execution: int) -> str:
        """A part of the query, with that execution's values in place of parameters."""
        parameters = self.query.make.parameters
        return re.sub(r"\$(\d+)", lambda n: f"({parameters[int(n[1]) - 1].values[execution]})", sql)


def draw_case(random: Random, table: Table, shape: Shape | None = None) -> Case:
    prepared = random.random() < 0.25
    query = Query(Expressions(random, table, prepared=prepared))
    (shape or random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0])(query)
    settings = {name: random.choice(values) for name, values in SETTINGS.items()} | query.settings
    query.is_pushable &= settings["olap.enable_pushdown"] == "on"
    query.must_join &= settings["olap.enable_pushdown"] == "on"
    return Case(query, settings, through_cursor=not prepared and random.random() < 0.04)
