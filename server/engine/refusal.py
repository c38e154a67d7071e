"""The catalogue of refusals. Each code is also in errors.proto, which gives its gRPC status."""

from enum import StrEnum, auto


class Code(StrEnum):
    """Why a call was refused, for programs to switch on."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return name

    BAD_REQUEST = auto()
    UNKNOWN_RULES = auto()
    BAD_SQUARE = auto()
    OFF_THE_SEA = auto()
    ILLEGAL_FLEET = auto()
    BAD_NAME = auto()
    NOT_FOUND = auto()
    NAME_TAKEN = auto()
    UNAUTHENTICATED = auto()
    FORBIDDEN = auto()
    WRONG_PHASE = auto()
    MATCH_OVER = auto()
    FLEET_IS_FINAL = auto()
    NOT_YOUR_TURN = auto()
    ALREADY_FIRED = auto()
    MARKED_WATER = auto()
    WRONG_SHOT_NUMBER = auto()
    TOO_LATE = auto()
    LIMIT_REACHED = auto()
    OVERLOADED = auto()
    STORE_FULL = auto()
    TOO_SLOW = auto()
    UNAVAILABLE = auto()
    NEWER_FORMAT = auto()
    INTERNAL = auto()
    BENCHED = auto()


class Refusal(Exception):
    """A call that changed nothing. `retry_after` is in seconds, and set only where waiting helps."""

    def __init__(self, code: Code, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message, retry_after)
        self.code = code
        self.message = message
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
