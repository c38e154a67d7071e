"""A little of everything that a service stores, left half-done, through the generated stubs alone."""

from google.protobuf.json_format import MessageToDict

from salvo._wire.tokens import id_of
from salvo.v1 import accounts_pb2, game_pb2
from support.access import call
from support.cup import ROUND_ROBIN, Cup
from support.ladder import Entrant, beat, meet
from support.waiting import until
from support.wire import CLASSIC, EMPTY_WATER, Wire, battle, fleet, placing, play_out, refused, squares

SLOW = {"placement_ms": 600_000, "shot_ms": 600_000}
_SHOTS = [at for pair in zip(squares(*CLASSIC), EMPTY_WATER, strict=False) for at in pair][:-1]
_FIRED = 11


class Club:
    """Ada, Bob and their organiser. The two may be on different replicas."""

    @classmethod
    async def found(cls, adas_replica, bobs_replica):
        club = cls()
        club.ada = await Entrant.new(adas_replica, name="ada")
        club.bob = await Entrant.new(bobs_replica, name="bob")
        await club._open_accounts(adas_replica)
        await club._begin_matches()
        await club._begin_ladder()
        await club._begin_tournament(bobs_replica)
        await until(club._all_is_filed)
        return club

    async def _open_accounts(self, address):
        self.organiser = await Entrant.new(address, name="organiser", scopes=[accounts_pb2.SCOPE_ADMIN])
        await self.ada.CreatePlayer(name="ada.next", version="v2")
        self.reading_token = (await self.ada.CreateToken(scopes=[accounts_pb2.SCOPE_READ])).token
        revoked = await self.ada.CreateToken()
        self.revoked_token = revoked.token
        await self.ada.RevokeToken(id=id_of(revoked.token))
        await call(self.organiser, "CreateInvitation", uses=5, label="class")

    async def _begin_matches(self):
        ada, bob = self.ada, self.bob
        self.sunk, *seats = await battle(ada, bob, time_control=SLOW)
        await play_out(self.sunk, *seats)
        self.private = await placing(ada, bob, rules="salvo", private=True, time_control=SLOW)
        await bob.Resign(match_id=self.private)
        self.battle, *seats = await battle(ada, bob, time_control=SLOW)
        self._firing_order = [seat.name for seat in seats]
        await self._fire(range(_FIRED))
        self.placement = await placing(ada, bob, time_control=SLOW)
        await ada.ConfirmFleet(match_id=self.placement, fleet=fleet(*CLASSIC))
        self.invitation = await ada.Challenge(time_control=SLOW)

    async def _begin_ladder(self):
        await self.organiser.UpdateLadder(time_control=SLOW, reason="No hurry.")
        for winner, loser in (self.ada, self.bob), (self.ada, self.bob), (self.bob, self.ada):
            await beat(winner, loser)
        self.rated = await meet(self.ada, self.bob)

    async def _begin_tournament(self, address):
        self.cup = await Cup.open(address, ROUND_ROBIN, ["ada", "bob"], games=3, time_control=SLOW)
        await self.cup.Start()
        streams = await self._attend()
        await self.bob.Resign(match_id=await self.cup.game(0, 0))
        self.cup_game = await self.cup.game(0, 1)
        for stream in streams:
            stream.call.cancel()

    async def _all_is_filed(self):
        """Lists and standings follow the matches by a moment."""
        lists = [
            await self.ada.ListMatches(player=name, ended=ended)
            for name in ("ada", "bob")
            for ended in (True, False)
        ]
        counted = await self.ada.scores() == {"ada": (3, 2), "bob": (3, 1)}
        return counted and [len(each.matches) for each in lists] == [6, 5, 6, 4]

    async def _attend(self):
        streams = [self.ada.play(), self.bob.play()]
        for stream in streams:
            await stream.ask(attend={"client_id": "attending"})
        return streams

    async def _fire(self, indexes):
        for index in indexes:
            seat = {"ada": self.ada, "bob": self.bob}[self._firing_order[index % 2]]
            await seat.Fire(match_id=self.battle, at=_SHOTS[index], shot_number=index // 2 + 1)

    async def as_seen_at(self, address):
        """All that a replica says of the club, but for the running clocks."""
        ada, organiser = self.ada.at(address), self.organiser.at(address)
        ada.plays = ""  # As a released client, to which no newer rule set is listed.
        questions = {
            "account": (ada, "GetAccount", {}),
            "tokens": (ada, "ListTokens", {}),
            "live": (ada, "ListMatches", {"player": "ada"}),
            "ended": (ada, "ListMatches", {"player": "ada", "ended": True}),
            "ladders": (ada, "ListLadders", {}),
            "standings": (ada, "ListStandings", {}),
            "results": (ada, "ListResults", {}),
            "rivals": (ada, "ListHeadToHead", {}),
            "tournament": (ada, "GetTournament", {"name": self.cup.name}),
            "entrants": (ada, "ListEntrants", {"name": self.cup.name}),
            "pairings": (ada, "ListPairings", {"name": self.cup.name}),
            "accounts": (organiser, "ListAccounts", {}),
            "invitations": (organiser, "ListInvitations", {}),
            "acts": (organiser, "ListActs", {}),
        }
        seen = {
            name: MessageToDict(await call(who, rpc, **fields))
            for name, (who, rpc, fields) in questions.items()
        }
        for match in seen["live"]["matches"] + seen["ended"]["matches"]:
            seen[match["id"]] = [MessageToDict(event) for event in await ada.events(match["id"])]
        assert all(seen.values()), seen
        return seen

    async def play_on(self, adas_replica, bobs_replica):
        """Finish all that was left half-done, and check how it comes out."""
        self.ada, self.bob = self.ada.at(adas_replica), self.bob.at(bobs_replica)
        self.cup.organiser = self.cup.organiser.at(adas_replica)
        await self._check_access(bobs_replica)
        await self._finish_matches()
        await self._finish_ladder()
        await self._finish_tournament()

    async def _check_access(self, address):
        reader = Wire(address, "ada", self.reading_token)
        await reader.GetMatch(match_id=self.battle)
        with refused("FORBIDDEN"):
            await reader.Resign(match_id=self.battle)
        with refused("UNAUTHENTICATED"):
            await Wire(address, "ada", self.revoked_token).GetAccount()
        with refused("NOT_FOUND"):
            await (await Wire.new(address)).GetMatch(match_id=self.private)

    async def _finish_matches(self):
        ada, bob = self.ada, self.bob
        await self._fire(range(_FIRED - 1, len(_SHOTS)))  # The first is a retry, and must not land twice.
        events = await ada.events(self.battle)
        assert [event.shot.at for event in events if event.HasField("shot")] == _SHOTS
        assert events[-1].ended.reason == game_pb2.REASON_FLEET_SUNK
        await bob.ConfirmFleet(match_id=self.placement, fleet=fleet(*CLASSIC))
        await ada.wait_for(self.placement, "battle_started")
        accepted = await bob.Accept(invitation_code=self.invitation.invitation_code)
        assert (accepted.match.id, accepted.match.players) == (self.invitation.match.id, ["ada", "bob"])

    async def _finish_ladder(self):
        async def counted():
            return [await each.scores() for each in (self.ada, self.bob)] == [
                {"ada": (5, 3), "bob": (5, 2)}
            ] * 2

        await self.bob.Resign(match_id=self.rated)
        await beat(self.bob, self.ada)
        await until(counted)

    async def _finish_tournament(self):
        streams = await self._attend()
        assert await self.cup.game(0, 1) == self.cup_game
        await self.ada.Resign(match_id=self.cup_game)
        await self.bob.Resign(match_id=await self.cup.game(0, 2))
        assert (await self.cup.over()).winner == "ada"
        (pairing,) = await self.cup.pairings()
        assert (pairing.players, pairing.wins, pairing.no_shows) == (["ada", "bob"], [2, 1], [])
        for stream in streams:
            stream.call.cancel()
