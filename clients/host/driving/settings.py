"""What an operator allows each hosted bot."""

from typing import NamedTuple


class BotSettings(NamedTuple):
    memory_bytes: int = 512 << 20
    log_bytes: int = 64 << 10
    # Names on PATH, or paths. Salvo's own Python is always allowed.
    interpreters: tuple[str, ...] = ("node",)
    # How far past its clock a bot may sleep, or wait for input, before it is stopped.
    patience_seconds: float = 10.0
    # How long past its clock the service lets a game wait, before it voids it.
    host_patience_seconds: float = 600.0
