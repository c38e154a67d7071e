"""What goes wrong on the HTTP port, as the gRPC errors that the rest of the client reads."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import aiohttp
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from grpc import StatusCode
from grpc.aio import AioRpcError, Metadata

from salvo._wire.statuses import DETAILS_KEY
from salvo.v1.errors_pb2 import Error


def refused(error: Error) -> AioRpcError:
    status = Status()
    status.details.add().Pack(error)
    details = Metadata((DETAILS_KEY, status.SerializeToString()))
    return AioRpcError(StatusCode.UNKNOWN, Metadata(), details, error.message)


def broken(cause: str, code: StatusCode = StatusCode.UNAVAILABLE) -> AioRpcError:
    return AioRpcError(code, Metadata(), Metadata(), cause)


def http_failure(url: str, status: int, body: bytes) -> AioRpcError:
    """The refusal in a Connect error. Any other answer is a proxy's, or another program's."""
    with suppress(ValueError, LookupError, TypeError, RecursionError, DecodeError):
        for detail in json.loads(body)["details"]:
            if detail["type"] == Error.DESCRIPTOR.full_name:
                return refused(Error.FromString(base64.b64decode(detail["value"] + "==")))  # It is unpadded.
    cause = f"{url} answered with HTTP status {status}"
    if status in (404, 405):
        advice = "Check the address and its path. If they are right, the server is too old for this call."
        return broken(f"{cause}. {advice}", StatusCode.UNIMPLEMENTED)
    return broken(cause, StatusCode.RESOURCE_EXHAUSTED if status in (413, 429) else StatusCode.UNAVAILABLE)


@contextmanager
def transport_failures() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise broken("no answer in time") from None
    except aiohttp.ClientConnectorError as error:
        cause = error.os_error
        raise broken(
            "Connection refused" if isinstance(cause, ConnectionRefusedError) else str(cause)
        ) from None
    except aiohttp.ServerDisconnectedError:
        raise broken("the server closed the connection") from None
    except (aiohttp.ClientResponseError, DecodeError):
        raise broken("the answer is not that of Salvo's HTTP port") from None
    except (aiohttp.ClientError, OSError) as error:
        raise broken(str(error)) from None
