"""Signing in, for every command that talks to a server: the given token, a saved one, or a new account.

A saved token is never thrown away, since its store may come back. It goes only to the addresses that it
is saved under, or from one loopback port to another.
"""

import asyncio
import getpass
import re
import secrets
import sys
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import ExitStack, asynccontextmanager

from salvo.cli.credentials import Credential, credentials_path, editing_credentials, read_credentials
from salvo.cli.failure import Failure
from salvo.sdk import Client, Code, Refusal
from salvo.sdk._answers import Kind
from salvo.sdk._channel import addresses_of, is_loopback

_MAX_TOKENS_TRIED = 8
_MAX_STEM = 24  # A name has up to 32 characters, and may need a suffix.


@asynccontextmanager
async def signed_in(server: str, token: str | None, *, scopes: Sequence[str] = ()) -> AsyncIterator[Client]:
    """A client with a token. Extra `scopes`, such as "load", get an account apart from the user's own."""
    async with Client(server, (token or "").strip()) as client:
        if not client.token:
            addresses = [re.sub("^localhost:", "127.0.0.1:", each.lower()) for each in addresses_of(server)]
            await _sign_in(client, addresses, sorted(scopes))
        yield client


async def act_as(client: Client, name: str | None, kind: Kind, default: str = "") -> None:
    """Set the client's player: `name`, else one named after `default`, else the account's own."""
    account = await client.get_account()
    owned = {player.name.lower(): player for player in account.players}
    if name or not default:
        name = name or account.name
        client.player = (owned.get(name.lower()) or await client.create_player(name, kind=kind)).name
        return
    stem = _valid_name(default, kind)
    names = [stem, f"{stem[:15]}.{account.name[-16:]}"]
    for known in (owned.get(each.lower()) for each in names):
        if known and known.kind == kind:
            client.player = known.name
            return
    for free in (each for each in names if each.lower() not in owned):
        try:
            client.player = (await client.create_player(free, kind=kind)).name
            return
        except Refusal as refusal:
            if refusal.code not in (Code.NAME_TAKEN, Code.BAD_NAME):
                raise
    raise Failure(f"The name {stem} is taken. Choose another with --name.")


async def _sign_in(client: Client, addresses: list[str], scopes: list[str]) -> None:
    def saved_here(credentials: list[Credential]) -> list[Credential]:
        return [
            each for each in credentials if each.extra_scopes == scopes and {*each.servers} & {*addresses}
        ]

    # The usual case writes nothing, so it works from a read-only folder too.
    known = await _first_known(client, saved_here(read_credentials()))
    if known and {*addresses} <= {*known.servers}:
        return
    await client.list_rules()  # An absent server is found out before other processes are kept waiting.
    with ExitStack() as lock:
        credentials = await asyncio.to_thread(lock.enter_context, editing_credentials())
        known = await _first_known(client, saved_here(credentials))
        if not known:
            local = all(map(is_loopback, addresses))
            if saved_here(credentials) and not local:
                raise Failure(
                    f"{addresses[0]} no longer accepts your saved token. Give another with --token, "
                    f"or remove its entry from {credentials_path()} to start with a new account."
                )
            nearby = [
                each
                for each in credentials
                if local and each.extra_scopes == scopes and all(map(is_loopback, each.servers))
            ]
            known = await _register(client, scopes, nearby)
        known.servers = sorted({*known.servers, *addresses})
        credentials[:] = [known, *(each for each in credentials if each is not known)]


async def _first_known(client: Client, credentials: Iterable[Credential]) -> Credential | None:
    for credential in list(credentials)[:_MAX_TOKENS_TRIED]:
        client.token = credential.token
        try:
            await client.get_account()
            return credential
        except Refusal as refusal:
            if refusal.code is not Code.UNAUTHENTICATED:
                raise
    client.token = ""
    return None


async def _register(client: Client, scopes: list[str], nearby: list[Credential]) -> Credential:
    stem = _valid_name("-".join([_user_name(), *scopes]), "player")
    for name in (stem, *(f"{stem}-{secrets.token_hex(2)}" for _ in range(5))):
        try:
            token = await client.create_account(name, kind="bot" if scopes else "person", scopes=scopes)
        except Refusal as refusal:
            if refusal.code is Code.FORBIDDEN:
                raise Failure(
                    f"{refusal.message} Ask its operator for a token, and give it with --token."
                ) from None
            if refusal.code not in (Code.NAME_TAKEN, Code.BAD_NAME):
                raise
            # The name may be this user's own, taken through another local replica of the same service.
            if name == stem and (known := await _first_known(client, nearby)):
                return known
        else:
            print(f"Made the account {name}. Its token is in {credentials_path()}.", file=sys.stderr)
            return Credential([], name, token, scopes)
    raise Failure(f"No free account name like {stem} was found. Give a token with --token.")


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a user id that has no name.
        return ""


def _valid_name(wish: str, fallback: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", wish).strip("_.-")[:_MAX_STEM] or fallback
