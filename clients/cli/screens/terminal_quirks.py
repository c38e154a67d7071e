"""The terminal itself, which may know only ASCII or an old encoding, and may be closed at any moment."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.drivers.linux_driver import LinuxDriver
from textual.filter import LineFilter

_LINES = {"─": "-", "│": "|", "…": "~", **dict.fromkeys("╭╮╰╯", "+"), **dict.fromkeys("▁▂▃▄▅▆▇█", " ")}


class AsciiOnly(LineFilter):
    """Catches what an `Appearance` cannot: the library's frames and scroll bars, and whatever is typed."""

    def __init__(self, spared: str) -> None:
        super().__init__()
        self._table = _LINES | {letter: letter for letter in spared + spared.lower()}

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            each if each.text.isascii() else each._replace(text=self._ascii(each.text)) for each in segments
        ]

    def _ascii(self, text: str) -> str:
        return "".join(
            char if char.isascii() else self._table.get(char, "?" * cell_len(char)) for char in text
        )


class _Closable(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def closable_terminal() -> Iterator[None]:
    """Drop what is drawn on a terminal that has been closed.

    Textual draws on `sys.__stderr__` from a thread. An error would end that thread, and the app would then
    wait for it for ever.
    """
    original = sys.__stderr__
    output = io.BufferedWriter(_Closable(2, "w", closefd=False))
    replacement = io.TextIOWrapper(output, original.encoding if original else None, errors="replace")
    sys.__stderr__ = replacement  # type: ignore[misc]
    try:
        yield
    finally:
        sys.__stderr__ = original  # type: ignore[misc]


class AnyEncodingDriver(LinuxDriver):
    def run_input_thread(self) -> None:
        """A key from a terminal that does not send UTF-8 is dropped, where the library would crash."""
        while not self.exit_event.is_set():
            with suppress(UnicodeDecodeError):
                super().run_input_thread()
