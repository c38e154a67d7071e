"""What every paged list says of a token that it did not give out."""

from salvo.server.engine.refusal import Code, Refusal


def bad_page_token() -> Refusal:
    return Refusal(Code.BAD_REQUEST, "That is not a page token. Pass the one from the last page.")
