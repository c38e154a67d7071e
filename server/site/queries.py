"""What a page's address asks for. What cannot be meant is refused, with what would do."""

from urllib.parse import urlencode

from aiohttp import web

from salvo.server.engine.refusal import Code, Refusal

_MOST_DIGITS = 6


def number_in(request: web.Request, name: str) -> int:
    """0 if it is not given."""
    text = request.query.get(name) or "0"
    if not (text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS):
        message = f"In this address, {name} must be a number of up to {_MOST_DIGITS} digits."
        raise Refusal(Code.BAD_REQUEST, message)
    return int(text)


def query(**values: object) -> str:
    """The end of an address, without the values that are empty or 0."""
    given = {name: value for name, value in values.items() if value}
    return f"?{urlencode(given)}" if given else ""
