"""A generated query, what is needed to judge its result, and the clauses that all shapes share."""

from dataclasses import dataclass, field

from differential.expressions import Expressions
from differential.outputs import Output


@dataclass
class Query:
    make: Expressions
    outputs: list[Output] = field(default_factory=list)
    # All but the LIMIT clause.
    body: str = ""
    limit: str = ""
    # The positions of the outputs by which the rows are sorted.
    order: list[int] = field(default_factory=list)
    # False if PostgreSQL may filter, group, sort or limit above the engine.
    is_pushable: bool = True
    # True if the engine must run one of its joins at least.
    must_join: bool = False
    # Settings such as enable_hashjoin that are off for the olap table.
    disabled_joins: list[str] = field(default_factory=list)
    # Expressions of the WHERE clause that another condition may spare from being evaluated.
    skippable: list[str] = field(default_factory=list)
    # The number of a star-tree that must serve in every segment that has it.
    star_tree: int | None = None
    # Those that the shape needs; the others are drawn at random.
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def sql(self) -> str:
        return self.body + self.limit

    def select(self, outputs: list[Output], rest: str, keyword: str = "SELECT") -> None:
        self.outputs = outputs
        self.is_pushable &= not any(output.may_fall_back for output in outputs)
        items = ", ".join(f"{output.sql} AS o{n}" for n, output in enumerate(outputs, 1))
        self.body = f"{keyword} {items} {rest}"

    def source(self, filter_chance: float = 0.7) -> str:
        """The FROM and WHERE clauses."""
        random = self.make.random
        table = random.choice(["t"] * 5 + ["(SELECT * FROM t) AS source"])
        if random.random() > filter_chance:
            return f"FROM {table}"
        known, terms = len(self.make.made), random.choice([1, 1, 1, 2, 2, 3, 5])
        predicate = self.make.predicate(terms)
        if terms > 1 or " BETWEEN " in predicate:
            self.skippable += self.make.made[known:]
        return f"FROM {table} WHERE {predicate}"

    def add_order(self) -> None:
        random = self.make.random
        exact = [n for n, output in enumerate(self.outputs) if not output.tolerance]
        self.order = random.sample(exact, min(len(exact), random.choice([1, 1, 2, 3])))
        self.is_pushable &= all(self.outputs[n].is_sortable for n in self.order)
        directions = ["", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
        keys = ", ".join(f"{n + 1}{random.choice(directions)}" for n in self.order)
        self.body += f" ORDER BY {keys}" if keys else ""

    def add_limit(self) -> None:
        random = self.make.random
        counts = random.choices(["0", "1", "3", "10", "10", "100", "3000"], k=2)
        self.limit = f" LIMIT {self.make.parameter('bigint', *counts)}"
        if random.random() < 0.25:
            self.limit += f" OFFSET {random.choice([1, 5, 200])}"

    def maybe_order_and_limit(self) -> None:
        if self.make.random.random() < 0.55:
            self.add_order()
        if self.make.random.random() < (0.7 if self.order else 0.1):
            self.add_limit()
