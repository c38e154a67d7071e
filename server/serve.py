"""Running one replica from start to stop.

The store and the probes outlive the listener, which outlives the house and the host.
Readiness fails before any of them ends.
"""

import asyncio
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager

import structlog
import uvloop

from salvo._tuning import collect_seldom, defer_other_threads
from salvo.server.api.grpc.listener import Listener
from salvo.server.api.services import Services
from salvo.server.companions import run_host, run_house
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.logging_setup import configure_logging
from salvo.server.open_files import most_connections, raise_file_limit
from salvo.server.probes import Probes
from salvo.server.replica import Replica
from salvo.server.settings import Settings
from salvo.server.store.local.private import PrivateStore, address_file
from salvo.server.store.redis.checks import check_store
from salvo.server.store.redis.connection import Store
from salvo.server.vitals import Vitals

_log = structlog.get_logger()
_CONNECT_SECONDS = 5


def serve(settings: Settings, house_bots: Sequence[str]) -> None:
    """Serve until SIGTERM or SIGINT."""
    configure_logging(settings.log_level)
    raise_file_limit()
    with ExitStack() as stack:
        if settings.redis:
            private, url = None, settings.redis.get_secret_value()
        else:
            private = stack.enter_context(PrivateStore(settings.data_dir))
            url = private.url
        store = Store(url, settings.wait_replicas)
        try:
            stack.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop)).run(
                _serve(settings, store, private, house_bots)
            )
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None


async def _serve(
    settings: Settings, store: Store, private: PrivateStore | None, house_bots: Sequence[str]
) -> None:
    if settings.serves_web:  # Slow to import, so it comes before anything that keeps time.
        from salvo.server.api.http.application import application
        from salvo.server.api.http.listener import WebListener
        from salvo.server.site.app import add_site

    stopping, probes = asyncio.Event(), Probes()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    with probes.served(settings.metrics) as metrics_address:
        async with asyncio.TaskGroup() as tasks:
            running = [tasks.create_task(probes.watch_loop()), tasks.create_task(store.keep_connected())]
            if private:
                running.append(tasks.create_task(private.keep_running()))
            async with _soon_or_never(store):
                await check_store(store)
                await store.up.wait()
                replica = Replica(settings, store, () if settings.no_house else house_bots)
                await replica.open_store()
                services = Services(replica)
                listener = Listener(replica, services)
                address, house_address = (
                    listener.bind()
                )  # A replica that cannot serve must leave no heartbeat.
                web = WebListener(replica) if settings.serves_web else None
                running.append(tasks.create_task(replica.run()))
                await replica.clock.beating.wait()
            await listener.start()
            if web:
                app = application(replica, services)
                add_site(app, replica, services.gate)
                await web.start(app)
            if not settings.redis:
                address_file(settings.data_dir).write_text(address)
            vitals = Vitals(replica, services.streams)
            await vitals.look()
            running.append(tasks.create_task(vitals.run()))
            readiness = tasks.create_task(_report_readiness(replica, listener, probes))
            companions = []
            if not settings.no_house:
                house = run_house(house_address, replica.registration.house_token())
                companions.append(tasks.create_task(house))
            if settings.host_bots:
                host = run_host(house_address, replica.registration.host_token())
                companions.append(tasks.create_task(host))
            collector = collect_seldom(lambda: len(replica.commits.cache), lambda: len(services.streams))
            running.append(tasks.create_task(collector))
            defer_other_threads()
            if settings.local_mode:
                _log.info("local mode: every local caller is trusted; behind a proxy, choose --registration")
            _log.info(
                "serving",
                listen=address,
                web=replica.web_address or None,
                web_url=replica.web_url or None,
                metrics=metrics_address,
                store=store.topology.shown,
                most_connections=most_connections(),
            )
            await stopping.wait()
            readiness.cancel()
            probes.unready = "stopping"
            _log.info("stopping")
            await replica.clock.say_goodbye()
            for companion in companions:
                companion.cancel()
            await asyncio.gather(*companions, return_exceptions=True)
            await listener.stop()
            if web:
                await web.stop()
            for task in running:
                task.cancel()


@asynccontextmanager
async def _soon_or_never(store: Store) -> AsyncIterator[None]:
    """A store that is away at start-up is more often a wrong URL than an outage, so it is not waited for."""
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            yield
    except (TimeoutError, Refusal) as failure:
        if isinstance(failure, Refusal) and failure.code is not Code.UNAVAILABLE:
            raise
        raise Refusal(
            Code.UNAVAILABLE, f"Cannot use the store at {store.topology.shown}: {store.trouble}"
        ) from None


async def _report_readiness(replica: Replica, listener: Listener, probes: Probes) -> None:
    lost = asyncio.Event()
    replica.store.on_break.append(lost.set)
    while True:
        await replica.clock.beating.wait()
        lost.clear()
        probes.unready = None
        await listener.set_ready(True)
        await lost.wait()
        probes.unready = "the store is unreachable"
        await listener.set_ready(False)
