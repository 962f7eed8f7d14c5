"""Checks that the engine defines each type once. The linker would silently mix two of one name."""

import re
from collections.abc import Iterator
from pathlib import Path

NAMESPACE = re.compile(r"namespace ?([\w:]*) ?\{$")
DEFINITION = re.compile(
    r"(?:class|struct|enum class) (?:alignas\S+ |\[\[\S+ )?(\w+)(?: final)?(?: :.*)? \{"
)


def linked_types(path: Path) -> Iterator[str]:
    """The qualified names of a formatted file's outermost types, but for its private ones."""
    namespaces: list[str] = []
    for line in path.read_text().splitlines():
        if opened := NAMESPACE.match(line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := DEFINITION.match(line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def faults(files: list[Path]) -> Iterator[str]:
    homes: dict[str, Path] = {}
    for path in files:
        for name in linked_types(path):
            if homes.setdefault(name, path) != path:
                yield f"{path}: {name} is also defined in {homes[name]}"
