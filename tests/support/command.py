"""The real `salvo` command, run as a user would run it."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import typer

from salvo.cli.main import app
from support.waiting import wait_until

SALVO = [sys.executable, "-m", "salvo.cli"]


def salvo(*arguments, input="", status=0, program=SALVO):
    done = subprocess.run(
        [*program, *map(str, arguments)], input=input, capture_output=True, encoding="utf-8", timeout=60
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "salvo/cli" not in done.stderr and "clients/cli" not in done.stderr, "a traceback of Salvo's own"
    return done


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def commands(command=None, path=("salvo",)):
    """The words that name each command and group, and what Typer makes of it."""
    command = command or typer.main.get_command(app)
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*path, name))


class Dialogue:
    """A running command, with its standard output and error as one text."""

    def __init__(self, process, keys, screen, typed):
        self.process = process
        self._typed = typed
        self._keys = keys
        self._screen = screen
        self._shown = b""
        self._seen = 0

    @property
    def text(self):
        while select.select([self._screen], [], [], 0)[0] and (chunk := os.read(self._screen, 1 << 16)):
            self._shown += chunk
        return self._shown.decode(errors="replace")

    def type(self, line):
        os.write(self._keys, f"{line}\n".encode())

    def press(self, keys):
        os.write(self._keys, keys if isinstance(keys, bytes) else keys.encode())

    def has_read_every_key(self):
        return not select.select([self._typed], [], [], 0)[0]

    def hang_up(self):
        """Close the terminal under it, leaving the descriptor for `running` to close."""
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self._screen)
        self.process.send_signal(signal.SIGHUP)

    def resize(self, columns, rows):
        termios.tcsetwinsize(self._screen, (rows, columns))
        self.process.send_signal(signal.SIGWINCH)  # The terminal is not its controlling one.

    def expect(self, pattern):
        """The next match after the last one that was expected."""
        try:
            found = wait_until(lambda: re.compile(pattern).search(self.text, self._seen))
        except AssertionError:
            raise AssertionError(f"no {pattern!r} in:\n{self.text}") from None
        self._seen = found.end()
        return found

    def status(self):
        wait_until(lambda: self.text is not None and self.process.poll() is not None)
        return self.process.returncode


@contextmanager
def running(*arguments, terminal=False, program=SALVO):
    if terminal:
        screen, output = keys, typed = pty.openpty()
    else:
        (screen, output), (typed, keys) = os.pipe(), os.pipe()
    command, environment = [*program, *map(str, arguments)], {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdin=typed, stdout=output, stderr=output, env=environment) as process:
        try:
            yield Dialogue(process, keys, screen, typed)
        finally:
            process.kill()
            for descriptor in {screen, output, keys, typed}:
                os.close(descriptor)
