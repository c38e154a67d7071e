"""Who a call is from."""

from enum import StrEnum
from typing import NamedTuple

from salvo.server.plays import ORIGINAL, needed_for, too_old_for
from salvo.server.store.accounts.directory import StoredPlayer

HOUSE = "house"
"""The account that owns the house bots. No one can register it."""
_NO_ONE = StoredPlayer("(anonymous)", "", True)


class Scope(StrEnum):
    READ = "read"
    PLAY = "play"
    ACCOUNT = "account"
    LOAD = "load"
    HOUSE = "house"
    ADMIN = "admin"
    HOST = "host"


class Caller(NamedTuple):
    """`player` is who the call acts as. `account` is the token's, which is not a house bot's owner."""

    account: str
    player: StoredPlayer
    scopes: frozenset[Scope]
    token_hash: str
    plays: int = ORIGINAL

    @property
    def anonymous(self) -> bool:
        return not self.token_hash

    @property
    def unlimited(self) -> bool:
        return Scope.LOAD in self.scopes or Scope.HOUSE in self.scopes or Scope.HOST in self.scopes

    def can_play(self, rules: str) -> bool:
        return self.plays >= needed_for(rules)

    def check_can_play(self, rules: str) -> None:
        if self.plays < needed_for(rules):
            raise too_old_for(rules)

    def as_spectator(self) -> "Caller":
        """The same token, with no seat in any match and no right but to read."""
        return self._replace(player=_NO_ONE, scopes=self.scopes & {Scope.READ})


def anonymous_reader(network: str) -> Caller:
    """A reader with no token. Its limits are its network's, and no account or player has such a name."""
    return Caller(f"anonymous {network}", _NO_ONE, frozenset({Scope.READ}), "")
