"""Match ids and invitation codes.

Each is a keyed hash of what caused it. So a retried request finds the match
that it made before, a code leads to its match with no table, and neither can
be foretold without the store's secret.
"""

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store.format import Secret
from salvo.server.store.keys import ID_ALPHABET, ID_LENGTH, MATCH_ID

_CODE_LENGTH = 10
_LETTER_OF_BYTE = ID_ALPHABET.encode() * (256 // len(ID_ALPHABET))
_LOOKALIKES = str.maketrans("oil", "011", " -")


def checked_id(text: str) -> str:
    if not MATCH_ID.fullmatch(text):
        raise no_such_match(text)
    return text


def no_such_match(match_id: str) -> Refusal:
    return Refusal(
        Code.NOT_FOUND, f"There is no match {match_id[:40]!r}. It may have expired, or be private."
    )


class Ids:
    def __init__(self, secret: Secret) -> None:
        self._secret = secret

    def match(self, *cause: str) -> str:
        return self._letters(ID_LENGTH, "match", *cause)

    def invitation_code(self, *cause: str) -> str:
        code = self._letters(_CODE_LENGTH, "code", *cause).upper()
        return f"{code[:5]}-{code[5:]}"

    def match_of_code(self, code: str) -> str:
        return self.match("invitation", code[:64].strip().lower().translate(_LOOKALIKES))

    def _letters(self, length: int, *words: str) -> str:
        return self._secret.digest(*words)[:length].translate(_LETTER_OF_BYTE).decode()
