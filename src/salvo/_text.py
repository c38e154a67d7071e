"""Text from outside stays on its own line, in a terminal or a spreadsheet."""


def one_line(text: str) -> str:
    """A name, or other text from outside, whose line breaks could otherwise forge a line of Salvo's."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
