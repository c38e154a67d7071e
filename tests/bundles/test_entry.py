import pytest

from salvo._bundles import BundleError, entry_point
from support.bundles import PYTHON_BOT as BOT
from support.bundles import zipped

ELF = b"\x7fELF\x02"


@pytest.mark.parametrize(
    ("files", "run", "expected"),
    [
        ({"ada.py": BOT, "test_ada.py": BOT, "odds.py": b""}, "", "ada.py"),
        ({"ada.py": BOT, "old/bot.py": BOT}, "", "ada.py"),
        ({"bot.py": BOT, "other.py": BOT}, "", "bot.py"),
        ({"ada.py": b"\xef\xbb\xbfclass Ada(\r\n    sdk.Bot\r\n): ...", "odds.py": b""}, "", "ada.py"),
        ({"ada.py": b"class Ada(Hunter): ..."}, "", "ada.py"),
        ({"my bot.js": b"", "node_modules/a/index.js": b""}, "", "exec:node 'my bot.js'"),
        ({"ada": ELF, "ada.c": b"", "build.sh": b"#!/bin/sh"}, "", "exec:./ada"),
        ({"ada": ELF, "libodds.so": ELF, "ada.o": ELF}, "", "exec:./ada"),
        ({"ada.js": b"", "odds.node": ELF}, "", "exec:node ada.js"),
        ({"ada.py": BOT}, ".\\bots\\ada.py:Pilot", "ada.py:Pilot"),
        ({"bots/ada.py": BOT, "notes": b""}, "bots.ada:Pilot", "bots.ada:Pilot"),
        ({"ada": ELF}, "exec: ada  --fast", "exec:./ada --fast"),
        ({"a.js": b"", "b.js": b""}, "b.js", "exec:node b.js"),
        ({"a.js": b""}, "exec:node bots/a.js", "exec:node a.js"),
        ({"a.rb": b""}, "exec:ruby a.rb", "exec:ruby a.rb"),
        ({"a.py": b""}, "exec:/usr/bin/python3 a.py", "exec:python3 a.py"),
    ],
)
def test_the_bot_is_found_and_has_one_spelling(files, run, expected):
    assert entry_point(zipped(files), run) == entry_point(zipped(files), expected) == expected


@pytest.mark.parametrize(
    ("files", "run", "cause"),
    [
        ({"a.py": BOT, "b.py": BOT}, "", "any of 'a.py', 'b.py'"),
        ({"bot.c": b""}, "", "no Python bot.*'bot.c'"),
        ({"BOT.PY": BOT}, "", "small letters. Rename 'BOT.PY'"),
        ({"bot.exe": b"MZ\x90\x00"}, "", "built for Windows"),
        ({"bot": b"\xcf\xfa\xed\xfe"}, "", "built for macOS"),
        ({"a.py": BOT}, "b.py", "no file 'b.py'. It has 'a.py'"),
        ({"a.py": BOT}, "house:hunter", "names no bot"),
        ({"a.py": BOT}, "exec:", "needs a command"),
        ({"a.py": BOT}, "exec:node 'a", "Cannot read"),
        ({"a.py": BOT}, "exec:./bot", "no file './bot'"),
        ({"a.js": b""}, "exec:./a.js", "Name its interpreter"),
        ({"a.py": BOT}, "a.py\n", "one line"),
        ({"a.py": BOT}, "a" * 501, "500 characters"),
    ],
)
def test_a_bot_that_cannot_be_run_is_refused_with_the_cause(files, run, cause):
    with pytest.raises(BundleError, match=cause):
        entry_point(zipped(files), run)
