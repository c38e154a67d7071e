import sys

from salvo.sdk._loading.loader import load_bot
from salvo.sdk._loading.version import version_of

BOT = """
import {module}
from salvo.sdk import Bot

class Mine(Bot):
    def fire(self, view):
        return view.open_cells[{module}.PICK]
"""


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


def test_a_version_follows_weights_late_imports_and_parameters_but_no_other_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    late = '        import late\n        open("table.json"), open(f"{view.rules.name}.npy"), open("data/a")\n'
    (tmp_path / "data").mkdir()
    (bot := tmp_path / "weighted.py").write_text(BOT.format(module="os") + late)
    kind = load_bot(spec := str(bot))

    def version(name, text):
        (tmp_path / name).write_text(text)
        return version_of(spec, kind)

    seen = [
        version(name, text) for name in ("late.py", "table.json", "classic.npy", "data/a") for text in "01"
    ]
    assert version("games.jsonl", "0") == seen[-1]
    assert len({*seen, version_of(spec, kind, {"depth": "1"}), version_of(spec, kind, {"depth": "2"})}) == 10
