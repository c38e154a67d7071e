"""Keeps each test away from the settings, credentials and data of whoever runs it."""

import os
import sys

import pytest


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setattr(sys, "path", list(sys.path))  # Loading a bot adds its folder.
    for name in [name for name in os.environ if name.startswith("SALVO_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
