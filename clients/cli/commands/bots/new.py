"""`salvo bot new`: a working bot and its test. Both files are written or neither, and none is replaced."""

import keyword
import re
import shlex
import sys
import unicodedata
from contextlib import ExitStack
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Annotated

import typer

from salvo.cli.failure import Failure
from salvo.cli.text import plain

MAX_NAME_CHARACTERS = 48

_BOT = '''\
"""A Battleship bot: it fires at random until it hits, and then beside its hits."""

from salvo.sdk import Bot, Cell, View


class {kind}(Bot):
    """Plays one match. To choose its fleet too, add place(self, view)."""

    def fire(self, view: View) -> Cell:
        beside_hits = [
            cell
            for hit in view.hits
            for cell in view.neighbours(hit)
            if cell in view.open_cells
        ]
        # Drawing only from self.rng lets a seed repeat a game.
        return self.rng.choice(beside_hits or view.open_cells)
'''

_TEST = '''\
"""In a picture of the enemy's sea, . is open, o a miss, x a hit and # a sunk ship."""

from salvo.sdk import View

from {module} import {kind}


def test_it_opens_with_a_legal_shot():
    view = View.from_picture(". . .")
    assert {kind}().fire(view) in view.open_cells


def test_it_fires_beside_a_hit():
    view = View.from_picture(
        """
        . o .
        o x .
        . o .
        """,
        rules="salvo",
    )
    assert str({kind}().fire(view)) == "C2"
'''


def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as my_bot, or bots/my_bot for a folder.")],
) -> None:
    """Write a working bot, NAME.py, and its test.

    Example: salvo bot new my_bot
    """
    folder = Path(name).parent
    module = _module_name(Path(name).name.removesuffix(".py"), folder)
    kind = "".join(word[:1].upper() + word[1:] for word in module.split("_"))
    if keyword.iskeyword(kind) or kind in ("Bot", "Cell", "View") or not kind.isidentifier():
        kind = f"My{module.title()}"
    bot, test = folder / f"{module}.py", folder / f"test_{module}.py"
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for path, template in ((bot, _BOT), (test, _TEST)):
            try:
                file = path.open("x", encoding="utf-8")
            except FileExistsError:
                raise Failure(
                    f"{path} exists already, so nothing was written. Choose another name."
                ) from None
            undo.callback(path.unlink)
            with file:
                file.write(template.format(module=module, kind=kind))
        undo.pop_all()
    steps = ["pytest", test], ["salvo", "bot", "check", bot], ["salvo", "arena", bot, "house:hunter"]
    print(plain("\n  ".join([f"Wrote {bot} and {test}. Try:", *(shlex.join(map(str, s)) for s in steps)])))


def _module_name(name: str, folder: Path) -> str:
    """The nearest name that Python can import, that hides no library, and that pytest takes for no test."""
    letters = (char if f"a{char}".isidentifier() else "_" for char in unicodedata.normalize("NFKC", name))
    module = re.sub("_+", "_", "".join(letters)).strip("_")
    if not 0 < len(module) <= MAX_NAME_CHARACTERS:
        raise Failure(f"A bot's name has 1 to {MAX_NAME_CHARACTERS} letters and digits, like my_bot.")
    if not module.isidentifier() or module.startswith("test_"):
        return f"bot_{module}"
    elsewhere = [entry for entry in sys.path if Path(entry).resolve() != folder.resolve()]
    taken = module in {"conftest", "salvo", *sys.stdlib_module_names} or PathFinder.find_spec(
        module, elsewhere
    )
    return f"{module}_bot" if taken or keyword.iskeyword(module) or module.endswith("_test") else module
