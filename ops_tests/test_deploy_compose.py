"""The compose file, as Compose itself reads it. That needs no container engine."""

import json
import os
import secrets
import subprocess

import pytest

from salvo.server.settings import Settings
from support.image import PROJECT

SECRETS = {"STORE_PASSWORD": secrets.token_hex(32), "SALVO_OPERATOR_TOKEN": secrets.token_hex(32)}


def config(variables):
    command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, cwd=PROJECT, env=environment, capture_output=True, text=True)


def test_it_is_valid_publishes_on_loopback_alone_and_gives_settings_that_the_server_takes():
    done = config(SECRETS)
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {"127.0.0.1"}
    given = {
        name.removeprefix("SALVO_").lower(): value for name, value in services["salvo"]["environment"].items()
    }
    settings = Settings(listen="0.0.0.0:50051", **given)
    assert settings.redis.get_secret_value() == f"redis://:{SECRETS['STORE_PASSWORD']}@store:6379"
    assert SECRETS["STORE_PASSWORD"] in services["store"]["command"]


@pytest.mark.parametrize("name", SECRETS)
def test_no_secret_has_a_default(name):
    done = config({**SECRETS, name: ""})
    assert done.returncode and name in done.stderr


def test_a_host_runs_only_when_asked_for_and_has_no_way_to_the_store():
    assert "host" not in json.loads(config(SECRETS).stdout)["services"]
    services = json.loads(config(SECRETS | {"COMPOSE_PROFILES": "hosting"}).stdout)["services"]
    assert not any(secret in json.dumps(services["host"]) for secret in SECRETS.values())
    assert services["host"]["networks"].keys() <= services["salvo"]["networks"].keys()
    assert services["host"]["networks"].keys().isdisjoint(services["store"]["networks"])
