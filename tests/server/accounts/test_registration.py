import asyncio
import secrets

import pytest
import redis
from pydantic import ValidationError

from salvo.server.accounts.origin import Origin
from salvo.server.api.grpc.handlers import host_of
from salvo.server.settings import Settings
from salvo.server.store import keys
from salvo.v1.accounts_pb2 import SCOPE_ADMIN
from support.access import call
from support.waiting import until
from support.wire import Wire, refused


def new_name():
    return f"p{secrets.token_hex(5)}"


async def test_open_registration_is_counted_and_its_retry_time_is_true(server, modes, store_url):
    store, times = redis.Redis.from_url(store_url), keys.registrations("127.0.0.1")
    store.delete(times)
    await Wire.new(modes["open"])
    last = await Wire.new(modes["open"], request_id="0123456789abcdef")
    with refused("LIMIT_REACHED") as seen:
        await Wire.new(modes["open"])
    assert 3500 < seen[0].retry_after <= 3600
    assert (await Wire.new(modes["open"], name=last.name, request_id="0123456789abcdef")).token == last.token
    await Wire.new(server.address)
    # As if the retry time had passed for the older account alone.
    store.lset(times, 1, int(store.lindex(times, 1)) - round(seen[0].retry_after * 1000))
    await Wire.new(modes["open"])
    with refused("LIMIT_REACHED"):
        await Wire.new(modes["open"])


@pytest.mark.parametrize(
    ("peer", "network"),
    [
        ("ipv4:192.0.2.7:1234", "192.0.2.7"),
        ("ipv6:%5B2001:db8:1:2:3:4:5:6%5D:1234", "2001:db8:1:2::/64"),
        ("ipv6:[::ffff:192.0.2.7]:1234", "192.0.2.7"),
        ("ipv6:%5Bfe80::1%25eth0%5D:1", "fe80::/64"),
    ],
)
def test_an_address_is_counted_with_its_network(peer, network):
    assert Origin(host_of(peer), {}).network == network


async def test_an_invitation_admits_as_many_as_it_has_uses(modes, operator, ada, store_url):
    address, made = modes["invitation"], await call(operator, "CreateInvitation", uses=2)
    assert made.code not in repr(redis.Redis.from_url(store_url).hgetall(keys.INVITATIONS))
    for code in ("", "guess", made.invitation.id):
        with refused("FORBIDDEN"):
            await Wire.new(address, invitation=code)
    with refused("NAME_TAKEN"):
        await Wire.new(address, name=ada.name, invitation=made.code)
    tries = (Wire.new(address, invitation=made.code.upper()) for _ in range(5))
    assert sum(isinstance(each, Wire) for each in await asyncio.gather(*tries, return_exceptions=True)) == 2


async def test_an_invitation_expires_or_is_revoked(modes, operator):
    brief = await call(operator, "CreateInvitation", lifetime_ms=1)
    revoked = await call(operator, "CreateInvitation")
    assert revoked.invitation in (await call(operator, "ListInvitations")).invitations
    await call(operator, "RevokeInvitation", id=revoked.invitation.id)

    async def expired():
        return brief.invitation not in (await call(operator, "ListInvitations")).invitations

    await until(expired)
    for made in (brief, revoked):
        with refused("FORBIDDEN"):
            await Wire.new(modes["invitation"], invitation=made.code)


async def test_where_registration_is_closed_the_operator_makes_accounts(modes, operator):
    with refused("FORBIDDEN"):
        await Wire.new(modes["closed"], invitation=(await call(operator, "CreateInvitation")).code)
    made = await call(operator, "AddAccount", name=new_name())
    await Wire(modes["closed"], made.player.name, made.token).Challenge()
    everyone = (await call(operator, "ListAccounts", page_size=1000)).accounts
    first = await call(operator, "ListAccounts", page_size=2)
    second = await call(operator, "ListAccounts", page_size=1, page_token=first.next_page_token)
    assert [*first.accounts, *second.accounts] == everyone[:3]


async def test_extra_scopes_are_refused_unless_the_caller_is_local(modes, ada):
    with refused("FORBIDDEN"):
        await Wire.new(modes["open"], scopes=[SCOPE_ADMIN])
    for header in ("x-forwarded-for", "forwarded", "x-real-ip"):
        with refused("FORBIDDEN"):
            await call(ada, "CreateAccount", [(header, "192.0.2.7")], name=new_name(), scopes=[SCOPE_ADMIN])
        await call(ada, "CreateAccount", [(header, "192.0.2.7")], name=new_name())
    with refused("BAD_NAME"):
        await ada.CreateAccount(name="Operator")


@pytest.mark.parametrize(
    ("chosen", "needed"),
    [
        ({}, "--registration.*--plaintext"),
        ({"plaintext": True}, "--registration"),
        ({"registration": "open"}, "--tls-cert"),
    ],
)
def test_listening_beyond_loopback_needs_both_choices(chosen, needed):
    with pytest.raises(ValidationError, match=f"beyond loopback needs.*{needed}"):
        Settings(listen="0.0.0.0:50051", **chosen)
