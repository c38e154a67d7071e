"""Each line that a bot prints begins with its match and shot, since many games share one terminal."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from salvo.cli.text import one_line
from salvo.sdk._game.turn import FIRING
from salvo.sdk._running.bot_call import current_call


@contextmanager
def labelled_prints(as_json: bool) -> Iterator[None]:
    errors = cast(TextIO, _LabelledStream(sys.stderr))
    output = errors if as_json else cast(TextIO, _LabelledStream(sys.stdout))
    with redirect_stdout(output), redirect_stderr(errors):
        yield


class _LabelledStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._unfinished: str | None = None  # The label of a line that has no end yet.

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if text:
            label, body = _label(), text.removesuffix("\n")
            start = "" if self._unfinished == label else label if self._unfinished is None else f"\n{label}"
            self._unfinished = label if body == text else None
            self._stream.write(start + body.replace("\n", f"\n{label}") + text[len(body) :])
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))


def _label() -> str:
    if (call := current_call.get()) is None:
        return ""
    step = f"shot {len(call.view.shots) + len(call.view.aimed) + 1}" if call.hook in FIRING else call.hook
    return f"[{one_line(call.view.match_id)} {step}] "
