"""Page sizes and page tokens, for every list.

A list says where its next page starts, and the gate seals that into a token. A position can name
what the caller may not see, such as a private match, so a token can be neither read nor made up. It is
good for one list only, since where it lands in another would show the position too.
"""

import copy
import hashlib
import hmac

from google.protobuf.message import Message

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
    """One list's tokens: a keyed tag of the position, then the position under a mask made from that tag."""

    def __init__(self, secret: Secret, rpc: str, request: Message) -> None:
        query = copy.copy(request)
        query.ClearField("page_size")
        query.ClearField("page_token")
        self._secret = secret
        self._list = rpc, query.SerializeToString(deterministic=True).hex()

    def sealed(self, position: str) -> str:
        if not position:
            return ""
        tag = self._secret.digest("page tag", *self._list, position)[:_TAG_BYTES]
        return (tag + self._masked(tag, position.encode())).hex()

    def unsealed(self, token: str) -> str:
        try:
            data = bytes.fromhex(token)
            position = self._masked(data[:_TAG_BYTES], data[_TAG_BYTES:]).decode()
            if hmac.compare_digest(self.sealed(position), token):
                return position
        except ValueError:
            pass
        message = "That is not a page token of this list. Repeat the request with the last page's token."
        raise Refusal(Code.BAD_REQUEST, message)

    def _masked(self, tag: bytes, data: bytes) -> bytes:
        mask = hashlib.shake_256(self._secret.digest("page mask", tag.hex())).digest(len(data))
        return bytes(one ^ other for one, other in zip(data, mask, strict=True))
