"""Refusals, to and from gRPC statuses. errors.proto documents this table."""

from urllib.parse import quote

import grpc
from google.protobuf.message import DecodeError
from google.rpc import status_pb2

from salvo._wire.errors import decode_refusal, encode_refusal
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import errors_pb2

DETAILS_KEY = "grpc-status-details-bin"
_MOST_HEADER_BYTES = 3500  # By default, nginx has 4,096 for all of an answer's headers.

_STATUS = {
    Code.BAD_REQUEST: grpc.StatusCode.INVALID_ARGUMENT,
    Code.UNKNOWN_RULES: grpc.StatusCode.INVALID_ARGUMENT,
    Code.BAD_SQUARE: grpc.StatusCode.INVALID_ARGUMENT,
    Code.ILLEGAL_FLEET: grpc.StatusCode.INVALID_ARGUMENT,
    Code.BAD_NAME: grpc.StatusCode.INVALID_ARGUMENT,
    Code.OFF_THE_SEA: grpc.StatusCode.OUT_OF_RANGE,
    Code.NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    Code.NAME_TAKEN: grpc.StatusCode.ALREADY_EXISTS,
    Code.UNAUTHENTICATED: grpc.StatusCode.UNAUTHENTICATED,
    Code.FORBIDDEN: grpc.StatusCode.PERMISSION_DENIED,
    Code.LIMIT_REACHED: grpc.StatusCode.RESOURCE_EXHAUSTED,
    Code.OVERLOADED: grpc.StatusCode.RESOURCE_EXHAUSTED,
    Code.STORE_FULL: grpc.StatusCode.RESOURCE_EXHAUSTED,
    Code.TOO_SLOW: grpc.StatusCode.RESOURCE_EXHAUSTED,
    Code.UNAVAILABLE: grpc.StatusCode.UNAVAILABLE,
    Code.INTERNAL: grpc.StatusCode.INTERNAL,
}


def status_of(code: Code) -> grpc.StatusCode:
    return _STATUS.get(code, grpc.StatusCode.FAILED_PRECONDITION)


def rich_status(refusal: Refusal) -> status_pb2.Status:
    """The google.rpc.Status for a refused call's trailers, cut to fit. Its message is the call's too."""
    error, most = encode_refusal(refusal), _MOST_HEADER_BYTES
    while True:
        del error.faults[most:]
        error.message = _shortened(error.message, most)
        for fault in error.faults:
            fault.message = _shortened(fault.message, most)
            del fault.squares[most:]
        text = f"{refusal.code}: {error.message}"
        status = status_pb2.Status(code=status_of(refusal.code).value[0], message=text)
        status.details.add().Pack(error)
        # The message travels percent-encoded, and the whole status in base64.
        if len(quote(text, safe=" ")) + status.ByteSize() * 4 / 3 <= _MOST_HEADER_BYTES:
            return status
        most = most * 3 // 4


def _shortened(text: str, most: int) -> str:
    """The cause comes first and the advice last, so it is the middle that goes."""
    return text if len(text) <= most else f"{text[: most // 2]}...{text[len(text) - most // 2 :]}"


def status_details(refusal: Refusal) -> bytes:
    return bytes(rich_status(refusal).SerializeToString())


def refusal_of(failure: grpc.aio.AioRpcError) -> Refusal:
    """The refusal that a failed call carried, or the nearest one if it failed short of a Salvo server."""
    details = (failure.trailing_metadata() or grpc.aio.Metadata()).get(DETAILS_KEY)
    error = errors_pb2.Error()
    try:
        if any(detail.Unpack(error) for detail in status_pb2.Status.FromString(details or b"").details):
            return decode_refusal(error)
    except DecodeError:
        pass
    code = {
        grpc.StatusCode.RESOURCE_EXHAUSTED: Code.LIMIT_REACHED,
        grpc.StatusCode.UNIMPLEMENTED: Code.BAD_REQUEST,
    }.get(failure.code(), Code.UNAVAILABLE)
    if failure.details() == "Method not found!":  # gRPC's own words, which name no cause.
        return Refusal(code, "The server does not have this call. It is an older Salvo, or another program.")
    return Refusal(code, failure.details() or failure.code().name)
