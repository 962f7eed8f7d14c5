"""Compares two results as text, allowing only what PostgreSQL itself leaves open."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from differential.outputs import Output

Row = tuple[str | None, ...]


@dataclass(frozen=True)
class Result:
    types: list[str]
    rows: list[Row]


def without_trailing_zeros(text: str) -> str:
    return re.sub(r"\.0+\b|(\.\d*[1-9])0+\b", r"\1", text)


# By family: one spelling for all values that are equal.
CANONICAL: dict[str, Callable[[str], str]] = {
    "float": lambda text: "0" if text == "-0" else text,
    "numeric": without_trailing_zeros,
    "jsonb": without_trailing_zeros,
    "interval": lambda text: "1 day" if text == "24:00:00" else text,
    "caseless": str.lower,
    "char": lambda text: text.rstrip(" "),
}


def canonical(value: str | None, output: Output) -> str | None:
    return value if value is None else CANONICAL.get(output.family, str)(value)


def is_close(left: str | None, right: str | None, tolerance: float) -> bool:
    if left is None or right is None or left == right:
        return left == right
    return math.isclose(float(left), float(right), rel_tol=1e-9, abs_tol=tolerance)


def unmatched(rows: list[Row], pool: list[Row], outputs: Sequence[Output]) -> list[Row]:
    """The rows that find no partner in the pool. Each row of the pool serves once."""
    inexact = [n for n, output in enumerate(outputs) if output.tolerance]

    def exact_part(row: Row) -> Row:
        return tuple(
            canonical(value, output) if output.is_representative else value
            for value, output in zip(row, outputs, strict=True)
            if not output.tolerance
        )

    wanted, offered = Counter(rows), Counter(pool)
    if not (wanted - offered):
        return []
    partners = defaultdict(list)
    for row in (offered - wanted).elements():
        partners[exact_part(row)].append(row)
    alone = []
    for row in (wanted - offered).elements():
        candidates = partners[exact_part(row)]
        for position, other in enumerate(candidates):
            if all(is_close(row[n], other[n], outputs[n].tolerance) for n in inexact):
                del candidates[position]
                break
        else:
            alone.append(row)
    return alone


def difference(
    heap: Result,
    olap: Result,
    outputs: Sequence[Output],
    order: Sequence[int] = (),
    rows_before_limit: Callable[[], list[Row]] | None = None,
) -> str | None:
    """Says how olap's result is wrong, if it is. A LIMIT may choose any among tied rows."""
    if heap == olap:
        return None
    if heap.types != olap.types:
        return f"types: heap has {heap.types}, olap has {olap.types}"
    extra = unmatched(olap.rows, heap.rows, outputs)
    if extra and rows_before_limit:
        extra = unmatched(olap.rows, rows_before_limit(), outputs)
    if extra or len(heap.rows) != len(olap.rows):
        missing = unmatched(heap.rows, olap.rows, outputs)
        return (
            f"rows: heap has {len(heap.rows)}, olap has {len(olap.rows)}\n"
            f"{len(missing)} only in heap: {sorted(missing, key=str)[:4]}\n"
            f"{len(extra)} only in olap: {sorted(extra, key=str)[:4]}"
        )
    for position, (expected, found) in enumerate(zip(heap.rows, olap.rows, strict=True)):
        for n in order:
            if expected[n] != found[n] and (
                canonical(expected[n], outputs[n]) != canonical(found[n], outputs[n])
            ):
                return f"order: row {position} is {expected} in heap, {found} in olap"
    return None
