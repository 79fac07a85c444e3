import json
import logging

import httpx
import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from hitl_site.logs import Formatter
from tests.support import demo, site
from tests.support.console import eventually


@pytest.fixture(scope="module")
def watched(django_db_setup):
    with site.fresh_console(HITL_METRICS_TOKEN="scraper", HITL_LOG_LEVEL="info", HITL_LOG_FORMAT="json") as console:
        console.paused = console.serve().api("shop").start("simple", {"value": "Confidential?"}, key="Confidential")
        console.failed = console.api("shop").start("unanswerable")
        yield console


def scrape(console, token):
    return httpx.get(f"{console.url}/metrics", headers={"Authorization": f"Bearer {token}"}, trust_env=False)


def test_metrics_need_a_token_that_sees_everything(watched):
    tokens = ("wrong", watched.tokens["ana"], watched.tokens["iris"], "scraper")
    assert [scrape(watched, each).status_code for each in tokens] == [401, 403, 200, 200]


def test_metrics_tell_of_reviews_runs_failures_and_sockets(watched):
    def once_both_runs_are_reported():
        families = text_string_to_metric_families(scrape(watched, "scraper").text)
        values = {sample.name: sample.value for family in families for sample in family.samples}
        return values.get("hitl_run_seconds_count") == 2 and values

    headers = {"Authorization": f"Bearer {watched.tokens['ana']}"}
    with connect(f"ws://127.0.0.1:{watched.port}/ws/reviews/", additional_headers=headers, proxy=None):
        values = eventually(once_both_runs_are_reported)
    for name in ("open_reviews", "thread_failures_total", "sockets", "workers"):
        assert values[f"hitl_{name}"] == 1
    assert values["hitl_oldest_review_age_seconds"] > 0 == values["hitl_job_lag_seconds"]
    assert 'alt="True"' in demo.Visitor(watched.url, "iris").page("/admin/reviews/worker/")


def test_logs_are_json_with_ids_and_no_content(watched):
    lines = [json.loads(line) for line in watched.log.splitlines() if line.startswith("{")]
    told = {(line.get("thread"), line.get("event", line["level"])) for line in lines}
    assert told >= {(watched.paused["id"], "review.opened"), (watched.failed["id"], "warning")}
    assert "procrastinate" not in watched.log
    assert "Confidential" not in watched.log and watched.tokens["shop"] not in watched.log


def test_an_errors_text_stays_out_of_the_log():
    error = ValueError("Confidential")
    record = logging.makeLogRecord({"msg": "It failed", "levelname": "ERROR", "exc_info": (ValueError, error, None)})
    assert json.loads(Formatter(as_json=True).format(record))["error"] == "ValueError"
    assert "It failed error=ValueError stack=" in Formatter(as_json=False).format(record)


def test_the_openapi_document_describes_every_endpoint_with_examples_that_fit(watched):
    document = httpx.get(f"{watched.url}/api/v1/openapi.json", trust_env=False).json()
    assert document["paths"].keys() >= {"/api/v1/threads", "/hooks/{name}"}
    assert all(f"GET {path}" in document["info"]["description"] for path in ("/healthz", "/readyz", "/metrics"))
    for operation in (each for path in document["paths"].values() for each in path.values()):
        assert operation["description"]
        for part in (operation.get("requestBody", {}), *operation["responses"].values()):
            for media in part.get("content", {}).values():
                assert media["example"]
                jsonschema.validate(media["example"], media.get("schema", {}) | {"components": document["components"]})
