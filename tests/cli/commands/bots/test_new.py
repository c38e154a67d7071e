import os
import subprocess
import sys
from pathlib import Path

import pytest

FILES = {
    "my_bot": "my_bot",
    "Sea Wolf-2.py": "Sea_Wolf_2",
    "bots/deep": "bots/deep",
    "9lives": "bot_9lives",
    "class": "class_bot",
    "random": "random_bot",
    "numpy": "numpy_bot",
    "test_it": "bot_test_it",
    "view": "view",
    "none": "none",
    "Аврора": "Аврора",
    '{x}"; y': "x_y",
}


def test_every_name_gives_a_bot_whose_test_passes(salvo):
    for name, file in FILES.items():
        assert f"Wrote {file}.py" in salvo("bot", "new", name).stdout
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True, env=environment)
    assert f"{2 * len(FILES)} passed" in done.stdout, done.stdout


@pytest.mark.parametrize("existing", ["mine.py", "test_mine.py"])
def test_nothing_is_replaced_or_half_written(salvo, existing):
    Path(existing).write_text("precious")
    assert f"{existing} exists" in salvo("bot", "new", "mine", status=2).stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {existing: "precious"}


@pytest.mark.parametrize("name", ["", "..", "!?", "x" * 300])
def test_a_name_that_makes_no_module_is_refused(salvo, name):
    assert "1 to 48 letters" in salvo("bot", "new", name, status=2).stderr
    assert not os.listdir()
