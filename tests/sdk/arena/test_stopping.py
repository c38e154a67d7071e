import json
import re
import signal

import pytest

from support.command import running


@pytest.mark.parametrize(
    ("command", "score", "result", "number"),
    [
        (["score"], r"\d\.\d\d shots", "Games: {}.", signal.SIGINT),
        (["arena", "house:random"], r"wins \d+-\d+", "Win rate of", signal.SIGTERM),
        (["arena", "house:random", "house:hunter"], r"wins \d+-\d+-\d+", "{} games under", signal.SIGINT),
    ],
)
def test_a_stopped_run_reports_the_games_so_far(tmp_path, command, score, result, number):
    records, report = tmp_path / "games.jsonl", tmp_path / "report.html"
    options = "--games", 100_000, "--workers", 1, "--records", records, "--report", report
    with running(*command, "house:random", *options, terminal=True) as run:
        run.expect(score)
        run.process.send_signal(number)
        assert run.status() == 130
        games = re.search(r"Stopped after ([\d,]+) games", run.text)[1]
        assert result.format(games) in run.text and "Traceback" not in run.text
    assert f"{len(list(map(json.loads, records.read_text().splitlines()))):,}" == games
    assert result.format(games) in report.read_text()
