"""The server for `salvo play` when none is named: the one that is running, or one started for the game.

A terminal that starts a server holds `play.lock` in the data folder, and so does that server until it has
quite gone. Every other terminal that uses it waits for the lock, and the one that gets it starts a server
on the same address and data. A `salvo serve` is its operator's to stop and start, and is never replaced.
"""

import asyncio
import os
import socket
import subprocess
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path

import grpc
import platformdirs

from salvo._wire.address import is_loopback
from salvo.cli import options
from salvo.cli.failure import ExitStatus, Failure
from salvo.cli.text import tell
from salvo.sdk._connection.channel import FIRST_CONTACT_SECONDS, open_channel
from salvo.server.local import replica_process
from salvo.server.store.local.private import (
    StoreMissing,
    address_file,
    find_store_binary,
    is_in_use,
    try_lock,
)
from salvo.v1.matches_pb2 import ListRulesRequest
from salvo.v1.matches_pb2_grpc import MatchServiceStub

_POLL_SECONDS = 0.1
_RETRY_SECONDS = 1
_START_SECONDS = 120
_STOP_SECONDS = 15  # A server that is shutting down has let go of its folder by then.


@asynccontextmanager
async def server_for_play(
    server: str | None, default: str = options.DEFAULT_SERVER, *, tls: bool = False, token: bool = False
) -> AsyncIterator[str]:
    """The address to play on. Nothing is printed once the block has begun, since it may own the screen.

    `tls` and a `token` are meant for a server that exists, so none is started for them.
    """
    # With TLS any listener will do: the client's own refusal says best what is wrong with a certificate.
    if not server and (_if_free(default) if tls else token and not await _answers(default)):
        given = "--tls and --tls-ca are" if tls else "--token is"
        raise Failure(
            f"{given} for a server that is already running, and none answers at {default}. "
            "Name one with --server HOST:PORT.",
            ExitStatus.UNREACHABLE,
        )
    if server or tls:
        yield server or default
        return
    data_dir = Path(os.environ.get("SALVO_DATA_DIR") or platformdirs.user_data_path("salvo")).expanduser()
    with closing(_OwnServer(data_dir)) as own:
        address, is_for_play = await own.find_or_start(default)
        keeping = asyncio.create_task(own.keep(address)) if is_for_play else None
        try:
            yield address
        finally:
            if keeping:
                keeping.cancel()


class _OwnServer:
    def __init__(self, data_dir: Path) -> None:
        data_dir.mkdir(parents=True, exist_ok=True)
        self._data_dir = data_dir
        self._log = data_dir / "serve.log"
        self._lock = (data_dir / "play.lock").open("ab")
        self._child = ExitStack()

    def close(self) -> None:
        self._child.close()
        self._lock.close()

    async def find_or_start(self, default: str) -> tuple[str, bool]:
        """An address that answers, and whether a `salvo play` is what runs its server."""
        give_up = time.monotonic() + _START_SECONDS
        while not try_lock(self._lock):
            for address in dict.fromkeys([default, self._last_address()]):
                if address and await _answers(address):
                    return address, address == self._last_address()
            if time.monotonic() > give_up:
                raise Failure(
                    f"The server of another salvo play does not answer. Close that game, or see {self._log}.",
                    ExitStatus.UNREACHABLE,
                )
            await asyncio.sleep(_POLL_SECONDS)
        if running := await self._operators_server(default):
            self._lock.close()
            return running, False
        return await self._start_first(default), True

    async def keep(self, address: str) -> None:
        """Whenever the server at `address` has gone, put one there."""
        while True:
            with suppress(OSError):  # The game shows a lost connection, and the next round may mend it.
                if try_lock(self._lock) and not is_in_use(self._data_dir) and _if_free(address):
                    server = self._start(address)
                    while server.poll() is None:
                        await asyncio.sleep(_POLL_SECONDS)
                    await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.sleep(_POLL_SECONDS)

    async def _operators_server(self, default: str) -> str | None:
        """The address of a `salvo serve`, or None once it is certain that the data folder is free."""
        give_up = time.monotonic() + _STOP_SECONDS
        while not await _answers(default):
            if not is_in_use(self._data_dir):
                return None
            if (address := self._last_address()) and address != default and await _answers(address):
                tell(f"Playing on your server at {address}.")
                return address
            if time.monotonic() > give_up:
                raise Failure(
                    f"A salvo serve is using {self._data_dir}, and does not answer here without TLS. "
                    "Name it with --server HOST:PORT, or stop it.",
                    ExitStatus.UNREACHABLE,
                )
            await asyncio.sleep(_POLL_SECONDS)
        return default

    async def _start_first(self, default: str) -> str:
        try:
            await asyncio.to_thread(find_store_binary)  # Here, so that the user hears of an install.
        except StoreMissing as missing:
            raise Failure(str(missing), ExitStatus.UNREACHABLE) from None
        # Other terminals may still be waiting at the last address.
        address = _if_free(default) or _if_free(self._last_address()) or _if_free("127.0.0.1:0")
        why = "" if address == default else f", since another program has {default}"
        tell(f"Starting a local server on {address}{why}. Games are kept in {self._data_dir}.")
        server, give_up = self._start(address), time.monotonic() + _START_SECONDS
        while not await _answers(address):
            if server.poll() is not None or time.monotonic() > give_up:
                cause = self._log.read_text(errors="replace").strip().rpartition("salvo: ")[2][-2000:]
                raise Failure(f"The local server did not start. {cause}", ExitStatus.UNREACHABLE)
            await asyncio.sleep(_POLL_SECONDS)
        return address

    def _start(self, address: str) -> subprocess.Popen[bytes]:
        self._child.close()
        flags = ["--listen", address, "--data-dir", str(self._data_dir)]
        with self._log.open("wb") as log:
            # The server never writes to its standard output, but by keeping it open it holds the lock.
            return self._child.enter_context(replica_process(*flags, stdout=self._lock, stderr=log))

    def _last_address(self) -> str:
        """Where the data folder was last served on this machine's loopback, or nothing."""
        try:
            address = address_file(self._data_dir).read_text(errors="replace")
        except FileNotFoundError:
            return ""
        address = address.replace("0.0.0.0:", "127.0.0.1:").replace("[::]:", "127.0.0.1:")
        return address if is_loopback(address) else ""


async def _answers(address: str) -> bool:
    async with open_channel(address) as channel:
        try:
            await MatchServiceStub(channel).ListRules(ListRulesRequest(), timeout=FIRST_CONTACT_SECONDS)
        except grpc.aio.AioRpcError:
            return False
    return True


def _if_free(address: str) -> str:
    """`address`, with a port of 0 filled in, if a server can listen there; or else nothing."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_server((host, int(port))) as listener:
            return f"{host}:{listener.getsockname()[1]}"
    except (OSError, ValueError, OverflowError):
        return ""
