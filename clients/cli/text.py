"""Text from users, files and servers stays text: it cannot move the cursor or retitle a terminal."""

import sys

from salvo._text import one_line as one_line


def tell(message: str) -> None:
    """A line of progress, which stays out of the JSON."""
    print(plain(message), file=sys.stderr)


def plain(text: str) -> str:
    """Salvo's own lines, with every control character but the line break written as its escape."""
    return "\n".join(map(one_line, text.split("\n")))
