import secrets

import pytest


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
