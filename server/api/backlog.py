"""The commands of one Play stream that wait for their turn, oldest first.

They are kept as bytes, since a parsed command keeps its whole frame in memory.
"""

import itertools
from collections import OrderedDict

from salvo.v1.matches_pb2 import Command

_MOST_BYTES = 1_000_000
_BYTES_TO_KEEP_ONE = 200


class Backlog:
    def __init__(self) -> None:
        self.full = False
        self.follows: dict[str, list[int]] = {}
        """By match, the places of its follows and unfollows, which its moves may not overtake."""
        self._waiting: OrderedDict[int, bytes] = OrderedDict()
        self._places = itertools.count()
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, command: Command) -> None:
        place = next(self._places)
        data = self._waiting[place] = command.SerializeToString()
        if match_id := _followed_by(command):
            self.follows.setdefault(match_id, []).append(place)
        self._grow(len(data) + _BYTES_TO_KEEP_ONE)

    def pop(self, match_id: str | None = None) -> Command:
        """The oldest command, or a match's oldest follow or unfollow."""
        data = self._waiting.pop(self.follows[match_id][0] if match_id else next(iter(self._waiting)))
        self._grow(-len(data) - _BYTES_TO_KEEP_ONE)
        command = Command.FromString(data)
        if followed := _followed_by(command):
            del self.follows[followed][0]
            if not self.follows[followed]:
                del self.follows[followed]
        return command

    def _grow(self, size: int) -> None:
        self._bytes += size
        self.full = self._bytes >= _MOST_BYTES


def _followed_by(command: Command) -> str:
    return command.follow.match_id or command.unfollow.match_id
