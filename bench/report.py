"""The figures of one part of the benchmark. They are printed as Markdown as they come."""

import math
from dataclasses import dataclass, field


def readable(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass
class Report:
    title: str
    columns: list[str]
    rows: dict[str, list[float]] = field(default_factory=dict)
    targets: list[dict[str, str | float | bool]] = field(default_factory=list)
    wrong_answers: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        print()
        self._print_row(self.title, self.columns)
        self._print_row("---", ["---:"] * len(self.columns))

    def add(self, name: str, *values: float) -> None:
        self.rows[name] = list(values)
        self._print_row(name, [readable(value) for value in values])

    def target(
        self, name: str, value: float, *, at_least: float = -math.inf, at_most: float = math.inf
    ) -> None:
        goal = f"at most {at_most:g}" if math.isfinite(at_most) else f"at least {at_least:g}"
        met = at_least <= value <= at_most
        self.targets.append({"name": name, "value": value, "goal": goal, "met": met})

    def _print_row(self, name: str, cells: list[str]) -> None:
        padded = (cell.rjust(max(10, len(c))) for cell, c in zip(cells, self.columns, strict=True))
        print(f"| {name:<26} | {' | '.join(padded)} |", flush=True)
