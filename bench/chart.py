"""Draws the suites of a results file as an SVG bar chart."""

from typing import Any

from bench.report import readable

CHARTED_SUITES = ("scan", "lookup")
# In the order of the bars. The colours stay apart for colour-blind readers.
SYSTEMS = {
    "olap": ("olap_fdw", "#0072b2"),
    "duckdb": ("DuckDB", "#e69f00"),
    "clickhouse": ("ClickHouse", "#999999"),
}
WIDTH, LABEL_WIDTH, BARS_WIDTH = 760, 160, 520
BAR_HEIGHT, GAP, HEADING_HEIGHT = 11, 9, 34


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{content}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR_HEIGHT - 1}" fill="{colour}"/>'


def query_bars(name: str, times: dict[str, float], top: int) -> list[str]:
    shapes = [text(LABEL_WIDTH - 8, top + 2 * BAR_HEIGHT - 2, name, 'text-anchor="end"')]
    for position, (system, milliseconds) in enumerate(times.items()):
        y, width = top + position * BAR_HEIGHT, BARS_WIDTH * milliseconds / max(times.values())
        shapes.append(box(LABEL_WIDTH, y, max(width, 1), SYSTEMS[system][1]))
        label = f"{readable(milliseconds)} ms"
        shapes.append(text(LABEL_WIDTH + width + 5, y + BAR_HEIGHT - 2, label, 'font-size="10"'))
    return shapes


def draw(results: dict[str, Any]) -> str:
    title = f"{results['rows']:,} rows. Shorter is faster; each query has its own scale."
    shapes, y = [text(10, 20, title)], 32
    for position, (label, colour) in enumerate(SYSTEMS.values()):
        x = LABEL_WIDTH + position * 110
        shapes += [box(x, y, 14, colour), text(x + 19, y + BAR_HEIGHT - 1, label)]
    for suite in CHARTED_SUITES:
        if report := results["parts"].get(suite):
            y += HEADING_HEIGHT
            shapes.append(text(10, y - 8, suite, 'font-weight="bold" font-size="14"'))
            for name, values in report["rows"].items():
                measured = dict(zip(report["columns"], values, strict=True))
                if name != "mean ratio":
                    shapes += query_bars(
                        name, {s: measured[s] for s in SYSTEMS if s in measured}, y
                    )
                    y += len(SYSTEMS) * BAR_HEIGHT + GAP
    return document(shapes, y + GAP)


def document(shapes: list[str], height: int) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
