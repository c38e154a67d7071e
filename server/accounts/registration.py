"""Making accounts and players. Only local mode gives a stranger more than the usual scopes."""

import secrets
from collections.abc import Iterable

from salvo._wire.tokens import hash_of
from salvo.server.accounts.names import OPERATOR, checked_player_name, checked_request_id, checked_word
from salvo.server.accounts.origin import Origin
from salvo.server.accounts.tokens import USUAL_SCOPES, Tokens, new_grant, token_from
from salvo.server.caller import HOUSE, Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.settings import Settings
from salvo.server.store.accounts.directory import Conditions, Directory, StoredPlayer
from salvo.server.store.accounts.grants import Grants
from salvo.server.store.format import Secret

_RETRY_WINDOW_MS = 600_000
_PLAYERS_IF_UNLIMITED = 1_000_000
_ANYONE = Conditions()


class Registration:
    def __init__(
        self, settings: Settings, directory: Directory, grants: Grants, tokens: Tokens, secret: Secret
    ) -> None:
        self._tokens = tokens
        self._grants = grants
        self._settings = settings
        self._directory = directory
        self._secret = secret
        if settings.operator_token:
            token = settings.operator_token.get_secret_value().strip()
            if not (token.isascii() and token.isprintable() and token):
                raise ValueError("--operator-token may hold only printable ASCII characters.")
            tokens.keep(token, OPERATOR, frozenset(Scope))

    def conditions(self, origin: Origin, invitation: str, scopes: frozenset[Scope]) -> Conditions:
        """What the store must check before a stranger gets an account, if the settings allow one at all."""
        settings, code = self._settings, invitation.strip().lower()
        if not scopes <= USUAL_SCOPES and (origin.forwarded or origin.from_a_page or not settings.local_mode):
            raise Refusal(Code.FORBIDDEN, "On this server, only an operator grants further scopes.")
        if settings.local_mode:
            return _ANYONE
        if settings.registration == "closed":
            raise Refusal(Code.FORBIDDEN, "On this server, only an operator makes accounts.")
        if settings.registration == "invitation" and not code:
            raise Refusal(Code.FORBIDDEN, "On this server, a new account needs an invitation.")
        code_hash = hash_of(code) if settings.registration == "invitation" else ""
        return Conditions(code_hash, origin.network, settings.address_accounts)

    async def add_account(
        self,
        name: str,
        person: bool,
        request_id: str,
        scopes: frozenset[Scope] = USUAL_SCOPES,
        conditions: Conditions = _ANYONE,
        by: str = "",
    ) -> tuple[StoredPlayer, str]:
        """The account's own player and its first token."""
        player = StoredPlayer(checked_player_name(name), name, person)
        token = token_from(self._secret.digest("token", name, checked_request_id(request_id)))
        grant = new_grant(token, name, USUAL_SCOPES | scopes, local=not scopes <= USUAL_SCOPES)
        if not await self._directory.add_account(player, (hash_of(token), grant), conditions, by):
            earlier = await self._grants.get(hash_of(token))
            if earlier is None or grant.created_ms - earlier.created_ms > _RETRY_WINDOW_MS:
                raise _taken(name)
        return player, token

    async def create_player(self, caller: Caller, name: str, *, person: bool, version: str) -> StoredPlayer:
        version = version and checked_word(version, "version")
        if name.startswith(f"{HOUSE}:") and Scope.HOUSE in caller.scopes:
            checked_word(name.removeprefix(f"{HOUSE}:"), "name")
            player = StoredPlayer(name, HOUSE, False, version)
        else:
            player = StoredPlayer(checked_player_name(name), caller.account, person, version)
        most = _PLAYERS_IF_UNLIMITED if caller.unlimited else self._settings.account_players
        # A bot that starts again asks for its player again, and a full store refuses even to try adding it.
        existing = await self._directory.current_player(name) or await self._directory.add_player(
            player, most
        )
        if existing is None:
            return player
        if existing.account != player.account:
            raise _taken(name)
        if existing.hosted and version:
            message = f"{existing.name} is a hosted bot, and its version is that of the code handed in."
            raise Refusal(Code.FORBIDDEN, f"{message} To run a bot yourself, give it another name.")
        if version and version != existing.version:
            existing = existing._replace(version=version)
            await self._directory.save_player(existing)
        return existing

    async def sign_up_reserved(self, bots: Iterable[str]) -> None:
        """Make the service's own accounts, and let the house bots be challenged before they have started."""
        for name in (HOUSE, OPERATOR):
            if await self._directory.player(name) is None:
                await self._directory.add_account(StoredPlayer(name, name, False), None, _ANYONE)
        for name in (f"{HOUSE}:{bot}" for bot in bots):
            if await self._directory.player(name) is None:
                await self._directory.add_player(StoredPlayer(name, HOUSE, False), _PLAYERS_IF_UNLIMITED)

    def house_token(self) -> str:
        """A token for this replica's house process, which only this replica honours."""
        token = token_from(secrets.token_bytes(32))
        self._tokens.keep(token, HOUSE, frozenset({Scope.PLAY, Scope.HOUSE}))
        return token

    def host_token(self) -> str:
        """The same, for this replica's host process."""
        token = token_from(secrets.token_bytes(32))
        self._tokens.keep(token, HOUSE, frozenset({Scope.HOST}))
        return token


def _taken(name: str) -> Refusal:
    return Refusal(Code.NAME_TAKEN, f"Someone else has the name {name}. Choose another.")
