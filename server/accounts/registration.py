"""Making accounts and players."""

import secrets
import time
from collections.abc import Iterable

from salvo.server.accounts.names import checked_player_name, checked_word
from salvo.server.accounts.tokens import Tokens, hash_of, new_grant, token_from
from salvo.server.caller import HOUSE, Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.settings import Settings
from salvo.server.store.directory import Directory, Player
from salvo.server.store.format import Secret

USUAL_SCOPES = frozenset({Scope.READ, Scope.PLAY, Scope.ACCOUNT})
_RETRY_WINDOW_MS = 600_000
_PLAYERS_IF_UNLIMITED = 1_000_000


class Registration:
    def __init__(self, settings: Settings, directory: Directory, tokens: Tokens, secret: Secret) -> None:
        self._tokens = tokens
        self._settings = settings
        self._directory = directory
        self._secret = secret

    async def create_account(
        self, name: str, *, person: bool, request_id: str, scopes: frozenset[Scope]
    ) -> tuple[Player, str]:
        """The account's own player and its first token."""
        player = Player(checked_player_name(name), name, person)
        if request_id and not 16 <= len(request_id) <= 64:
            raise Refusal(Code.BAD_REQUEST, "request_id must be a random string of 16 to 64 characters.")
        if not scopes <= USUAL_SCOPES and not self._settings.local_mode:
            raise Refusal(Code.FORBIDDEN, "On this server, only an operator grants further scopes.")
        token = token_from(self._secret.digest("token", name, request_id or secrets.token_hex(32)))
        now = int(time.time() * 1000)
        grant = new_grant(token, name, USUAL_SCOPES | scopes, now)
        if await self._directory.add_player(player, 1, (hash_of(token), grant)):
            earlier = await self._directory.grant(hash_of(token))
            if earlier is None or now - earlier.created_ms > _RETRY_WINDOW_MS:
                raise _taken(name)
        return player, token

    async def create_player(self, caller: Caller, name: str, *, person: bool, version: str) -> Player:
        version = version and checked_word(version, "version")
        if name.startswith(f"{HOUSE}:") and Scope.HOUSE in caller.scopes:
            checked_word(name.removeprefix(f"{HOUSE}:"), "name")
            player = Player(name, HOUSE, False, version)
        else:
            player = Player(checked_player_name(name), caller.account, person, version)
        most = _PLAYERS_IF_UNLIMITED if caller.unlimited else self._settings.account_players
        existing = await self._directory.add_player(player, most)
        if existing is None:
            return player
        if existing.account != player.account:
            raise _taken(name)
        if version and version != existing.version:
            existing = existing._replace(version=version)
            await self._directory.save_player(existing)
        return existing

    async def sign_up_house(self, bots: Iterable[str]) -> None:
        """Let the house bots be challenged before their process has started."""
        for name in (HOUSE, *(f"{HOUSE}:{bot}" for bot in bots)):
            if await self._directory.player(name) is None:
                await self._directory.add_player(Player(name, HOUSE, False), _PLAYERS_IF_UNLIMITED)

    def house_token(self) -> str:
        """A token for this replica's house process, which only this replica honours."""
        token = token_from(secrets.token_bytes(32))
        self._tokens.keep(token, new_grant(token, HOUSE, frozenset({Scope.PLAY, Scope.HOUSE}), 0))
        return token


def _taken(name: str) -> Refusal:
    return Refusal(Code.NAME_TAKEN, f"Someone else has the name {name}. Choose another.")
