"""Calling any RPC by its name, and the settings that the tests of access share."""

import importlib
import pkgutil

from google.protobuf.message_factory import GetMessageClass

import salvo.v1
from support.wire import write

OPERATOR_TOKEN = "the-operator-of-these-tests-0123456789"

METHODS = {
    method.name: method
    for module in pkgutil.iter_modules(salvo.v1.__path__)
    if module.name.endswith("_pb2")
    for service in importlib.import_module(f"salvo.v1.{module.name}").DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


async def call(wire, rpc, /, headers=(), **fields):
    """The answer, or a stream's first message."""
    method = METHODS[rpc]
    request = GetMessageClass(method.input_type)(**fields)
    shape = "_".join(
        "stream" if many else "unary" for many in (method.client_streaming, method.server_streaming)
    )
    send = getattr(wire.channel, shape)(
        f"/{method.containing_service.full_name}/{rpc}",
        type(request).SerializeToString,
        GetMessageClass(method.output_type).FromString,
    )
    sent = send(None if method.client_streaming else request, metadata=(*wire.metadata, *headers), timeout=60)
    try:
        if method.client_streaming:
            await write(sent, request)
            await sent.done_writing()
        return await (sent.read() if method.server_streaming else sent)
    finally:
        sent.cancel()
