"""The site's pages over a long history, and what its audience costs a player. It starts its own server."""

import argparse
import statistics
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import uvloop

from salvo.load.bench.command import Report, between, conclude
from salvo.load.bench.figures import Figure, judge
from salvo.load.bench.site.audience import Audience, beside, readers, spectators
from salvo.load.bench.site.duel import MOST_SHOTS, Duel
from salvo.load.bench.site.history import REGULARS, History, write_history
from salvo.load.bench.site.pages import TOURNAMENT, addresses, measure_pages
from salvo.load.generator.groups import allow_connections
from salvo.sdk import Client
from salvo.sdk._connection.channel import open_channel
from salvo.server.local import LocalReplica
from salvo.server.store.local.private import private_store
from salvo.v1 import ladder_pb2, tournaments_pb2
from salvo.v1.ladder_pb2_grpc import LadderServiceStub
from salvo.v1.tournaments_pb2_grpc import TournamentServiceStub

_ADDRESSES_READ = 500


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench-site", description=__doc__)
    add = parser.add_argument
    add("--players", type=between(REGULARS, 100_000), default=10_000)
    add("--games", type=between(300, 1_000_000), default=100_000)
    add("--views", type=between(1, REGULARS - 1), default=15, help="of each page")
    add("--spectators", type=between(1, 10_000), default=1000)
    add("--readers", type=between(1, 1000), default=20)
    add(
        "--rounds", type=between(0, 20), default=3, help="of three matches: alone, watched and beside readers"
    )
    add("--shots", type=between(10, MOST_SHOTS), default=MOST_SHOTS, help="in each match")
    add("--pace", type=between(1, 1000), default=20, help="shots a second")
    return parser.parse_args()


async def _prepare(address: str, history: History) -> None:
    """Have the ratings fitted, and start a round robin of the regulars."""
    async with Client(address) as client:
        token = await client.create_account("organiser", scopes=["admin", "load"])
    call = {"metadata": (("authorization", f"Bearer {token}"),)}
    async with open_channel(address) as channel:
        ladder: Any = LadderServiceStub(channel)
        await ladder.ListStandings(ladder_pb2.ListStandingsRequest(), **call)
        cups: Any = TournamentServiceStub(channel)
        pb = tournaments_pb2
        terms = pb.TournamentTerms(name=TOURNAMENT, format=pb.TOURNAMENT_FORMAT_ROUND_ROBIN)
        await cups.CreateTournament(pb.CreateTournamentRequest(terms=terms), **call)
        for player in history.players[:REGULARS]:
            await cups.EnterTournament(pb.EnterTournamentRequest(name=TOURNAMENT, player=player), **call)
        await cups.StartTournament(pb.StartTournamentRequest(name=TOURNAMENT), **call)


async def _page_figures(site: str, history: History, views: int) -> list[Figure]:
    figures = []
    for page, cost in (await measure_pages(site, history, views)).items():
        print(f"{page}: median {cost.median_ms:.1f} ms, slowest {cost.slowest_ms:.1f} ms, {cost.kb:.0f} kB")
        key = page.replace(",", "").replace(" ", "_")
        figures += [
            Figure(f"{key}_ms", f"{page}: median ms", cost.median_ms, 50),
            Figure(f"{key}_kb", f"{page}: kB", cost.kb, 200),
        ]
    return figures


async def _audience_figures(
    address: str, site: str, history: History, options: argparse.Namespace
) -> list[Figure]:
    urls = [site + each for turn in range(_ADDRESSES_READ) for each in addresses(history, turn).values()]
    times: dict[str, list[float]] = {"alone": [], "spectators": [], "readers": []}
    counted = Counter[str]()
    for _ in range(options.rounds):
        async with Duel(address) as duel:
            times["alone"] += await duel.play(options.shots, options.pace)
        for kind in ("spectators", "readers"):
            async with Duel(address) as duel:
                audience: Audience = partial(readers, urls, options.readers)
                if kind == "spectators":
                    audience = partial(spectators, site, duel.id, options.spectators)
                async with beside(audience) as counts:
                    times[kind] += await duel.play(options.shots, options.pace)
            counted.update(counts)
    p99 = {kind: statistics.quantiles(taken, n=100, method="inclusive")[98] for kind, taken in times.items()}
    for kind, taken in times.items():
        print(
            f"{kind}: {len(taken):,} shots, median {statistics.median(taken):.2f} ms, p99 {p99[kind]:.2f} ms"
        )
    print(f"The spectators got {counted['events']:,} events.")
    print(f"The readers were refused {counted['refusals']:,} times.")
    if not counted["refusals"]:
        print("So they did not reach their limit: there are too few, or the replica is too slow for it.")
    watched = f"p99 with {options.spectators:,} spectators / alone"
    return [
        Figure("spectators_p99_ratio", watched, p99["spectators"] / p99["alone"], 2),
        Figure("readers_p99_ratio", "p99 beside readers / alone", p99["readers"] / p99["alone"], 2),
        Figure("pages_read", "pages a second for the readers", counted["pages"] / counted["seconds"], None),
    ]


async def _measure(server: LocalReplica, history: History, options: argparse.Namespace) -> list[Figure]:
    site = server.web_url.rstrip("/")
    await _prepare(server.address, history)
    figures = await _page_figures(site, history, options.views)
    if options.rounds:
        figures += await _audience_figures(server.address, site, history, options)
    return figures


def _bench(options: argparse.Namespace) -> Report:
    allow_connections(options.spectators + options.readers)
    with tempfile.TemporaryDirectory(prefix="salvo-bench-") as folder, private_store(Path(folder)) as url:
        print(f"Storing {options.players:,} players and {options.games:,} games.", flush=True)
        history = uvloop.run(write_history(url, options.players, options.games))
        figures = [
            Figure("record_bytes", "archived game: mean bytes", statistics.mean(history.record_bytes), None),
            Figure("largest_record_bytes", "archived game: most bytes", max(history.record_bytes), 1200),
            Figure("key_bytes", "  mean in the store's memory", history.key_bytes, 1200),
            Figure("all_bytes", "  and with its result and lists", history.all_bytes, None),
        ]
        with LocalReplica("--web", "127.0.0.1:0", redis=url, house=False) as server:
            figures += uvloop.run(_measure(server, history, options))
    return {"passed": judge(figures, 0), **{figure.key: figure.value for figure in figures}}


if __name__ == "__main__":
    conclude(partial(_bench, _options()))
