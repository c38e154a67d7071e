import subprocess
import sys
from pathlib import Path

import pytest

import salvo
from salvo.host.sandbox import Limits, NoSandbox, confined, proof, prove
from support.sandbox import needs_sandbox

WITHOUT_LANDLOCK = """
import errno, pyseccomp
old_kernel = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
old_kernel.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
old_kernel.load()
"""
FIRST_LANDLOCK = """
from salvo.host.sandbox import libc
call = libc.call
libc.call = lambda *arguments: 1 if arguments == ("syscall", 444, None, 0, 1) else call(*arguments)
"""


def launch_after(monkeypatch, change):
    """Has the proof use a launcher that first runs `change`."""
    script = f"""
import sys
from salvo.host.sandbox import launcher
{change}
sys.exit(launcher.main(*sys.argv[1:]))
"""

    def changed(*arguments):
        command = confined(*arguments)
        return [sys.executable, "-c", script, *command[command.index("salvo.host.sandbox.launcher") + 1 :]]

    monkeypatch.setattr(proof, "confined", changed)


@needs_sandbox
@pytest.mark.parametrize(
    ("change", "why"),
    [
        ("sys.platform = 'darwin'", "needs Linux on x86-64 or ARM64, and this is darwin"),
        ("import ctypes.util; ctypes.util.find_library = lambda name: None", "libseccomp cannot be loaded"),
        (WITHOUT_LANDLOCK, "Landlock is not available"),
        ("launcher.files.restrict_to = id", "could: read a file outside its bundle"),
        ("import pyseccomp; pyseccomp.SyscallFilter.load = lambda _: None", "start a process"),
        ("launcher.process.limit_resources = id", "could: take too much memory$"),
    ],
    ids=["macOS", "no libseccomp", "no Landlock", "open files", "open calls", "open memory"],
)
def test_a_missing_wall_is_named(monkeypatch, change, why):
    launch_after(monkeypatch, change)
    with pytest.raises(NoSandbox, match=why):
        prove()


@needs_sandbox
def test_the_first_version_of_landlock_is_enough(monkeypatch):
    launch_after(monkeypatch, FIRST_LANDLOCK)
    assert all(proof._probe().values())


@needs_sandbox
def test_a_bundle_is_not_run_from_where_every_bot_could_read_it():
    folder = Path(salvo.__file__).parent
    bot = subprocess.run(confined(["echo", "ran"], folder, Limits()), capture_output=True, text=True)
    assert (bot.returncode, bot.stdout) == (126, "")
    assert "a bundle cannot be kept in" in bot.stderr


@needs_sandbox
def test_a_missing_interpreter_is_named(tmp_path):
    bot = subprocess.run(confined(["no-such-language"], tmp_path, Limits()), capture_output=True, text=True)
    assert bot.stderr == "cannot run no-such-language: No such file or directory\n"
