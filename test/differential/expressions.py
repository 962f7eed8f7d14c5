"""Random typed expressions over a table, from the templates of the grammar."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from differential.columns import Column
from differential.datatypes import FAMILY_TYPES, NATIVE_FAMILIES, literal
from differential.grammar import ANY_FAMILY, CHOICES, COMPARISONS, TEMPLATES
from differential.tables import Table

PLACEHOLDER = re.compile(r"<([=!]?)([a-z_]+)>")


@dataclass(frozen=True)
class Expression:
    sql: str
    family: str
    column: Column | None = None


@dataclass(frozen=True)
class Parameter:
    type_name: str
    # One for each execution.
    values: tuple[str, str]


class Expressions:
    """Makes the expressions of one query, and remembers them and their parameters."""

    def __init__(self, random: Random, table: Table, *, prepared: bool) -> None:
        self.random = random
        self.table = table
        self.parameters: list[Parameter] = []
        self.made: list[str] = []
        self._prepared = prepared
        self._last_columns: dict[str, Column] = {}

    def any(self, *families: str) -> Expression:
        """A column or a shallow expression, of one of these families or of any."""
        column = self.random.choice(self.table.columns_of(*families or FAMILY_TYPES))
        if self.random.random() < 0.55:
            return Expression(column.name, column.type.family, column)
        family = self.random.choice(families or [column.type.family, *NATIVE_FAMILIES])
        return Expression(self.of(family, self.random.choice([1, 1, 2, 3])), family)

    def of(self, family: str, depth: int) -> str:
        if family == "bool" and self.random.random() < 0.6:
            return self.comparison(depth)
        if depth == 0 and self.table.columns_of(family):
            return self.column(family)
        if depth < 0 or (depth == 0 and family not in TEMPLATES):
            return self.column(family) if self.table.columns_of(family) else self.constant(family)
        templates = [t for t in TEMPLATES.get(family, []) if self._has_columns_for(t)]
        if not templates or (depth > 0 and self.random.random() < 0.2):
            templates = ANY_FAMILY
        return self.expand(self.random.choice(templates), depth, family)

    def comparison(self, depth: int) -> str:
        family = self.random.choice(self.table.columns).type.family
        return self.expand(self.random.choice(COMPARISONS), depth, family)

    def condition_on(self, column: Column, template: str | None = None) -> str:
        """A comparison of the bare column, such as an index can serve."""
        template = (template or self.random.choice(COMPARISONS)).replace("<same>", self.use(column))
        return self.expand(template, 0, column.type.family)

    def predicate(self, terms: int, columns: Sequence[Column] = ()) -> str:
        """That many conditions under AND, OR and NOT; only on these columns, if any are given."""
        if terms == 1 and columns:
            return self.condition_on(self.random.choice(columns))
        if terms == 1:
            return self.of("bool", self.random.choice([1, 1, 1, 2]))
        left = self.random.randint(1, terms - 1)
        form = self.random.choice(["({} AND {})", "({} OR {})"] * 2 + ["(NOT ({} OR {}))"])
        return form.format(self.predicate(left, columns), self.predicate(terms - left, columns))

    def column(self, family: str) -> str:
        return self.use(self.random.choice(self.table.columns_of(family)))

    def use(self, column: Column) -> str:
        self._last_columns[column.type.family] = column
        return column.name

    def constant(self, family: str) -> str:
        """Mostly a value that the column last used holds, at times in another type's range."""
        column = self._last_columns.get(family)
        if column and column.samples and self.random.random() < 0.75:
            kind, values = column.type, column.samples
        else:
            kind = self.random.choice(FAMILY_TYPES[family])
            held = [v for c in self.table.columns if c.type == kind for v in c.samples[:3]]
            values = [*kind.oddities * 3, *kind.extremes, *held]
        type_name = re.sub(r"\(.*| COLLATE.*", "", kind.name.replace("char(4)", "bpchar"))
        first, second = (
            literal(self.random.choice(values) if values and chance > 0.03 else None, type_name)
            for chance in (self.random.random(), self.random.random())
        )
        return self.parameter(type_name, first, second)

    def parameter(self, type_name: str, first: str, second: str) -> str:
        """A parameter with these values if the query is prepared, else the first value."""
        if not self._prepared:
            return first
        self.parameters.append(Parameter(type_name, (first, second)))
        return f"${len(self.parameters)}"

    def expand(self, template: str, depth: int, same: str = "") -> str:
        def fill(placeholder: re.Match[str]) -> str:
            mark, name = placeholder[1], same if placeholder[2] == "same" else placeholder[2]
            if name in CHOICES:
                return self.random.choice(CHOICES[name])
            if mark:
                return self.constant(name) if mark == "=" else self.column(name)
            return self.of(name, depth - 1)

        sql = f"({PLACEHOLDER.sub(fill, template)})"
        self.made.append(sql)
        return sql

    def _has_columns_for(self, template: str) -> bool:
        needed = [name for mark, name in PLACEHOLDER.findall(template) if mark == "!"]
        return all(self.table.columns_of(family) for family in needed)
