"""Checks that includes point down the layers, and that the engine never sees PostgreSQL."""

import re
from collections.abc import Iterator
from pathlib import Path

# Lowest first. A file may include its own layer and those before it.
ENGINE_LAYERS = [
    *("abi", "runtime", "numeric", "values", "sketch", "segment", "index"),
    *(
        "expr",
        "scan",
        "sort",
        "group",
        "cube",
        "join",
        "query",
        "write",
        "verify",
        "decode",
        "stream",
    ),
]
SHIM_LAYERS = [
    *("bridge", "terms", "store", "expression", "workload", "aggregates", "star", "modify", "ddl"),
    *("executor", "planner", "partitions", "stream", "workers", "admin"),
]
ENGINE_HEADER = "engine/olap_engine.h"
# PostgreSQL's other headers compile only after one of these.
POSTGRES_HEADER = re.compile(r"(^|/)(postgres\w*|c|fmgr|pg_config|libpq-fe)\.h$")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def layer_fault(layers: list[str], own: str, included: str) -> str | None:
    if included in layers and layers.index(included) > layers.index(own):
        return f"layer {own} lies below {included}"
    return None


def engine_fault(layer: str, header: str) -> str | None:
    top, _, rest = header.partition("/")
    if POSTGRES_HEADER.search(header) or top in SHIM_LAYERS:
        return "the engine must not see PostgreSQL or the shim"
    return layer_fault(ENGINE_LAYERS, layer, rest.partition("/")[0]) if top == "engine" else None


def shim_fault(layer: str, header: str) -> str | None:
    top = header.partition("/")[0]
    if top == "engine" and header != ENGINE_HEADER:
        return f"the shim sees the engine only through {ENGINE_HEADER}"
    # PostgreSQL has an executor/ folder too.
    return layer_fault(SHIM_LAYERS, layer, top) if Path("src", header).exists() else None


def faults(path: Path) -> Iterator[str]:
    """One message for each forbidden include of a file, given relative to the repository."""
    in_engine = path.is_relative_to("src/engine")
    layers, fault_of = (ENGINE_LAYERS, engine_fault) if in_engine else (SHIM_LAYERS, shim_fault)
    folders = path.parent.parts[2 if in_engine else 1 :]
    layer = folders[0] if folders else layers[-1]
    if layer not in layers:
        yield f"{path}: the folder {layer} is not a layer in scripts/layers.py"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if (include := INCLUDE.match(line)) and (fault := fault_of(layer, include[1])):
            yield f"{path}:{number}: includes {include[1]}, but {fault}"
