"""Page sizes and page tokens, for every list.

A list says where its next page starts, and the gate seals that into a token. A position can name
what the caller may not see, such as a private match, so a token can be neither read nor made up.
"""

import hashlib
import hmac

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store.format import Secret

LONG_PAGE = 1000
_USUAL_PAGE = 20
_TAG_BYTES = 16


def page_size(asked: int, most: int = 100) -> int:
    if asked > most:
        raise Refusal(Code.BAD_REQUEST, f"A page holds at most {most} entries, not {asked}.")
    return asked or _USUAL_PAGE


def position_of(unsealed: str) -> int | None:
    return int(unsealed) if unsealed else None


class PageTokens:
    """One RPC's tokens: a keyed tag of the position, then the position under a mask made from that tag."""

    def __init__(self, secret: Secret, rpc: str) -> None:
        self._secret = secret
        self._rpc = rpc

    def sealed(self, position: str) -> str:
        if not position:
            return ""
        tag = self._secret.digest("page tag", self._rpc, position)[:_TAG_BYTES]
        return (tag + self._masked(tag, position.encode())).hex()

    def unsealed(self, token: str) -> str:
        try:
            data = bytes.fromhex(token)
            position = self._masked(data[:_TAG_BYTES], data[_TAG_BYTES:]).decode()
            if hmac.compare_digest(self.sealed(position), token):
                return position
        except ValueError:
            pass
        raise Refusal(Code.BAD_REQUEST, "That is not a page token. Pass the one from the last page.")

    def _masked(self, tag: bytes, data: bytes) -> bytes:
        mask = hashlib.shake_256(self._secret.digest("page mask", tag.hex())).digest(len(data))
        return bytes(one ^ other for one, other in zip(data, mask, strict=True))
