from textwrap import dedent, indent

import pytest

from salvo.host.confined_bot import BotSettings, ConfinedBot


@pytest.fixture
def python_bundle(tmp_path):
    """Writes bot.py, with these methods, and gives its folder."""

    def write(methods, head=""):
        head = f"import os, signal, threading, time\nfrom salvo.sdk import Bot\n{head}\nclass Mine(Bot):\n"
        (tmp_path / "bot.py").write_text(head + indent(dedent(methods), "    "))
        return tmp_path

    return write


@pytest.fixture
async def confine():
    bots = []

    def make(folder, run="bot.py", params=(), **settings):
        bots.append(ConfinedBot(folder, run, params, BotSettings(**settings)))
        return bots[-1]

    yield make
    for bot in bots:
        await bot.close()
