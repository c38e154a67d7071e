"""What a client can play. It says so in `salvo-plays`, and is kept from every match that it would misread.

A preset's name never stands for other rules, so the name alone says what a rule set needs.
"""

import re
from collections.abc import Mapping

from salvo._wire.game import PLAYS, PLAYS_KEY
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import ORIGINAL_RULES

ORIGINAL = 1
"""What a client plays if it does not say: the original rule sets."""
_ORIGINAL_NAMES = [rules.name for rules in ORIGINAL_RULES]
_NUMBER = re.compile("[1-9][0-9]{0,2}")


def stated_in(headers: Mapping[str, str]) -> int:
    """A later client plays all that this server has."""
    text = headers.get(PLAYS_KEY, str(ORIGINAL))
    if not _NUMBER.fullmatch(text):
        raise Refusal(Code.BAD_REQUEST, f"{PLAYS_KEY} is a number from 1 to 999, not {text[:40]!r}.")
    return min(int(text), PLAYS)


def needed_for(rules: str) -> int:
    return ORIGINAL if rules in _ORIGINAL_NAMES else PLAYS


def too_old_for(rules: str) -> Refusal:
    return Refusal(
        Code.UNKNOWN_RULES,
        f"The rule set {rules!r} needs a newer client: this one plays only {', '.join(_ORIGINAL_NAMES)}. "
        f"Upgrade Salvo, or have a client of your own send '{PLAYS_KEY}: {PLAYS}'.",
    )
