"""MatchService. On the Play stream, `client` is the attending client that should get a new match."""

import asyncio
from contextlib import suppress

from salvo._wire.game import encode_fleet, encode_rules
from salvo.server.accounts.origin import Origin
from salvo.server.api.carrier import Carrier
from salvo.server.api.gate import allow
from salvo.server.api.paging import page_size
from salvo.server.api.play import PlayStream
from salvo.server.api.play_commands import Unary
from salvo.server.api.quotas import HEAVY_COST, Quotas, Work
from salvo.server.api.requests import clock_parts, fire_response, fleet_of, rules_of
from salvo.server.api.streams import Streams, until_closed
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import Rules
from salvo.server.matches import seats
from salvo.server.matches.cached import CachedMatch
from salvo.server.matches.commits import no_events
from salvo.server.matches.lobby import Proposal
from salvo.server.matches.reading import summary
from salvo.server.plays import needed_for, stated_in
from salvo.server.replica import Replica
from salvo.v1 import matches_pb2 as pb


class MatchService:
    def __init__(self, replica: Replica, streams: Streams, quotas: Quotas) -> None:
        self._quotas = quotas
        self._replica = replica
        self._streams = streams
        self._commits = replica.commits
        self._rulebook = replica.rulebook
        self._on_stream: dict[str, Unary] = {
            "challenge": self.Challenge,
            "accept": self.Accept,
            "decline": self.Decline,
            "cancel": self.Cancel,
            "draw_fleet": self.DrawFleet,
            "rematch": self.Rematch,
        }

    @allow(None)
    async def ListRules(self, origin: Origin, request: pb.ListRulesRequest) -> pb.ListRulesResponse:
        rule_sets = self._rulebook.known()
        with suppress(Refusal):  # Clients look for a server with this call, so it answers without a store.
            rule_sets = await self._rulebook.all()
        plays = stated_in(origin.headers)
        return pb.ListRulesResponse(
            rules=[encode_rules(it) for it in rule_sets if needed_for(it.name) <= plays]
        )

    @allow(Scope.PLAY, HEAVY_COST)
    async def Challenge(
        self, caller: Caller, request: pb.ChallengeRequest, client: str = ""
    ) -> pb.ChallengeResponse:
        if len(request.request_id) > 64:
            raise Refusal(Code.BAD_REQUEST, "request_id is at most 64 characters.")
        times, policy = clock_parts(request.time_control)
        rules = await self._rules(caller, request)
        proposal = Proposal(request.opponent, rules, times, policy, request.private, request.request_id)
        cached, code = await self._replica.lobby.challenge(caller, proposal, client)
        return pb.ChallengeResponse(match=summary(cached, caller), invitation_code=code)

    @allow(Scope.PLAY, HEAVY_COST)
    async def Accept(self, caller: Caller, request: pb.AcceptRequest, client: str = "") -> pb.AcceptResponse:
        cached = await self._replica.lobby.accept(caller, request.match_id, request.invitation_code, client)
        return pb.AcceptResponse(match=summary(cached, caller))

    @allow(Scope.PLAY)
    async def Decline(
        self, caller: Caller, request: pb.DeclineRequest, client: str = ""
    ) -> pb.DeclineResponse:
        await self._commits.do(
            request.match_id, seats.withdraw(caller, request.match_id, as_challenger=False)
        )
        return pb.DeclineResponse()

    @allow(Scope.PLAY)
    async def Cancel(self, caller: Caller, request: pb.CancelRequest, client: str = "") -> pb.CancelResponse:
        await self._commits.do(request.match_id, seats.withdraw(caller, request.match_id, as_challenger=True))
        await self._replica.filing.done(request.match_id)
        return pb.CancelResponse()

    @allow(Scope.PLAY)
    async def DrawFleet(
        self, caller: Caller, request: pb.DrawFleetRequest, client: str = ""
    ) -> pb.DrawFleetResponse:
        rules = await self._rules(caller, request)
        if request.match_id:
            cached = await self._commits.do(request.match_id, no_events)
            rules = seats.visible(cached.state, cached.id, caller)[0].terms.rules
        return pb.DrawFleetResponse(fleet=encode_fleet(await self._rulebook.draw_fleet(rules)))

    @allow(Scope.PLAY, work=Work.MOVE)
    async def ConfirmFleet(self, caller: Caller, request: pb.ConfirmFleetRequest) -> pb.ConfirmFleetResponse:
        ask = seats.confirm_fleet(caller, request.match_id, fleet_of(request.fleet), request.thought_ms)
        await self._commits.do(request.match_id, ask)
        return pb.ConfirmFleetResponse()

    @allow(Scope.PLAY, work=Work.MOVE)
    async def Fire(self, caller: Caller, request: pb.FireRequest) -> pb.FireResponse:
        done: asyncio.Future[pb.FireResponse] = asyncio.get_running_loop().create_future()

        def answer(cached: CachedMatch, refusal: Refusal | None) -> None:
            # The seat's latest shot is this one only until the match's next job.
            if done.done():
                return
            if refusal is not None:
                done.set_exception(refusal)
                return
            try:
                done.set_result(fire_response(cached, caller, request.shot_number))
            except Exception as error:
                done.set_exception(error)

        if caller.player.hosted:
            ask = seats.fire_as_host(caller, request)
            self._commits.submit(request.match_id, ask, answer).hosted = True
        else:
            self._commits.submit(
                request.match_id,
                seats.fire(caller, request.match_id, request, self._replica.clock.now()),
                answer,
            )
        return await done

    @allow(Scope.PLAY, work=Work.MOVE)
    async def Resign(self, caller: Caller, request: pb.ResignRequest) -> pb.ResignResponse:
        await self._commits.do(request.match_id, seats.resign(caller, request.match_id))
        await self._replica.filing.done(request.match_id)
        return pb.ResignResponse()

    @allow(Scope.PLAY, HEAVY_COST)
    async def Rematch(
        self, caller: Caller, request: pb.RematchRequest, client: str = ""
    ) -> pb.RematchResponse:
        return pb.RematchResponse(
            match=summary(await self._replica.lobby.rematch(caller, request.match_id, client), caller)
        )

    @allow(Scope.READ, HEAVY_COST, Work.FOLLOW)
    async def GetMatch(self, caller: Caller, request: pb.GetMatchRequest) -> pb.GetMatchResponse:
        return await self._replica.reading.get(caller, request.match_id)

    @allow(Scope.READ, 4 * HEAVY_COST)
    async def ListMatches(self, caller: Caller, request: pb.ListMatchesRequest) -> pb.ListMatchesResponse:
        return await self._replica.reading.page(caller, request, page_size(request.page_size))

    @allow(Scope.READ, HEAVY_COST, Work.FOLLOW)
    async def Follow(self, caller: Caller, request: pb.FollowRequest, carrier: Carrier) -> None:
        with self._streams.feed(caller, carrier) as feed:

            def followed(past: bytes, standing: pb.FollowResponse | Refusal) -> None:
                if isinstance(standing, Refusal):
                    feed.close(standing)
                elif not feed.closed.done():
                    feed.finished = lambda: not feed.following
                    feed.push(past + standing.SerializeToString())

            self._replica.reading.follow(caller, request, feed, followed)
            await until_closed(feed)

    @allow(Scope.READ, work=Work.PLAY)
    async def Play(self, caller: Caller, carrier: Carrier) -> None:
        with self._streams.feed(caller, carrier) as feed:
            await PlayStream(self._replica, caller, feed, self._on_stream, self._quotas).serve(carrier)

    async def _rules(self, caller: Caller, request: pb.ChallengeRequest | pb.DrawFleetRequest) -> Rules:
        if not request.HasField("rule_set"):
            return await self._rulebook.named(request.rules)
        rules = rules_of(request.rule_set)
        if request.rules not in ("", rules.name):
            raise Refusal(Code.BAD_REQUEST, "Give either the name of a rule set or a whole one.")
        await self._rulebook.check(caller, rules)
        return rules
