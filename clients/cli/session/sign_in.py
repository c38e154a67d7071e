"""Signing in, for every command that talks to a server: the given token, a saved one, or a new account.

A saved token is never thrown away, since its store may come back. It goes only to the addresses that it is
saved under, and never in plain text if it was saved with TLS. A loopback port can be a tunnel to anywhere,
so without TLS it gets a token only after proving that it issued it.
"""

import asyncio
import getpass
import hmac
import re
import secrets
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from salvo._wire.address import is_loopback
from salvo._wire.tokens import hash_of, id_of, service_proof
from salvo.cli.failure import Failure
from salvo.cli.session.credentials import Credential, credentials_path, editing_credentials, read_credentials
from salvo.cli.session.rpcs import rpcs
from salvo.cli.text import tell
from salvo.sdk import Client, Code, Refusal
from salvo.sdk._connection.addresses import parse_address
from salvo.sdk._connection.answers import Kind
from salvo.sdk._connection.client import connection_of

_MAX_TOKENS_TRIED = 8
_MAX_STEM = 24  # A name has up to 32 characters, and may need a suffix.


@asynccontextmanager
async def signed_in(
    server: str,
    token: str | None,
    *,
    scopes: Sequence[str] = (),
    tls: bool = False,
    ca_file: Path | None = None,
) -> AsyncIterator[Client]:
    """A signed-in client. Extra `scopes` that the saved one lacks, such as "load", get a new account."""
    async with Client(server, (token or "").strip(), tls=tls, ca_file=ca_file) as client:
        if not client.token:
            await _sign_in(client, sorted(scopes))
        yield client


def save_token(client: Client, account: str) -> None:
    """Make the client's token the one that later commands use at its addresses. The one before is kept."""
    with editing_credentials() as credentials:
        before = next(iter(_own_accounts(client, credentials)), None)
        same = [each for each in credentials if each.token == client.token]
        servers = {*_addresses(client), *(address for each in same for address in each.servers)}
        others = [each for each in credentials if each not in same]
        credentials[:] = [Credential(sorted(servers), account, client.token, []), *others]
    if before and before.account.lower() != account.lower():
        way_back = f"salvo account use {before.account}"
        tell(f"Now using {account}. The account {before.account} is still saved: {way_back} goes back to it.")


async def use_saved(client: Client, account: str) -> None:
    """Sign in as an account that is saved for the client's addresses, and keep to it from now on."""
    saved = _own_accounts(client, read_credentials())
    named = [each for each in saved if each.account.lower() == account.lower()]
    if not named:
        names = ", ".join(dict.fromkeys(each.account for each in saved)) or "none"
        raise Failure(f"No account {account[:40]!r} is saved for this server. Saved accounts: {names}.")
    if not (known := await _first_known(client, named, [])):
        raise Failure(f"This server no longer accepts the saved token of {named[0].account}.")
    save_token(client, known.account)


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


def _own_accounts(client: Client, credentials: list[Credential]) -> list[Credential]:
    return [each for each in credentials if not each.extra_scopes and {*each.servers} & {*_addresses(client)}]


def _addresses(client: Client) -> list[str]:
    """The addresses as they are saved. Those with TLS have a prefix, and so never count as loopback.

    An HTTP port is saved as a gRPC port is, but with its path: another path may lead to another service.
    """
    replicas = connection_of(client).replicas
    prefix = "tls://" if replicas.tls else ""
    addresses = map(parse_address, replicas.addresses)
    return [prefix + _usual_spelling(each.host_port) + each.path for each in addresses]


def _usual_spelling(address: str) -> str:
    return re.sub("^localhost:", "127.0.0.1:", address.lower())


async def _sign_in(client: Client, scopes: list[str]) -> None:
    addresses = _addresses(client)

    def saved_here(credentials: list[Credential]) -> list[Credential]:
        return [
            each
            for each in credentials
            if each.extra_scopes in (scopes, []) and {*each.servers} & {*addresses}
        ]

    # The usual case writes nothing, so it works from a read-only folder too.
    known = await _first_known(client, saved_here(read_credentials()), scopes)
    if known and {*addresses} <= {*known.servers}:
        return
    await client.list_rules()  # An absent server is found out before other processes are kept waiting.
    with ExitStack() as lock:
        credentials = await asyncio.to_thread(lock.enter_context, editing_credentials())
        known = await _first_known(client, saved_here(credentials), scopes)
        if not known and all(map(is_loopback, addresses)):
            nearby = [
                each
                for each in credentials
                if each.extra_scopes in (scopes, []) and all(map(is_loopback, each.servers))
            ]
            known = await _first_known(client, nearby, scopes)
        elif not known and not scopes and saved_here(credentials):
            raise Failure(
                f"{addresses[0]} no longer accepts your saved token. Give another to `salvo account login`, "
                "or start afresh with `salvo account create`."
            )
        known = known or await _register(client, scopes)
        known.servers = sorted({*known.servers, *addresses})
        credentials[:] = [known, *(each for each in credentials if each is not known)]


async def _first_known(
    client: Client, credentials: Iterable[Credential], scopes: list[str]
) -> Credential | None:
    for credential in list(credentials)[:_MAX_TOKENS_TRIED]:
        client.token = ""
        if all(map(is_loopback, _addresses(client))) and not await _proves_itself(client, credential):
            continue
        client.token = credential.token
        try:
            if {*scopes} <= {*(await client.get_account()).scopes}:
                return credential
        except Refusal as refusal:
            if refusal.code is not Code.UNAUTHENTICATED:
                raise
    client.token = ""
    return None


async def _proves_itself(client: Client, credential: Credential) -> bool:
    nonce = secrets.token_hex(16)
    try:
        answer = await rpcs(client).prove_service(
            account=credential.account, token_id=id_of(credential.token), nonce=nonce
        )
    except Refusal as refusal:
        if refusal.code not in (Code.NOT_FOUND, Code.BAD_REQUEST):
            raise
        return False
    # At an address that is new for this token, a stranger could be relaying the true service's answer.
    dialled = _addresses(client)
    listening = re.sub(r"^(0\.0\.0\.0|\[::\]):", "127.0.0.1:", _usual_spelling(answer.address))
    ports = [each.partition("/")[0] for each in dialled]
    direct = listening in ports or bool({*dialled} & {*credential.servers})
    expected = service_proof(hash_of(credential.token), nonce, answer.address)
    return direct and hmac.compare_digest(answer.proof, expected)


async def _register(client: Client, scopes: list[str]) -> Credential:
    stem = _valid_name("-".join([_user_name(), *scopes]), "player")
    for name in (stem, *(f"{stem}-{secrets.token_hex(2)}" for _ in range(5))):
        try:
            token = await client.create_account(name, kind="bot" if scopes else "person", scopes=scopes)
        except Refusal as refusal:
            if refusal.code is Code.FORBIDDEN:
                advice = "Ask its operator for a token, and give it with --token or `salvo account login`."
                if "invitation" in refusal.message:
                    advice = "Ask its operator for one, and run: salvo account create NAME --invitation CODE"
                raise Failure(f"{refusal.message} {advice}") from None
            if refusal.code not in (Code.NAME_TAKEN, Code.BAD_NAME):
                raise
        else:
            tell(f"Made the account {name}. Its token is in {credentials_path()}.")
            return Credential([], name, token, scopes)
    raise Failure(f"No free account name like {stem} was found. Give a token with --token.")


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a user id that has no name.
        return ""


def _valid_name(wish: str, fallback: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", wish).strip("_.-")[:_MAX_STEM] or fallback
