"""Names that users choose. They are plain ASCII, so no name can pass for another or act as markup."""

import re

from salvo.server.caller import HOUSE
from salvo.server.engine.refusal import Code, Refusal

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,31}")
_LIKE_THE_HOUSE = re.compile(rf"{HOUSE}([_.-].*)?", re.IGNORECASE)


def checked_word(text: str, what: str) -> str:
    if not _NAME.fullmatch(text):
        raise Refusal(
            Code.BAD_NAME,
            f"{text[:40]!a} cannot be a {what}. Use 1 to 32 Latin letters, digits, '_', '.' and '-',"
            " starting with a letter or digit.",
        )
    return text


def checked_player_name(text: str) -> str:
    if _LIKE_THE_HOUSE.fullmatch(text) or text.lower().startswith(f"{HOUSE}:"):
        raise Refusal(Code.BAD_NAME, "Names like the house bots' are reserved. Choose another.")
    return checked_word(text, "name")
