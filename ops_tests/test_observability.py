"""The alert rules under promtool, and every query against a Prometheus that scrapes a loaded replica."""

import asyncio
import json
import math
import re
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from salvo._child import child_process
from salvo.load.stores.node import free_port
from salvo.server.local import LocalReplica
from support.command import salvo
from support.metrics import probe
from support.stores import back_end
from support.waiting import wait_until
from support.wire import Wire, battle, refused

ROOT = Path(__file__).parents[1]
RULES_FILE = ROOT / "deploy/observability/alerts.yaml"
RULES = {rule["alert"]: rule["expr"] for rule in yaml.safe_load(RULES_FILE.read_text())["groups"][0]["rules"]}
CASES = yaml.safe_load(Path(__file__).with_name("alert_cases.yaml").read_text())
DASHBOARD = json.loads((ROOT / "deploy/observability/dashboard.json").read_text())
QUERIES = {
    f"{panel['title']} {target['refId']}": target["expr"]
    for panel in DASHBOARD["panels"]
    for target in panel.get("targets", ())
}
VARIABLES = {"$job": "salvo", "$instance": ".*", "$__rate_interval": "5m"}


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is not installed. Run: make test-ops"
    return found


def promtool(*arguments, input=None):
    command = [program("promtool"), *arguments]
    done = subprocess.run(command, input=input, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_rules_are_well_formed():
    promtool("check", "rules", "--lint-fatal", RULES_FILE)


@pytest.mark.parametrize("alert", RULES)
def test_an_alert_fires_and_stays_quiet(alert, tmp_path):
    firing = f'count(ALERTS{{alertname="{alert}", alertstate="firing"}}) or vector(0)'
    assert CASES[alert]["fires"] and CASES[alert]["quiet"]
    tests = [
        {
            "name": f"{outcome}: {case}",
            "interval": "1m",
            "input_series": [{"series": series, "values": values} for series, values in case.items()],
            "promql_expr_test": [{"expr": firing, "eval_time": "30m", "exp_samples": [{"value": count}]}],
        }
        for outcome, count in (("fires", 1), ("quiet", 0))
        for case in CASES[alert][outcome]
    ]
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump({"rule_files": [str(RULES_FILE)], "tests": tests}))
    promtool("test", "rules", tmp_path / "cases.yaml")


@pytest.fixture(scope="module")
def replica(tmp_path_factory):
    with back_end("redis-single", tmp_path_factory.mktemp("store")) as store:
        store.nodes[0].ask("CONFIG", "SET", "maxmemory", "1gb")
        with LocalReplica(redis=store.url) as replica:
            yield replica


@pytest.fixture(scope="module")
def prometheus(replica, tmp_path_factory):
    """The address of a Prometheus that has watched a load, a ladder game, a refusal and a timeout."""
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    settings = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(RULES_FILE)],
        "scrape_configs": [{"job_name": "salvo", "static_configs": [{"targets": [replica.metrics_address]}]}],
    }
    (folder / "settings.yaml").write_text(yaml.safe_dump(settings))
    command = [
        program("prometheus"),
        f"--config.file={folder}/settings.yaml",
        f"--storage.tsdb.path={folder}/data",
        f"--web.listen-address={address}",
    ]
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("XDG_CONFIG_HOME", str(folder))
        stack.enter_context(child_process(command, stderr=stack.enter_context((folder / "log").open("wb"))))
        wait_until(lambda: is_ready(address) and values(address, "salvo_shots_total"), 60)
        salvo("load", "--server", replica.address, "--matches", 20, "--seconds", 2)
        salvo("bot", "run", "house:hunter", "--server", replica.address, "--ladder", "--games", 1)
        asyncio.run(refuse_and_time_out(replica.address))
        wait_until(lambda: any(values(address, 'salvo_matches_ended_total{reason="timeout"}')))
        yield address


async def refuse_and_time_out(address):
    ada, bob = await Wire.new(address), await Wire.new(address)
    with refused("NOT_FOUND"):
        await ada.Resign(match_id="none")
    match_id, *_ = await battle(ada, bob, time_control={"shot_ms": 50, "reserve_ms": 100})
    await ada.wait_for(match_id, "ended")


def is_ready(address):
    with suppress(OSError):
        return probe(address, "/-/ready")[0] == 200


def ask(address, path, **parameters):
    status, text = probe(address, f"/api/v1/{path}?{urlencode(parameters)}")
    assert status == 200, text
    return json.loads(text)["data"]


def filled(query):
    return re.sub(r"\$\w+", lambda variable: VARIABLES[variable[0]], query)


def values(address, query):
    return [float(series["value"][1]) for series in ask(address, "query", query=query)["result"]]


def test_the_metrics_follow_the_conventions(replica, prometheus):
    promtool("check", "metrics", input=probe(replica.metrics_address, "/metrics")[1] + "\n")


@pytest.mark.parametrize("panel", QUERIES)
def test_a_dashboard_query_returns_data(prometheus, panel):
    found = values(prometheus, filled(QUERIES[panel]))
    assert found and all(map(math.isfinite, found))


def test_the_dashboard_s_menus_offer_the_service_and_its_replica(replica, prometheus):
    menus = [it["query"] for it in DASHBOARD["templating"]["list"] if it["type"] == "query"]
    asked = [re.fullmatch(r"label_values\((.*), (\w+)\)", filled(menu)).groups() for menu in menus]
    offered = [ask(prometheus, f"label/{label}/values", **{"match[]": series}) for series, label in asked]
    assert offered == [["salvo"], [replica.metrics_address]]


@pytest.mark.parametrize("alert", RULES)
def test_what_an_alert_compares_with_its_threshold_has_data(prometheus, alert):
    measure = re.fullmatch(r"(.*) (?:==|>) [0-9.]+", RULES[alert])[1]
    found = values(prometheus, measure.replace(" or vector(0)", ""))
    assert found and all(map(math.isfinite, found))


def test_a_healthy_service_fires_no_alert(prometheus):
    (group,) = ask(prometheus, "rules")["groups"]
    assert {rule["name"]: rule["health"] for rule in group["rules"]} == dict.fromkeys(RULES, "ok")
    assert [rule["name"] for rule in group["rules"] if rule["state"] == "firing"] == []
