"""Telling a player's clients which matches are theirs to play.

Each live match goes to one attending client that can play its rules. That spares work
and keeps a match with one bot; it is not what keeps a match correct, which the log does.
"""

from collections.abc import Collection
from typing import NamedTuple

from salvo.server.caller import HOUSE, Caller
from salvo.server.chores import in_background
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.feed import Feed
from salvo.server.plays import needed_for
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.redis.connection import Store
from salvo.server.store.replicas.beats import Beat
from salvo.v1 import matches_pb2


class _Attendant(NamedTuple):
    caller: Caller
    feed: Feed


class Attendance:
    def __init__(self, store: Store, inboxes: Inboxes, clock: ServiceClock) -> None:
        self._store = store
        self._inboxes = inboxes
        self._clock = clock
        self._attending: dict[tuple[str, str], _Attendant] = {}
        self._replicas: frozenset[str] = frozenset()
        store.on_wake["assigned"] = self._assigned
        store.on_wake["orphans"] = self._orphaned
        clock.on_beat.append(self._notice_lost_replicas)

    async def attend(self, caller: Caller, client: str, feed: Feed) -> list[str]:
        """Assign the client its matches, and return those that the player's other clients hold."""
        player = caller.player
        self._attending[player.name, client] = _Attendant(caller, feed)
        if player.account != HOUSE:  # Every replica has the house, whether or not anyone else has reached it.
            self._clock.note_serving()
        taken, elsewhere = await self._inboxes.attend(player, client, caller.plays, arriving=True)
        _tell(feed, taken)
        return elsewhere

    def leave(self, player: StoredPlayer, client: str, feed: Feed) -> None:
        if (attendant := self._attending.get((player.name, client))) and attendant.feed is feed:
            del self._attending[player.name, client]
            in_background(self._inboxes.leave(player, client))

    async def is_present(self, player: StoredPlayer, rules: str) -> bool:
        """Whether a client that can play these rules attends as the player, on a replica that is beating."""
        replicas = await self._inboxes.attending_replicas(player, needed_for(rules))
        return bool(replicas & {*self._replicas, self._store.replica})

    async def disown(self, player: StoredPlayer, match_id: str) -> None:
        """Take back a match whose log is gone, as it can be after a failover."""
        await self._inboxes.take_back(player, match_id)

    def _assigned(self, words: list[str]) -> None:
        name, client, match_id = words
        if attendant := self._attending.get((name, client)):
            _, feed = attendant
            if feed.on_new_match:
                feed.on_new_match(match_id)
            _tell(feed, [match_id])

    def _orphaned(self, words: list[str]) -> None:
        in_background(self._adopt(words[0], words[1]))

    async def _adopt(self, name: str, client: str, gone: Collection[str] = ()) -> None:
        if attendant := self._attending.get((name, client)):
            caller, feed = attendant
            taken, _ = await self._inboxes.attend(
                caller.player, client, caller.plays, arriving=False, gone=gone
            )
            _tell(feed, taken)

    def _notice_lost_replicas(self, beat: Beat) -> None:
        gone, self._replicas = self._replicas - beat.others, beat.others
        for name, client in self._attending if gone else ():
            in_background(self._adopt(name, client, gone))


def _tell(feed: Feed, match_ids: list[str]) -> None:
    if match_ids:
        feed.push(matches_pb2.PlayResponse(assigned=match_ids).SerializeToString())
