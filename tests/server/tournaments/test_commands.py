"""`salvo tournament`, and the bracket that it draws."""

import csv
import json
import secrets
import time
from textwrap import dedent

import pytest
from typer.testing import CliRunner

from salvo.cli.drawing.bracket import draw_bracket
from salvo.cli.main import app
from salvo.server.tournaments.pairing import bracket


@pytest.fixture
def tournament(server):
    def run(*arguments, status=0):
        done = CliRunner().invoke(
            app, ["tournament", *arguments, "--server", server.address], catch_exceptions=False
        )
        assert done.exit_code == status, done.output
        return (
            [json.loads(line) for line in done.stdout.splitlines()] if "--json" in arguments else done.output
        )

    return run


@pytest.fixture
def cup():
    return f"cup-{secrets.token_hex(4)}"


def pairing(round, players, wins=(0, 0), winner=None, no_shows=()):
    return {
        "round": round,
        "players": players,
        "wins": wins,
        "winner": winner,
        "no_shows": no_shows,
        "annulled": False,
    }


def test_a_knockout_from_its_creation_to_its_table(tournament, cup):
    tournament("create", cup, "--format", "single_elimination")
    tournament("enter", cup, "house:hunter", "house:random")
    assert tournament("start", cup, "--json")[0]["phase"] == "running"
    last_drawing = tournament("show", cup, "--follow").split(f"{cup}: ")[-1]
    winner = next(row["winner"] for row in tournament("list", "--json") if row["name"] == cup)
    assert last_drawing.startswith(f"won by {winner}") and f"├─ {winner}" in last_drawing
    assert [row["points"] for row in tournament("show", cup, "--json")] == [1, 0]
    assert next(csv.DictReader(tournament("show", cup, "--csv").splitlines()))["name"] == winner
    (final,) = tournament("show", cup, "--pairings", "--json")
    assert final["match_ids"][0] in tournament("show", cup, "--pairings")


def test_entering_leaving_and_cancelling(tournament, cup):
    (made,) = tournament("create", cup, "--starts", "1h", "--json")
    assert made["starts_ms"] / 1000 == pytest.approx(time.time() + 3600, abs=120)
    assert tournament("enter", cup, "--json")[0]["entrants"] == 1
    assert "needs two entrants" in tournament("start", cup, status=2)
    assert tournament("leave", cup, "--json")[0]["entrants"] == 0
    assert "cancelled" in tournament("cancel", cup, "--reason", "No one came.")


def test_corrections_show_in_the_table_and_the_pairings(tournament, cup):
    both = "house:hunter", "house:random"
    tournament("create", cup, "--closed", "--games", "100")
    assert "'house:hunte'" in tournament("enter", cup, *both, "house:hunte", status=2)
    tournament("enter", cup, *both)
    tournament("start", cup)
    assert "paused" in tournament("pause", cup)
    assert "not a score" in tournament("set-result", cup, *both, "won", "--reason", "Agreed", status=2)
    tournament("set-result", cup, *both, "1-2", "--reason", "Agreed")
    assert "1-2, set by the organiser" in tournament("show", cup, "--pairings")
    tournament("disqualify", cup, both[1], "--reason", "Copied")
    assert "house:random (disqualified)" in tournament("show", cup)
    tournament("resume", cup)


def test_a_name_that_looks_like_a_number_stays_text_in_csv(tournament, cup, server):
    name = f"00{secrets.randbelow(10**9)}"
    CliRunner().invoke(app, ["admin", "create", name, "--server", server.address])
    tournament("create", cup)
    tournament("enter", cup, name)
    assert tournament("show", cup, "--csv").splitlines()[1].startswith(f"1,'{name},")


@pytest.mark.parametrize(
    ("starts", "complaint"),
    [("soon", "neither"), ("2031", "neither"), ("2001-02-03T04:05Z", "future"), ("900d", "within a year")],
)
def test_a_bad_start_time_is_explained(tournament, cup, starts, complaint):
    assert complaint in tournament("create", cup, "--starts", starts, status=2)


def test_a_bracket_in_mid_round():
    pairings = [pairing(1, ["ada"], winner="ada"), pairing(1, ["bob", "cleo"], (1, 0))]
    assert "\n".join(draw_bracket(pairings, 80)) == dedent("""\
        Round 1       Final         Winner
        ada       ─┐
                   ├─ ada       ─┐
        (bye)     ─┘             │
                                 ├─ ?
        bob     1 ─┐             │
                   ├─ ?         ─┘
        cleo    0 ─┘""")


@pytest.mark.parametrize("width", [30, 80, 200])
@pytest.mark.parametrize("entrants", [2, 13, 256])
def test_a_bracket_fits_the_terminal_and_names_everyone(entrants, width):
    pairings = [pairing(1, [f"{seed:03}".ljust(32, "w") for seed in pair]) for pair in bracket(entrants)]
    lines = draw_bracket(pairings, width)
    assert max(map(len, lines)) <= width
    assert sum(line[:3].isdigit() for line in lines) == entrants
    assert sum("Winner" in line for line in lines) == 1
