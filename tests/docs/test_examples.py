"""The examples run as their own instructions say."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import google.protobuf
import grpc
from typer.testing import CliRunner

from salvo.cli.main import app
from support.command import objects, salvo

ROOT = Path(__file__).parents[2]
HUNTER = "exec:" + shlex.join(["node", str(ROOT / "examples/hunter.js")])


def test_the_javascript_bot_hunts_offline():
    [score] = objects(salvo("score", HUNTER, "--rules", "classic", "--games", 20, "--seed", 1, "--json"))
    assert score["games"] == 20 and score["mean_shots"] < 70


def test_the_javascript_bot_plays_several_matches_at_once_online(server):
    series = "--against house:random --rules russian --games 3 --concurrency 3 --json"
    done = CliRunner().invoke(app, ["bot", "run", HUNTER, "--server", server.address, *series.split()])
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.exit_code, [record["reason"] for record in records]) == (0, ["fleet_sunk"] * 3)
    assert records[0]["players"][0].startswith("hunter")


def test_a_client_needs_only_stubs_generated_from_the_proto_files(server, tmp_path):
    protoc = "-m", "grpc_tools.protoc", "-I", ROOT / "proto", "--python_out=.", "--grpc_python_out=."
    subprocess.run([sys.executable, *protoc, *ROOT.glob("proto/salvo/v1/*.proto")], cwd=tmp_path, check=True)
    # Without `site`, the development install of Salvo cannot be found, while gRPC's folder is named here.
    libraries = Path(grpc.__file__).parents[1], Path(google.protobuf.__file__).parents[2]
    alone = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [tmp_path, *libraries]))}

    def run(*arguments):
        command = [sys.executable, "-S", *arguments]
        return subprocess.run(command, env=alone, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    assert "No module named 'salvo.sdk'" in run("-c", "import salvo.v1, salvo.sdk").stderr
    done = run(ROOT / "examples/stub_client.py", server.address)
    assert re.search(r"won .*, 5 ships to \d|lost .*, \d ships to 5", done.stdout), done.stderr
