"""One run: play through the schedule, then judge what the clients recorded against the store.

Matches are started in equal shares before each fault, so every fault meets live ones.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from salvo.load.chaos.checker import Violation, check_exits, check_match, check_output
from salvo.load.chaos.clients import STRANGER
from salvo.load.chaos.crowd import PATIENCE_SECONDS, Crowd
from salvo.load.chaos.ordeals import Ordeals
from salvo.load.chaos.schedule import FaultKind, PlannedFault
from salvo.load.chaos.service import ServiceUnderTest
from salvo.load.chaos.standings import Published, check_published, game_of
from salvo.load.stores import StoreGroup
from salvo.server.engine.refusal import Refusal
from salvo.server.engine.rules import PRESETS
from salvo.server.store.matches.audit import stored_logs, until_filed
from salvo.v1.events_pb2 import Event
from salvo.v1.game_pb2 import REASON_TIMEOUT, REASON_VOIDED

_STALL_EVERY = 6


@dataclass
class ChaosOutcome:
    faults: Counter[FaultKind] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)
    violations: list[Violation] = field(default_factory=list)
    output: dict[str, str] = field(default_factory=dict)


async def run(
    store: StoreGroup,
    rounds: list[list[PlannedFault]],
    matches: int,
    release: str | None,
    say: Callable[[str], None],
) -> ChaosOutcome:
    service = ServiceUnderTest(store, release)
    outcome = ChaosOutcome(output=service.output)
    await service.start()
    crowd = Crowd(
        [relay.address for relay in service.relays], [relay.address for relay in service.web_relays]
    )
    published = None
    try:
        await crowd.connect()
        if not await _play(service, crowd, rounds, matches, outcome, say):
            raise TimeoutError(f"no event came for {PATIENCE_SECONDS:g} s")
        published = await _read_competitions(store.url, crowd)
    except (Refusal, TimeoutError) as failure:
        say(f"The run stops early: {failure}")
        outcome.violations.append(Violation("progress", "the run", str(failure)))
    finally:
        await crowd.disconnect()
        await service.stop()
    outcome.violations += check_exits(service.exits)
    await asyncio.to_thread(store.settle)
    say("Checking the histories against the stored logs.")
    await _judge(store.url, crowd, published, outcome)
    return outcome


async def _play(
    service: ServiceUnderTest,
    crowd: Crowd,
    rounds: list[list[PlannedFault]],
    matches: int,
    outcome: ChaosOutcome,
    say: Callable[[str], None],
) -> bool:
    total, number = sum(map(len, rounds)), 0
    ordeals = Ordeals(service, crowd, outcome.violations)
    for faults in rounds:
        for place, fault in enumerate(faults, 1):
            number += 1
            await service.prepare_for(fault)
            if fault.kind is FaultKind.RELEASE:
                if not await crowd.leave_newer_rules():
                    return False
            elif not service.has_release:
                await crowd.return_to_newer_rules()
            if not await crowd.has_room():
                return False
            stall = place % _STALL_EVERY == 0 or place == len(faults)
            crowd.start(matches * number // total - crowd.started, stall=stall)
            if not await crowd.shots_land():
                return False
            await asyncio.sleep(fault.delay)
            length = f" for {fault.seconds:.1f} s" if fault.seconds else ""
            say(f"{time.strftime('%X')} {number:>4}/{total}  {fault.kind}{length}, {crowd.tally.live} live")
            if number == total:
                crowd.competitions.wind_down()
            await ordeals.by_kind.get(fault.kind, service.suffer)(fault)
            outcome.faults[fault.kind] += 1
        if not await crowd.stallers_lose():
            return False
    await ordeals.check_nothing_is_set_aside()
    return await crowd.matches_end()


async def _read_competitions(url: str, crowd: Crowd) -> Published:
    try:
        await asyncio.wait_for(until_filed(url), PATIENCE_SECONDS)
    except TimeoutError:
        raise TimeoutError(f"a match was still in an outbox after {PATIENCE_SECONDS:g} s") from None
    return await crowd.competitions.published()


async def _judge(url: str, crowd: Crowd, published: Published | None, outcome: ChaosOutcome) -> None:
    histories, counts, salts, games = crowd.histories(), outcome.counts, set(), {}
    tallies = crowd.tally, crowd.entrants_tally, crowd.pair.tally
    for tally in tallies:
        counts.update(shots=tally.shots, reconnects=tally.reconnects)
    counts.update(websocket_seats=crowd.seats_on_websockets)
    async for match_id, stored in stored_logs(url):
        log, viewers = list(_readable(stored)), histories.pop(match_id, [])
        if STRANGER in log[0].created.players:
            counts.update(unwanted_challenges=all(log[0].created.players))
            continue
        outcome.violations += check_match(match_id, log, viewers)
        salts |= {event.fleet_confirmed.salt for event in log if event.HasField("fleet_confirmed")}
        if game := game_of(log):
            games[match_id] = game
        created = log[0].created
        counts.update(
            matches=int(not created.competition),
            volley_matches=any(event.shot.more for event in log),
            custom_matches=created.rules.name not in PRESETS,
            rated_games=created.rated,
            tournament_games=bool(created.competition) and not created.rated,
            watched=any(history.seat is None for history in viewers),
            stalled=any(history.withheld for history in viewers),
            lost_on_time=log[-1].ended.reason == REASON_TIMEOUT,
            voided=log[-1].ended.reason == REASON_VOIDED,
            saved_by_credit=_saved_by_credit(log),
        )
    for match_id, viewers in histories.items():  # Clients saw these, and the store does not have them.
        outcome.violations += check_match(match_id, [], viewers)
    outcome.violations += check_output(outcome.output, salts)
    if published:
        counts.update(tournaments=len(published.tables))
        outcome.violations += check_published(games, published)
        if not counts["rated_games"]:
            outcome.violations.append(Violation("progress", "the ladder", "it paired no one"))
    if counts["matches"] != (started := crowd.started + crowd.pair.started):
        what = f"{started} challenges made {counts['matches']} matches"
        outcome.violations.append(Violation("moves", "the run", what))
    for error, times in sum((tally.errors for tally in tallies), Counter()).items():
        if error not in ("TIMEOUT", "VOIDED"):  # Each of those has been judged on its own.
            outcome.violations.append(Violation("progress", "the run", f"clients met {error} {times} times"))


def _readable(stored: list[bytes]) -> Iterator[Event]:
    """The events before any damage that was never mended. Such a log fails for want of a result."""
    with suppress(DecodeError):
        yield from map(Event.FromString, stored)


def _saved_by_credit(log: list[Event]) -> bool:
    """Whether a turn landed that would have been too late, had its wait been charged."""
    allowed, shots, waited = log[0].created.time_control.shot_ms, 0, 0
    for event in log:
        if event.HasField("shot"):
            shots, waited = shots + 1, waited + event.charged_ms + event.credited_ms
            if not event.shot.more:
                if waited >= allowed * shots:
                    return True
                shots = waited = 0
    return False
