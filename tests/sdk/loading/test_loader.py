import sys

import pytest

from salvo.sdk._loading.loader import UnloadableBot, load_bot
from salvo.sdk.house import Hunter

HEAD = "from salvo.sdk import Bot\nfrom salvo.sdk.house import Hunter\n"
ONE = HEAD + "class One(Hunter): pass\n"
TWO = ONE + "class Two(Hunter): pass\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_each_form_names_its_bot(tmp_path):
    (tmp_path / "random.py").write_text(ONE)
    (tmp_path / "two_bots.py").write_text(TWO)
    assert load_bot("house:hunter") is Hunter
    assert load_bot("random.py").__name__ == "One"
    assert load_bot("two_bots.py:Two").__name__ == "Two"
    assert load_bot("two_bots:One").__name__ == "One"


def test_a_bot_imports_the_modules_beside_it(tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far/beside_the_bot.py").write_text(ONE)
    (tmp_path / "far/bot.py").write_text("from beside_the_bot import One\nclass Mine(One): pass\n")
    assert load_bot("far/bot.py").__name__ == "Mine"


@pytest.mark.parametrize(
    ("spec", "text", "cause"),
    [
        ("house:nelson", "", "Choose random, hunter"),
        ("hunter", "", "Write house:NAME"),
        ("gone.py", "", "no file 'gone.py'"),
        ("no_such_module:Bot", "", "No module named 'no_such_module'"),
        ("bot.py", HEAD, "defines no subclass"),
        ("bot.py", TWO, "Choose one, as in bot.py:One"),
        ("bot.py:Three", TWO, "no class 'Three'"),
        ("bot.py:x", "x = 1", "not a subclass"),
        ("bot.py", HEAD + "class Mute(Bot): pass", "needs a method fire"),
        ("bot.py", "def (", r"SyntaxError.*line 1"),
        ("bot.py", "\n1 / 0", r"ZeroDivisionError.*bot.py, line 2"),
        ("bot.py", "raise SystemExit(4)", "SystemExit"),
    ],
)
def test_a_mistake_names_its_cause(tmp_path, spec, text, cause):
    (tmp_path / "bot.py").write_text(text)
    with pytest.raises(UnloadableBot, match=cause):
        load_bot(spec)


@pytest.mark.parametrize(
    ("way", "content", "advice"),
    [
        ("", "import salvo\n".encode("utf-16"), "Save it as UTF-8"),
        ("exec:", b"#!/bin/sh\r\n", "Unix line ends"),
        ("exec:", "#!/bin/sh\n".encode("utf-8-sig"), "no byte-order mark"),
    ],
)
def test_a_bot_that_notepad_spoiled_is_told_how_to_be_saved(tmp_path, way, content, advice):
    (path := tmp_path / "bot.py").write_bytes(content)
    path.chmod(0o755)
    with pytest.raises(UnloadableBot, match=advice):
        load_bot(f"{way}{path}")
