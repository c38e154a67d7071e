import json
import secrets
from pathlib import Path

import pytest
from typer.testing import CliRunner

from salvo.cli.main import app


@pytest.fixture
def user(server, monkeypatch):
    """A user whom the shared server has never seen, and whose commands go to it."""
    name = f"u{secrets.token_hex(4)}"
    monkeypatch.setenv("LOGNAME", name)
    monkeypatch.setenv("SALVO_SERVER", server.address)
    return name


@pytest.fixture
def fleet_file(tmp_path):
    path = tmp_path / "fleet.txt"
    path.write_text("A1-A5\nB1-B4\nC1-C3\nD1-D3\nE1-E2\n")
    return path


@pytest.fixture
def salvo(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, input=None):
        done = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run


@pytest.fixture
def save(salvo):
    def save(*records):
        Path("games.json").write_text("".join(json.dumps(record) + "\n" for record in records))
        return "games.json"

    return save
