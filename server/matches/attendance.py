"""Telling a player's clients which matches are theirs to play.

Each live match goes to one attending client. That spares work and keeps a
match with one bot; it is not what keeps a match correct, which the log does.
"""

from collections.abc import Collection

from salvo.server.caller import HOUSE
from salvo.server.chores import in_background
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.feed import Feed
from salvo.server.store.accounts.directory import StoredPlayer
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.redis.connection import Store
from salvo.server.store.replicas.beats import Beat
from salvo.v1 import matches_pb2


class Attendance:
    def __init__(self, store: Store, inboxes: Inboxes, clock: ServiceClock) -> None:
        self._store = store
        self._inboxes = inboxes
        self._clock = clock
        self._attending: dict[tuple[str, str], tuple[StoredPlayer, Feed]] = {}
        self._replicas: frozenset[str] = frozenset()
        store.on_wake["assigned"] = self._assigned
        store.on_wake["orphans"] = self._orphaned
        clock.on_beat.append(self._notice_lost_replicas)

    async def attend(self, player: StoredPlayer, client: str, feed: Feed) -> list[str]:
        """Assign the client its matches, and return those that the player's other clients hold."""
        self._attending[player.name, client] = player, feed
        if player.account != HOUSE:  # Every replica has the house, whether or not anyone else has reached it.
            self._clock.note_serving()
        taken, elsewhere = await self._inboxes.attend(player, client, arriving=True)
        _tell(feed, taken)
        return elsewhere

    def leave(self, player: StoredPlayer, client: str, feed: Feed) -> None:
        if self._attending.get((player.name, client)) == (player, feed):
            del self._attending[player.name, client]
            in_background(self._inboxes.leave(player, client))

    async def is_present(self, player: StoredPlayer) -> bool:
        """Whether some client attends as the player, on a replica that is beating."""
        return bool(await self._inboxes.attending_replicas(player) & {*self._replicas, self._store.replica})

    async def disown(self, player: StoredPlayer, match_id: str) -> None:
        """Take back a match whose log is gone, as it can be after a failover."""
        await self._inboxes.assign(player, match_id, "over")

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
            taken, _ = await self._inboxes.attend(attendant[0], client, arriving=False, gone=gone)
            _tell(attendant[1], taken)

    def _notice_lost_replicas(self, beat: Beat) -> None:
        gone, self._replicas = self._replicas - beat.others, beat.others
        for name, client in self._attending if gone else ():
            in_background(self._adopt(name, client, gone))


def _tell(feed: Feed, match_ids: list[str]) -> None:
    if match_ids:
        feed.push(matches_pb2.PlayResponse(assigned=match_ids).SerializeToString())
