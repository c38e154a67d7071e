"""The clients that a replica runs as child processes."""

import json
import os

from salvo._child import child_process, module_command
from support.waiting import wait_until


def test_what_a_child_prints_joins_the_log_as_json(tmp_path):
    log = tmp_path / "serve.log"
    flags = ["--listen", "127.0.0.1:0", "--web", "off", "--no-house", "--data-dir", str(tmp_path / "data")]
    command = module_command("salvo.cli", "serve", "--host-bots", *flags)
    with (
        log.open("wb") as output,
        child_process(command, env=os.environ | {"SALVO_HOST_GAMES": "0"}, stdout=output, stderr=output),
    ):
        wait_until(lambda: "a child process stopped" in log.read_text())
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    written = [line for line in lines if line["event"] == "a child process wrote"]
    assert {line["child"] for line in written} == {"host"}
    assert "--games" in "".join(line["text"] for line in written)
