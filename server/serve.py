"""Running one replica from start to stop. The store outlives the listener, which outlives the house."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import structlog
import uvloop
from prometheus_client import start_http_server

from salvo._child import child_process
from salvo.server.api.listener import Listener
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.logging_setup import configure_logging
from salvo.server.replica import Replica
from salvo.server.settings import Settings, split_address
from salvo.server.store.checks import check_store
from salvo.server.store.connection import Store
from salvo.server.store.private import private_store

_log = structlog.get_logger()
_CONNECT_SECONDS = 5
_HOUSE_RESTART_SECONDS = 1


def serve(settings: Settings, house_bots: Sequence[str]) -> None:
    """Serve until SIGTERM or SIGINT."""
    configure_logging(settings.log_level)
    with ExitStack() as stack:
        url = (
            settings.redis.get_secret_value()
            if settings.redis
            else stack.enter_context(private_store(settings.data_dir))
        )
        store = Store(url, settings.wait_replicas)
        try:
            stack.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop)).run(
                _serve(settings, store, house_bots)
            )
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None


async def _serve(settings: Settings, store: Store, house_bots: Sequence[str]) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with asyncio.TaskGroup() as tasks:
        running = [tasks.create_task(store.keep_connected())]
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await check_store(store)
                await store.up.wait()
                replica = Replica(settings, store, () if settings.no_house else house_bots)
                await replica.open_store()
                running.append(tasks.create_task(replica.run()))
                await replica.clock.beating.wait()
        except (TimeoutError, Refusal) as failure:
            if isinstance(failure, Refusal) and failure.code is not Code.UNAVAILABLE:
                raise
            raise Refusal(
                Code.UNAVAILABLE, f"Cannot use the store at {store.topology.shown}: {store.trouble}"
            ) from None
        house_token = None if settings.no_house else replica.registration.house_token()
        listener = Listener(replica)
        with _metrics_server(settings.metrics) as metrics_address:
            address, house_address = await listener.start()
            running.append(tasks.create_task(listener.streams.send_heartbeats()))
            running.append(tasks.create_task(_report_readiness(replica, listener)))
            house = tasks.create_task(_run_house(house_address, house_token)) if house_token else None
            _tune_collector()
            if settings.local_mode:
                _log.info("local mode: every local caller is trusted; behind a proxy, choose --registration")
            _log.info("serving", listen=address, metrics=metrics_address, store=store.topology.shown)
            await stopping.wait()
            _log.info("stopping")
            if house is not None:
                house.cancel()
                await asyncio.wait([house])
            await listener.stop()
        for task in running:
            task.cancel()


@contextmanager
def _metrics_server(address: str | None) -> Iterator[str | None]:
    if address is None:
        yield None
        return
    host, port = split_address(address)
    try:
        server, _ = start_http_server(port, host)
    except OSError as error:
        raise OSError(f"Cannot serve metrics on {address}: {error.strerror}.") from None
    yield f"{address.rpartition(':')[0]}:{server.server_port}"


async def _report_readiness(replica: Replica, listener: Listener) -> None:
    lost = asyncio.Event()
    replica.store.on_break.append(lost.set)
    while True:
        await replica.clock.beating.wait()
        lost.clear()
        await listener.set_ready(True)
        await lost.wait()
        await listener.set_ready(False)


async def _run_house(address: str, token: str) -> None:
    command = [sys.executable, "-m", "salvo.cli", "house", "--server", address]
    # The replica's own settings hold secrets, and a client's would send the house another way.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SALVO_")}
    while True:
        with child_process(command, env={**environment, "SALVO_TOKEN": token}) as house:
            try:
                while house.poll() is None:
                    await asyncio.sleep(_HOUSE_RESTART_SECONDS)
            finally:
                # Its matches are for another house to take up; asked to stop, it would play them out.
                house.kill()
        _log.warning("the house bots stopped, and are started again", status=house.returncode)


def _tune_collector() -> None:
    """Match states hold no cycles, so frequent collection only walks live matches and stalls the loop."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
