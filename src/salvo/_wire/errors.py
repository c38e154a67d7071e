"""Refusals, to and from their messages."""

import math

from salvo._wire.game import enum_tables
from salvo.server.engine.cell import Cell
from salvo.server.engine.fleet import Fault, IllegalFleet
from salvo.server.engine.refusal import Code, Refusal
from salvo.v1 import errors_pb2

_CODE_NUMBER, _CODE_OF = enum_tables(Code, errors_pb2.ErrorCode)


def encode_refusal(refusal: Refusal) -> errors_pb2.Error:
    faults = refusal.faults if isinstance(refusal, IllegalFleet) else ()
    return errors_pb2.Error(
        code=_CODE_NUMBER[refusal.code],
        message=refusal.message,
        retry_after_ms=math.ceil((refusal.retry_after or 0) * 1000),
        faults=[
            errors_pb2.Fault(kind=fault.kind, message=fault.message, squares=map(str, fault.cells))
            for fault in faults
        ],
    )


def decode_refusal(error: errors_pb2.Error) -> Refusal:
    if error.faults:
        return IllegalFleet(
            tuple(Fault(f.kind, f.message, tuple(map(Cell.parse, f.squares))) for f in error.faults)
        )
    return Refusal(
        _CODE_OF.get(error.code, Code.INTERNAL), error.message, error.retry_after_ms / 1000 or None
    )
