"""Following, getting and listing matches. Each checks what the caller may see."""

import asyncio
from collections.abc import Callable

from salvo._wire.events import LOG_FORMAT, PHASE_NUMBER, decode_event
from salvo.server import metrics
from salvo.server.caller import Caller
from salvo.server.engine.clock import Outages
from salvo.server.engine.match import Match, Phase, apply, begin
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches import entries
from salvo.server.matches.archiving import Archiving
from salvo.server.matches.aside import Aside
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.commits import CommandFailed, Commits, no_answer, no_events
from salvo.server.matches.feed import Feed
from salvo.server.matches.seats import seat_among, visible
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.matches.inboxes import Inboxes
from salvo.v1 import events_pb2, matches_pb2

Followed = Callable[[bytes, matches_pb2.FollowResponse | Refusal], None]
"""Told the entries that the follower lacks and where it now stands, before any later event is pushed."""


class Reading:
    def __init__(
        self,
        commits: Commits,
        archiving: Archiving,
        clock: ServiceClock,
        directory: Directory,
        inboxes: Inboxes,
        aside: Aside,
    ) -> None:
        self._commits = commits
        self._archiving = archiving
        self._clock = clock
        self._directory = directory
        self._inboxes = inboxes
        self._aside = aside

    def follow(self, caller: Caller, request: matches_pb2.FollowRequest, feed: Feed, tell: Followed) -> None:
        match_id, after, after_time = request.match_id, request.after, request.after_time_ms
        if after:
            metrics.RESUMES.inc()

        def answer(cached: CachedMatch, failure: Refusal | None) -> None:
            try:
                if failure is not None:
                    raise failure
                match, seat = visible(cached.state, match_id, caller)
                standing = matches_pb2.FollowResponse(clock=self._clock_now(match, cached.outages), seat=seat)
                past = cached.resume(after, after_time, seat)
            except Refusal as refusal:
                tell(b"", refusal)
                return
            except Exception:
                tell(b"", CommandFailed())
                raise
            if match.outcome is None and not feed.closed.done():
                cached.viewers[feed] = seat
                feed.following.add(match_id)
                self._commits.whereabouts.note(cached, seat, "stream")
            tell(past, standing)

        self._commits.submit(match_id, no_events, answer)

    async def get(self, caller: Caller, match_id: str) -> matches_pb2.GetMatchResponse:
        cached = await self._commits.do(match_id, no_events)
        match, seat = visible(cached.state, match_id, caller)
        events = entries.from_entries(cached.entries_after(0, seat))
        return matches_pb2.GetMatchResponse(
            match=summary(cached, caller), events=events, clock=self._clock_now(match, cached.outages)
        )

    async def page(
        self, caller: Caller, request: matches_pb2.ListMatchesRequest, size: int
    ) -> matches_pb2.ListMatchesResponse:
        player = await self._directory.player(request.player) if request.player else None
        if request.player and player is None:
            raise Refusal(Code.NOT_FOUND, f"There is no player called {request.player[:40]!r}.")
        ended = request.ended
        ids, token = await self._inboxes.page(player, ended=ended, size=size, after=request.page_token)
        found = await asyncio.gather(*(self._listed(caller, match_id, ended) for match_id in ids))
        return matches_pb2.ListMatchesResponse(
            matches=[match for match in found if match], next_page_token=token
        )

    async def _listed(self, caller: Caller, match_id: str, ended: bool) -> matches_pb2.Match | None:
        if match_id in self._aside.matches:
            return None
        try:
            return await self._glance(caller, match_id, ended)
        except Exception as error:
            if isinstance(error, Refusal) and error.code is Code.UNAVAILABLE:
                raise
            self._commits.submit(match_id, no_events, no_answer)  # Loading it finds what is wrong.
            return None

    async def _glance(self, caller: Caller, match_id: str, ended: bool) -> matches_pb2.Match | None:
        """A summary from the log's two ends: replaying a page of whole logs would stall the replica."""
        stored = await self._archiving.ends(match_id)
        state = None
        for message in stored:
            if message.created.format > LOG_FORMAT or (event := decode_event(message, match_id)) is None:
                raise ValueError("The log is of a newer format.")
            state = apply(state, event) if state else begin(event)
        try:
            state, _ = visible(state, match_id, caller)
        except Refusal:
            return None
        if (state.outcome is not None) != ended:
            return None
        first, latest = stored[0], stored[-1]
        return _summary(
            state, Phase.BATTLE if latest.HasField("shot") else state.phase, first, latest, caller
        )

    def _clock_now(self, match: Match, outages: Outages) -> events_pb2.Clock | None:
        return entries.clock_of(match, match.time_left(self._clock.now(), outages))


def summary(cached: CachedMatch, caller: Caller) -> matches_pb2.Match:
    assert cached.state is not None
    first = cached.event(1)
    latest = first if cached.count == 1 else cached.event(cached.count)
    return _summary(cached.state, cached.state.phase, first, latest, caller)


def _summary(
    state: Match, phase: Phase, first: events_pb2.Event, latest: events_pb2.Event, caller: Caller
) -> matches_pb2.Match:
    return matches_pb2.Match(
        id=state.terms.id,
        phase=PHASE_NUMBER[phase],
        players=state.terms.players,
        terms=first.created,
        created_ms=first.time_ms,
        event_count=latest.number,
        updated_ms=latest.time_ms,
        ended=latest.ended if latest.HasField("ended") else None,
        seat=seat_among(state.terms.players, caller),
    )
