"""Names that users choose. They are plain ASCII, so no name can pass for another or act as markup."""

import re
import secrets

from salvo.server.caller import HOUSE
from salvo.server.engine.refusal import Code, Refusal

OPERATOR = "operator"
"""The account of the operator's token. No one can register it."""

_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9 _.-]{0,63}")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,31}")
_LIKE_THE_HOUSE = re.compile(rf"{HOUSE}([_.-].*)?", re.IGNORECASE)


def checked_word(text: str, what: str) -> str:
    if not _NAME.fullmatch(text):
        raise Refusal(
            Code.BAD_NAME,
            f"{text[:40]!r} cannot be a {what}. Use 1 to 32 Latin letters, digits, '_', '.' and '-',"
            " starting with a letter or digit.",
        )
    return text


def checked_player_name(text: str) -> str:
    if _LIKE_THE_HOUSE.fullmatch(text) or text.lower().startswith(f"{HOUSE}:"):
        raise Refusal(Code.BAD_NAME, "Names like the house bots' are reserved. Choose another.")
    if text.lower() == OPERATOR:
        raise Refusal(Code.BAD_NAME, f"The name {OPERATOR} is reserved. Choose another.")
    return checked_word(text, "name")


def checked_label(text: str) -> str:
    if text and not _LABEL.fullmatch(text):
        raise Refusal(
            Code.BAD_NAME,
            f"{text[:40]!r} cannot be a label. Use up to 64 Latin letters, digits, spaces, '_', '.' and '-',"
            " starting with a letter or digit.",
        )
    return text


def checked_request_id(text: str) -> str:
    """The id that a secret is made from: the caller's, or a random one."""
    if text and not 16 <= len(text) <= 64:
        raise Refusal(Code.BAD_REQUEST, "request_id must be a random string of 16 to 64 characters.")
    return text or secrets.token_hex(32)
