from pathlib import Path

import pytest

from salvo.server.local import LocalReplica

AUTUMN = (Path(__file__).parents[3] / "examples/autumn.toml").read_text()
BY_NAME = [
    "ladder show",
    "ladder seasons",
    "admin pause --reason lunch",
    "admin grades",
    "tournament create another",
    "bot submit bot.py --name handed",
    "bot run house:hunter --ladder",
    "bot run house:hunter --tournament cup",
    "play --plain --ladder",
    "play --plain --tournament cup",
]


@pytest.fixture(scope="module")
def server():
    with LocalReplica(house=False) as replica:
        yield replica


def test_a_file_stands_for_a_servers_rule_set_only_if_it_is_the_same(salvo, user):
    Path("bot.py").write_text("from salvo.sdk import Bot\n\nclass Mine(Bot):\n    pass\n")
    Path("same.toml").write_text(AUTUMN)
    Path("other.toml").write_text(AUTUMN.replace("shots = 3", "shots = 2").replace("12", "13"))
    Path("winter.toml").write_text(AUTUMN.replace("autumn", "winter"))
    salvo("account", "create", user)
    salvo("admin", "rules", "add", "same.toml")
    salvo("tournament", "create", "cup", "--rules", "same.toml")
    salvo("ladder", "seasons", "--rules", "same.toml")
    for command in BY_NAME:
        refusal = salvo(*command.split(), "--rules", "other.toml", status=2).stderr
        assert "differs from this server's autumn rules in: width, shots." in refusal, command
        refusal = salvo(*command.split(), "--rules", "winter.toml", status=2).stderr
        assert ("not winter" if "cup" in command else "no rule set 'winter'") in refusal, command
