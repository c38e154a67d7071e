import json
import re
import signal

import pytest

from salvo._analysis.coach import grade
from salvo.cli.commands.playing import coach
from salvo.server.engine.match import replay
from salvo.server.engine.records.reader import read_record
from salvo.server.engine.records.record import position_record
from support import command
from support.game_logs import log_of, record_of
from support.pond import POND, POND_VOLLEYS


def heat_rows(text):
    return re.findall(r"^ [1-4] (.{16})$", text, re.MULTILINE)


def test_a_pipe_gets_every_shot_each_reason_and_the_summary(salvo, save):
    record = record_of(POND)
    graded, text = grade(read_record(record)), salvo("coach", save(record)).stdout
    assert re.findall(r"fires at (\w+).*Chance", text) == [shot["at"] for shot in record["shots"]]
    reasons = re.findall(r"Mistake: (.*)\.", text)
    assert reasons and reasons == [shot.reason for shot in graded.shots if shot.mistake]
    for name, seat in zip(record["players"], graded.seats, strict=True):
        assert re.search(rf"{name} +{seat.accuracy:.0f} +\S+ +{seat.mistakes}\n", text)
    assert f"The game as {record['players'][1 - record['winner']]} had it" in text


def test_the_first_heat_map_is_the_empty_sea_and_hides_the_fleet(salvo, save):
    # One ship of three has 16 places in the pond: 2 cover a corner, 3 an edge and 4 a middle square.
    text = salvo("coach", save(record_of(POND)), "--at", 1, "--cyrillic", "--ascii").stdout
    outer, inner = ["12", "19", "19", "12"], ["19", "25", "25", "19"]
    assert [re.findall(r"\d+", row) for row in heat_rows(text)] == [outer, inner, inner, outer]
    assert "Б" in text and text.count("[") == 2


def test_a_volleys_shots_share_the_map_from_before_it(salvo, save):
    file = save(record_of(POND_VOLLEYS))
    first, second = (heat_rows(salvo("coach", file, "--at", at).stdout) for at in (1, 2))
    assert first != second and re.findall(r"\d+", str(first)) == re.findall(r"\d+", str(second))


def test_json_has_each_finished_game_in_order(salvo, save):
    records = [record_of(POND, seed=seed) for seed in range(6)]
    done = salvo("coach", save(position_record(replay(log_of(POND)[:7])), *records), "--json")
    assert command.objects(done) == [grade(read_record(record)).as_json() for record in records]
    assert "left out: 1" in done.stderr


def test_many_games_give_the_habits_of_whoever_played_most(salvo, save, monkeypatch):
    monkeypatch.setattr(coach, "MOST_GAMES", 4)
    file = save(*(record_of(POND, seed=seed) | {"players": [f"r{seed}", "bob"]} for seed in range(6)))
    done = salvo("coach", file)
    assert re.findall(r"(\w+) in (\d+) game", done.stdout) == [("bob", "4")] and "last 4 of 6" in done.stderr
    assert re.search(r"Firing:\n +1\. .*wastes", done.stdout)
    found = json.loads(salvo("coach", file, "--player", "r0", "--habits", "--json").stdout)
    assert (found["player"], found["games"]) == ("r0", 1)


def test_the_target_of_a_score_is_not_coached(salvo, save):
    file = save(record_of(POND, "resigned") | {"players": ["ada", "target"]})
    assert "target" not in salvo("coach", file, "--habits").stdout
    text = salvo("coach", file).stdout
    assert "as ada had it" in text and "target fires" not in text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--game 3", "has only 2"),
        ("--at 1", "needs --game"),
        ("--game 1 --at 99", "there is no shot 99"),
        ("--at 1 --json", "does not go with"),
        ("--player eve", "The players are 'ada', 'bob'"),
    ],
)
def test_a_wrong_call_names_its_cause(salvo, save, options, cause):
    assert cause in salvo("coach", save(record_of(POND), record_of(POND)), *options.split(), status=2).stderr


def test_unfinished_and_impossible_games_are_not_graded(salvo, save):
    assert "have ended" in salvo("coach", save(position_record(replay(log_of(POND)[:7]))), status=1).stderr
    record = record_of(POND)
    record["shots"][2]["at"] = record["shots"][0]["at"]
    assert "game 1: shot 3" in salvo("coach", save(record), status=1).stderr


def test_a_game_without_shots_and_a_name_with_escapes(salvo, save):
    text = salvo("coach", save(record_of(POND, "unplaced") | {"players": ["a\x1b[2J", "bob"]})).stdout
    assert "before a fleet was sunk" in text and "\x1b" not in text


def test_line_mode_offers_the_coach_and_the_match_can_be_graded_by_its_id(salvo, user):
    lines = "ok E5 A1 resign coach next next next 999 what quit quit"
    text = command.salvo("play", input=lines.replace(" ", "\n")).stdout.split("Type coach")[1]
    assert re.findall(rf"{user} fires at (\w+)", text) == ["E5", "A1"]
    assert "has no later shot" in text and "The shots run from 1 to" in text and "follow the other" in text
    [match] = command.objects(salvo("export", "--player", user))
    assert json.loads(salvo("coach", match["id"], "--json").stdout)["id"] == match["id"]


def test_a_terminal_gets_the_full_screen_and_has_it_back_after_a_signal(save):
    with command.running("coach", save(record_of(POND)), terminal=True) as dialogue:
        dialogue.expect("Mistake")
        dialogue.process.send_signal(signal.SIGTERM)
        dialogue.expect(r"\x1b\[\?1049l")
        assert dialogue.status() == 130
