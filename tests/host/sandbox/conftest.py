"""A bundle beside a canary file, owned by whoever runs the bot, so that only the sandbox guards it."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

import salvo.host.sandbox
from salvo.host.sandbox import Limits, confined, environment

NOBODY = 65534
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []}


@dataclass
class Cell:
    folder: Path
    canary: Path
    python: str
    user: dict

    def start(self, *command, memory_bytes=256 << 20, walls=True, **options):
        if walls:
            command = [self.python, *confined(list(command), self.folder, Limits(memory_bytes))[1:]]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {"env": environment(), "cwd": self.folder, "text": True, **pipes, **self.user, **options}
        return subprocess.Popen(command, **options)

    def run(self, *command, **options):
        with self.start(*command, **options) as bot:
            try:
                printed = bot.communicate(timeout=60)
            finally:
                bot.kill()
        return subprocess.CompletedProcess(command, bot.returncode, *printed)


@pytest.fixture(scope="session")
def public_python():
    """The sandbox, installed where an ordinary user can reach it. Root's Python and checkout may not be."""
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        base = os.path.realpath(sys.executable)
        if any(not folder.stat().st_mode & 0o001 for folder in Path(base).parents):
            base = shutil.which("python3", path=os.defpath)
        subprocess.run([base, "-m", "venv", "--without-pip", scratch], check=True, umask=0o022)
        (packages,) = Path(scratch).glob("lib/*/site-packages")
        shutil.copytree(Path(salvo.host.sandbox.__file__).parent, packages / "salvo/host/sandbox")
        (packages / "salvo/__init__.py").touch()
        shutil.copy(find_spec("pyseccomp").origin, packages)
        yield f"{scratch}/bin/python"


@pytest.fixture(params=["root", "ordinary"] if os.geteuid() == 0 else ["ordinary"])
def cell(request):
    with tempfile.TemporaryDirectory() as scratch:
        folder, canary = Path(scratch, "bundle").resolve(), Path(scratch, "canary")
        folder.mkdir()
        canary.write_text("a fleet")
        if request.param == "root" or os.geteuid() != 0:
            yield Cell(folder, canary, sys.executable, {})
        else:
            for path in (scratch, folder, canary):
                os.chown(path, NOBODY, NOBODY)
            yield Cell(folder, canary, request.getfixturevalue("public_python"), AS_NOBODY)
