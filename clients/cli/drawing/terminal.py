"""Standard output for people. Strings are shown as they are, never read as markup or escape codes."""

from rich.console import Console
from rich.text import Text

from salvo.cli.text import plain


class Terminal(Console):
    def __init__(self) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, soft_wrap=True)

    def say(self, text: str | Text = "", end: str = "\n") -> None:
        self.print(plain(text) if isinstance(text, str) else text, end=end)

    def on_broken_pipe(self) -> None:
        # Rich would exit with status 1, which here means "the answer is no".
        self.quiet = True
        raise BrokenPipeError
