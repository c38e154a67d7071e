"""Letters are shown as letters, and control characters never raw."""

import asyncio
from pathlib import Path

import pytest

from salvo.cli.drawing.tables import table
from salvo.sdk import Client
from support.command import objects

FORGED = "Ада\nforged\x1b[2J\u202e\u2028\x9b"
SHOWN = r"Ада\nforged\x1b[2J\u202e\u2028\x9b"


@pytest.mark.parametrize(("name", "shown"), [("Jürgen", "Jürgen"), ("Маша", "Маша"), (FORGED, SHOWN)])
@pytest.mark.parametrize("command", ["account create", "tournament show", "bot run house:random --against"])
def test_a_refused_name_is_echoed_in_its_letters(user, salvo, command, name, shown):
    assert shown in salvo(*command.split(), name, status=2).stderr


def test_a_records_names_cannot_forge_a_line(user, salvo, save):
    [record] = objects(salvo("bot", "run", "house:random", "--against", "house:random", "--json"))
    told = salvo("replay", save(record | {"players": [FORGED, FORGED]})).output
    assert f"{SHOWN} wins" in told and "\nforged" not in told and told.replace("\n", "").isprintable()
    assert SHOWN in salvo("verify", save(record | {"id": FORGED}), status=1).stdout


def test_a_table_has_one_line_to_a_row():
    assert table([{"reason": FORGED}]) == ["reason", SHOWN]


@pytest.mark.parametrize(
    "arguments", [[FORGED], [f"--{FORGED}"], ["verify", FORGED], ["replay", FORGED], ["verify", "a", FORGED]]
)
def test_a_wrong_argument_is_echoed_as_text(salvo, arguments):
    Path(FORGED).touch()
    told = salvo(*arguments, status=2).stderr
    assert "\nforged" not in told and told.replace("\n", "").isprintable()


def test_joining_ones_own_invitation_suggests_a_second_player(user, salvo, server):
    async def invite():
        async with Client(server.address) as client:
            return await client.create_account(user, kind="person"), await client.challenge()

    token, match = asyncio.run(invite())
    join = "play", "--token", token, "--join", match.invitation_code
    assert "add --name" in salvo(*join, status=2).stderr
    salvo(*join, "--name", f"{user}-b", input="ok\nresign\n")
