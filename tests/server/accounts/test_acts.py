"""Accounts and tokens in the log of acts."""

import secrets

import pytest

from salvo._wire.tokens import id_of
from salvo.server.local import LocalReplica
from salvo.server.store.accounts.grants import MOST_A_DAY
from support.access import call
from support.wire import Wire, refused


@pytest.fixture(scope="module")
def address():
    with LocalReplica("--no-house") as replica:
        yield replica.address


async def acts_on(admin, account):
    acts = (await call(admin, "ListActs", page_size=100)).acts
    return [(it.by, it.act, it.reason) for it in reversed(acts) if it.subject == account]


async def test_each_change_is_logged_once_and_without_its_secret_or_label(address):
    admin, ada = await Wire.new(address, scopes=["SCOPE_ADMIN"]), await Wire.new(address)
    asked = {"scopes": ["SCOPE_PLAY"], "label": "Ada Lovelace", "request_id": secrets.token_hex(16)}
    first, again = [(await ada.CreateToken(**asked)).grant.id for _ in range(2)]
    second = (await ada.RotateToken(id=first)).grant.id
    await call(admin, "RevokeAccountToken", account=ada.name, id=second)
    with refused("NOT_FOUND"):
        await ada.RevokeToken(id=ada.token)
    assert first == again
    assert await acts_on(admin, ada.name) == [
        (ada.name, "create_account", f"token {id_of(ada.token)} with account, play, read"),
        (ada.name, "issue_token", f"token {first} with play, read"),
        (ada.name, "issue_token", f"token {second} with play, read, which revokes {first}"),
        (admin.name, "revoke_token", f"token {second}"),
    ]


async def test_an_account_that_an_admin_makes_or_imports_is_the_admins_act(address):
    admin = await Wire.new(address, scopes=["SCOPE_ADMIN"])
    await call(admin, "AddAccount", name="made")
    rows = [{"name": "Zoë", "id": "007"}, {"name": "Bo", "id": "008"}]
    for _ in range(2):
        imported = await call(admin, "ImportRoster", rows=rows, request_id=secrets.token_hex(16))
    for account in ("made", *(row.account for row in imported.rows)):
        assert [act[:2] for act in await acts_on(admin, account)] == [(admin.name, "create_account")]


async def test_an_account_cannot_fill_the_log(address):
    admin, ada = await Wire.new(address, scopes=["SCOPE_ADMIN"]), await Wire.new(address)
    last = (await ada.CreateToken()).grant.id
    for _ in range(MOST_A_DAY - 1):
        last = (await ada.RotateToken(id=last)).grant.id
    with refused("LIMIT_REACHED") as seen:
        await ada.CreateToken()
    assert "tokens a day" in seen[0].message
    await ada.RevokeToken(id=last)
    assert (await call(admin, "IssueToken", account=ada.name)).token
