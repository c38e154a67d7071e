import json
from pathlib import Path

import pytest

AUTUMN = (Path(__file__).parents[4] / "examples/autumn.toml").read_text()


def test_the_presets_are_listed_with_no_server(salvo, monkeypatch):
    monkeypatch.delenv("SALVO_SERVER", raising=False)
    listed = [json.loads(line) for line in salvo("rules", "list", "--json").stdout.splitlines()]
    assert [rules["name"] for rules in listed] == ["salvo", "russian", "classic", "volley"]
    assert "ships afloat" in salvo("rules", "list").stdout


def test_a_servers_rule_sets_are_listed(salvo, user):
    listed = salvo("rules", "list")
    assert "russian" in listed.stdout and "presets" not in listed.stderr


def test_check_exits_with_0_1_or_2(salvo):
    assert "12x8" in salvo("rules", "check", "-", input=AUTUMN).stdout
    assert json.loads(salvo("rules", "check", "-", "--json", input=AUTUMN).stdout)["playable"]
    misspelled = AUTUMN.replace("shots", "shoots").replace("count", "cuont")
    verdict = json.loads(salvo("rules", "check", "-", "--json", input=misspelled, status=1).stdout)
    assert (verdict["playable"], len(verdict["faults"])) == (False, 2)
    assert "line 1" in salvo("rules", "check", "-", input="name: autumn", status=2).stderr


@pytest.mark.parametrize("file", ["autumn.toml", "autumn"])
def test_the_option_takes_a_file(salvo, file):
    Path(file).write_text(AUTUMN, encoding="utf-8-sig", newline="\r\n")
    drawn = salvo("fleet", "random", "--rules", file).stdout
    assert "Legal under the autumn rules" in salvo("fleet", "check", "-", "--rules", file, input=drawn).stdout


def test_a_presets_name_comes_before_a_file_and_a_bad_file_is_named(salvo):
    Path("classic").write_text("width = 3")
    assert "carrier" in salvo("fleet", "random", "--rules", "classic").stdout
    assert "./classic: 'name' is missing" in salvo("fleet", "random", "--rules=./classic", status=2).stderr
    assert "gone.toml: No such file" in salvo("fleet", "random", "--rules=gone.toml", status=2).stderr
