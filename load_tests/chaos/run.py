"""One run: play through the schedule, then judge what the clients recorded against the store.

Matches are started in equal shares before each fault, so every fault meets live ones.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from salvo.load.chaos.checker import Violation, check_match, check_output
from salvo.load.chaos.crowd import PATIENCE_SECONDS, Crowd
from salvo.load.chaos.schedule import Fault, Kind
from salvo.load.chaos.service import Service
from salvo.load.stores import StoreGroup
from salvo.server.engine.refusal import Refusal
from salvo.server.store.audit import stored_logs
from salvo.v1.events_pb2 import Event
from salvo.v1.game_pb2 import REASON_TIMEOUT

_STALL_EVERY = 6


@dataclass
class Outcome:
    faults: Counter[Kind] = field(default_factory=Counter)
    counts: Counter[str] = field(default_factory=Counter)
    violations: list[Violation] = field(default_factory=list)
    output: dict[str, str] = field(default_factory=dict)


async def run(
    store: StoreGroup, rounds: list[list[Fault]], matches: int, say: Callable[[str], None]
) -> Outcome:
    service = Service(store)
    outcome = Outcome(output=service.output)
    await service.start()
    crowd = Crowd([relay.address for relay in service.relays])
    try:
        await crowd.connect()
        if not await _play(service, crowd, rounds, matches, outcome, say):
            raise TimeoutError(f"no event came for {PATIENCE_SECONDS:g} s")
    except (Refusal, TimeoutError) as failure:
        outcome.violations.append(Violation("progress", "the run", str(failure)))
    finally:
        await crowd.disconnect()
        await service.stop()
    await asyncio.to_thread(store.settle)
    say("Checking the histories against the stored logs.")
    await _judge(store.url, crowd, outcome)
    return outcome


async def _play(
    service: Service,
    crowd: Crowd,
    rounds: list[list[Fault]],
    matches: int,
    outcome: Outcome,
    say: Callable[[str], None],
) -> bool:
    total, number = sum(map(len, rounds)), 0
    for faults in rounds:
        for place, fault in enumerate(faults, 1):
            number += 1
            await service.prepare_for(fault)
            stall = place % _STALL_EVERY == 0 or place == len(faults)
            crowd.start(matches * number // total - crowd.started, stall=stall)
            if not await crowd.shots_land():
                return False
            await asyncio.sleep(fault.delay)
            length = f" for {fault.seconds:.1f} s" if fault.seconds else ""
            say(f"{time.strftime('%X')} {number:>4}/{total}  {fault.kind}{length}, {crowd.tally.live} live")
            await service.suffer(fault)
            outcome.faults[fault.kind] += 1
        if not await crowd.stallers_lose():
            return False
    return await crowd.matches_end()


async def _judge(url: str, crowd: Crowd, outcome: Outcome) -> None:
    histories, counts, salts = crowd.histories(), outcome.counts, set()
    counts.update(matches=len(histories), shots=crowd.tally.shots, reconnects=crowd.tally.reconnects)
    async for match_id, stored in stored_logs(url, list(histories)):
        log, viewers = [Event.FromString(event) for event in stored], histories[match_id]
        outcome.violations += check_match(match_id, log, viewers)
        salts |= {event.fleet_confirmed.salt for event in log if event.HasField("fleet_confirmed")}
        counts.update(
            watched=any(history.seat is None for history in viewers),
            stalled=any(history.withheld for history in viewers),
            lost_on_time=bool(log) and log[-1].ended.reason == REASON_TIMEOUT,
            saved_by_credit=_saved_by_credit(log),
        )
    outcome.violations += check_output(outcome.output, salts)
    if len(histories) != crowd.started:
        what = f"{crowd.started} challenges made {len(histories)} matches"
        outcome.violations.append(Violation("moves", "the run", what))
    for error, times in crowd.tally.errors.items():
        if error != "TIMEOUT":  # Each of those has been judged on its own.
            outcome.violations.append(Violation("progress", "the run", f"clients met {error} {times} times"))


def _saved_by_credit(log: list[Event]) -> bool:
    """Whether a shot landed that would have been too late, had its wait been charged."""
    allowed = log[0].created.time_control.shot_ms if log else 0
    return any(event.charged_ms + event.credited_ms >= allowed and event.HasField("shot") for event in log)
