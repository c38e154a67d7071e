"""Small windows over a page: a question, a line to type, and something to read."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Input

from salvo.cli.screens.page import PlainLabel

MAX_TYPED = 1024


class ConfirmDialog(ModalScreen[bool]):
    """Enter gives the `default` answer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "answer(True)"),
        Binding("n,escape", "answer(False)"),
        Binding("left,right", "app.focus_next"),
    ]

    def __init__(self, question: str, yes: str, no: str, *, default: bool) -> None:
        super().__init__()
        self._question, self._yes, self._no, self._default = question, yes, no, default

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield PlainLabel(self._question)
            with Horizontal():
                yield Button(f"{self._yes} (y)", id="yes", compact=True)
                yield Button(f"{self._no} (n)", id="no", compact=True)

    def on_mount(self) -> None:
        self.query_one("#yes" if self._default else "#no").focus()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_answer(event.button.id == "yes")

    def action_answer(self, yes: bool) -> None:
        if self.is_active:  # A second press can arrive before the window has gone.
            self.dismiss(yes)


class InputDialog(ModalScreen[str]):
    """Gives the line that was typed, or an empty one."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "answer('')")]

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield PlainLabel(self._question)
            yield Input(max_length=MAX_TYPED, compact=True)
            yield PlainLabel("Enter goes on, and Esc goes back.", classes="quiet")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.action_answer(event.value.strip())

    def action_answer(self, line: str) -> None:
        if self.is_active:
            self.dismiss(line)


class TextDialog(ModalScreen[None]):
    AUTO_FOCUS = "VerticalScroll"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,space,q,question_mark", "close")]

    def __init__(self, text: Text) -> None:
        super().__init__()
        self._text = text

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as window:
            window.border_subtitle = "Esc closes"
            yield PlainLabel(self._text)

    def on_click(self) -> None:
        self.action_close()

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()
