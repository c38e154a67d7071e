"""A refusal as the Connect protocol's error, whose one detail is a salvo.v1.Error."""

import base64
import math

from aiohttp import web
from google.protobuf.json_format import MessageToDict

from salvo._wire.errors import encode_refusal
from salvo._wire.statuses import status_of
from salvo.server.engine.refusal import Refusal

_HTTP_STATUS = {
    "unauthenticated": 401,
    "permission_denied": 403,
    "not_found": 404,
    "already_exists": 409,
    "resource_exhausted": 429,
    "internal": 500,
    "unavailable": 503,
}


def http_status(refusal: Refusal) -> int:
    return _HTTP_STATUS.get(status_of(refusal.code).name.lower(), 400)


def error_response(refusal: Refusal, status: int | None = None) -> web.Response:
    error = encode_refusal(refusal)
    detail = {
        "type": error.DESCRIPTOR.full_name,
        "value": base64.b64encode(error.SerializeToString()).decode().rstrip("="),
        "debug": MessageToDict(error),
    }
    body = {"code": status_of(refusal.code).name.lower(), "message": str(refusal), "details": [detail]}
    response = web.json_response(body, status=status or http_status(refusal))
    if refusal.retry_after:
        response.headers["Retry-After"] = str(math.ceil(refusal.retry_after))
    if response.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
