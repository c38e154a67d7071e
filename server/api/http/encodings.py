"""Messages as JSON. The gate takes and gives protobuf's bytes, whatever the client speaks."""

from typing import Any

from google.protobuf import json_format

from salvo.server.engine.refusal import Code, Refusal


def from_json(message_class: Any, text: str | bytes) -> bytes:
    """An unknown field is refused, since in JSON it is most often a misspelt one."""
    try:
        return bytes(json_format.Parse(text, message_class()).SerializeToString())
    except (json_format.ParseError, ValueError) as error:
        cause = " ".join(str(error).split())[:300]
        raise Refusal(
            Code.BAD_REQUEST, f"The JSON is not a valid {message_class.__name__}: {cause}"
        ) from None


def to_json(message_class: Any, data: bytes) -> str:
    return json_format.MessageToJson(message_class.FromString(data), indent=None)
