from pathlib import Path

import pytest


@pytest.fixture
def snapshot(pytestconfig):
    """Holds lines, one for each promise, to the file of that name here. `--record` can only add to it."""

    def check(name, lines):
        path = Path(__file__).with_name(name)
        lines = list(dict.fromkeys(lines))
        released = path.read_text().splitlines() if path.exists() else []
        if broken := [line for line in released if line not in lines]:
            pytest.fail(
                "\n  ".join([f"Released in {name}, and now gone or changed:", *broken]), pytrace=False
            )
        if pytestconfig.getoption("record"):
            path.write_text("".join(f"{line}\n" for line in lines))
        elif new := [line for line in lines if line not in released]:
            advice = f"Not in {name}. Make these private, or promise them for good with `make baseline`:"
            pytest.fail("\n  ".join([advice, *new]), pytrace=False)

    return check
