"""The parts of the ladder's commands that need no server."""

import csv
import sys

import pytest

from salvo.cli.commands.competitions.ladder_page import rating_chart
from salvo.cli.reports.spreadsheet import csv_lines
from salvo.sdk._loading.loader import load_bot
from salvo.sdk._loading.version import version_of

BOT = """
import {module}
from salvo.sdk import Bot

class Mine(Bot):
    def fire(self, view):
        return view.open_cells[{module}.PICK]
"""


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", " @SUM(A1)", "+x", "-x", "007", "1.10", "1e5", "TRUE")),
        *((text, text) for text in ("ada", "2fast", 'a,"b"', "")),
        ("\t=1\r\n\x1b[2J", r"\t=1\r\n\x1b[2J"),
    ],
)
def test_text_stays_text_in_a_spreadsheet(text, cell):
    lines = csv_lines(["version", "low"], [{"version": text, "low": -12.5}])
    assert list(csv.reader(lines)) == [["version", "low"], [cell, "-12.5"]]


def test_the_chart_shows_each_rating_for_as_long_as_it_stood():
    history = [
        {"time_ms": 0, "rating": 1000, "low": 0, "high": 1200},
        {"time_ms": 30 * 60_000, "rating": 1500, "low": 1400, "high": 1600},
        {"time_ms": 59 * 60_000, "rating": 1800, "low": 1700, "high": 1900},
    ]
    lines = rating_chart(history)
    assert [line[:7] + line[35:39] + line[65:] for line in lines[:-1]] == [
        " 1900 ┤     ░",
        " 1800 ┤     ●",
        " 1700 ┤     ░",
        " 1600 ┤  ░░░",
        " 1500 ┤  ●●●",
        " 1400 ┤  ░░░",
        " 1300 ┤",
        " 1200 ┤░░",
        " 1100 ┤░░",
        " 1000 ┤●●",
    ]
    assert lines[-1].split() == ["1970-01-01", "00:00", "UTC", "1970-01-01", "00:59", "UTC"]
    assert sum(line.count("●") for line in rating_chart(history[:1])) == 60


def test_a_version_follows_the_code_and_what_it_imports_but_not_its_folder(tmp_path, monkeypatch):
    def version(folder, pick, tail=""):
        (folder := tmp_path / folder).mkdir()
        (folder / "bot.py").write_text(BOT.format(module="picks") + tail)
        (folder / "picks.py").write_text(f"PICK = {pick}")
        (folder / "notes.py").write_text(f"# {folder}")
        with monkeypatch.context() as patch:
            patch.setattr(sys, "path", [*sys.path])
            found = version_of(spec := f"{folder}/bot.py", load_bot(spec))
        del sys.modules["picks"]
        return found

    assert version("a", 0) == version("b", 0)
    assert len({version("c", 0), version("d", -1), version("e", 0, "# changed")}) == 3


def test_a_programs_version_follows_its_arguments_and_the_files_that_they_name(tmp_path):
    def version(text, arguments=""):
        (tmp_path / "bot.sh").write_text(text)
        return version_of(spec := f"exec:sh {tmp_path}/bot.sh {arguments}", load_bot(spec))

    assert version("one") == version("one")
    assert len({version("one"), version("two"), version("one", "--deep")}) == 3
