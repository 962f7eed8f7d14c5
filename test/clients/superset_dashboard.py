"""Draws a Superset dashboard over a live stream in Chromium, checks it, and saves its picture."""

import json
import secrets
import shutil
import time
from typing import Any

from playwright.sync_api import Page, Response, sync_playwright

from clients.superset_server import running_superset
from harness import Cluster, Connection, temporary_installation
from harness.sharded import LOOPBACK
from kafka.mock_broker import MockBroker
from scripts.demo import GENERATOR, SCHEMA, live_stream

PICTURE = "docs/superset.png"
CHARTS_AREA: Any = {"x": 32, "y": 0, "width": 1052, "height": 496}
# The browser reaches nothing but Superset.
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
]
REVENUE = {"expressionType": "SQL", "sqlExpression": "sum(amount)", "label": "revenue"}
CHARTS: dict[str, dict[str, object]] = {
    "Events a second, by device": {
        "viz_type": "echarts_timeseries_line",
        "x_axis": "ts",
        "time_grain_sqla": "PT1S",
        "metrics": ["count"],
        "groupby": ["device"],
        "show_legend": True,
        "adhoc_filters": [
            {
                "expressionType": "SQL",
                "clause": "WHERE",
                "sqlExpression": "ts BETWEEN now() - interval '5 min' AND now() - interval '2 s'",
            }
        ],
    },
    "Top five countries by revenue": {
        "viz_type": "echarts_timeseries_bar",
        "x_axis": "country",
        "metrics": [REVENUE],
        "row_limit": 5,
        "x_axis_sort": "revenue",
        "x_axis_sort_asc": False,
        "show_legend": False,
    },
}


def call(page: Page, path: str, body: object = None) -> Any:
    response = page.request.fetch(f"/api/v1/{path}", method="POST" if body else "GET", data=body)
    assert response.ok, response.text()
    return response.json()


def log_in(page: Page, password: str) -> None:
    page.goto("/login/")
    page.fill("#username", "admin")
    page.fill("#password", password)
    page.press("#password", "Enter")
    page.wait_for_url("**/welcome/")


def make_dashboard(page: Page, cluster: Cluster) -> int:
    uri = f"postgresql://bi@/demo?host={cluster.directory}"
    database = call(page, "database/", {"database_name": "olap", "sqlalchemy_uri": uri})["id"]
    tables = call(page, f"database/{database}/tables/?q=(schema_name:public)")["result"]
    assert "events" in [table["value"] for table in tables], tables
    table = {"database": database, "schema": "public", "table_name": "events"}
    dataset = call(page, "dataset/", table)["id"]
    layout = {"dashboard_title": "Live events", "published": True}
    dashboard: int = call(page, "dashboard/", layout)["id"]
    for title, form in CHARTS.items():
        chart = {
            "slice_name": title,
            "viz_type": form["viz_type"],
            "datasource_id": dataset,
            "datasource_type": "table",
            "dashboards": [dashboard],
            "params": json.dumps({**form, "datasource": f"{dataset}__table"}),
        }
        call(page, "chart/", chart)
    return dashboard


def draw(page: Page, dashboard: int) -> list[Any]:
    """Opens the dashboard, and returns each chart's query and data, the longest data first."""
    responses: list[Response] = []
    # Playwright marks its handlers, which a built-in method does not allow.
    page.on("response", lambda response: responses.append(response))  # noqa: PLW0108
    page.goto(f"/superset/dashboard/{dashboard}/?standalone=1&force=true")
    page.locator(".chart-container canvas").nth(len(CHARTS) - 1).wait_for()
    page.wait_for_timeout(2000)  # the charts' animation
    results = [r.json()["result"][0] for r in responses if "/api/v1/chart/data" in r.url]
    return sorted(results, key=lambda result: -len(result["data"]))


def check(db: Connection, earlier: list[Any], later: list[Any]) -> None:
    (series, top), (later_series, later_top) = earlier, later
    assert len(later_series["data"]) > len(series["data"]) > len(top["data"]) == 5
    assert later_top["data"][0]["revenue"] > top["data"][0]["revenue"]
    for query in (series["query"], top["query"]):
        (node,) = db.olap_nodes(query)
        print(f"\n{query.strip()}\nPushed Down: {', '.join(node['Pushed Down'])}")
        assert {"aggregate", "sort", "limit"} <= set(node["Pushed Down"])
        assert "Not Pushed Down" not in node


def main() -> None:
    password = secrets.token_hex()
    with (
        temporary_installation() as installation,
        MockBroker(compression="lz4") as broker,
        Cluster(installation) as cluster,
        cluster.create_database("demo") as db,
    ):
        broker.create_topic("events", partitions=4)
        db.execute(SCHEMA.format(brokers=broker.address) + GENERATOR)
        db.execute("CREATE ROLE bi LOGIN; GRANT SELECT ON events TO bi")
        with (
            live_stream(cluster.connect("demo"), broker),
            running_superset(password) as address,
            sync_playwright() as playwright,
        ):
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=BROWSER_FLAGS
            )
            page = browser.new_page(base_url=address, viewport={"width": 1600, "height": 520})
            log_in(page, password)
            dashboard = make_dashboard(page, cluster)
            earlier = draw(page, dashboard)
            time.sleep(3)
            check(db, earlier, draw(page, dashboard))
            page.screenshot(path=PICTURE, clip=CHARTS_AREA)
    print(f"\nThe charts follow the stream. Their picture is in {PICTURE}.")


if __name__ == "__main__":
    main()
