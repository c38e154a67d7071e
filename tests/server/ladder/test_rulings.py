"""Bans of whole accounts, who may read their reasons, and the house bots' lack of a place."""

from salvo.v1 import ladder_pb2 as pb
from support.access import call
from support.ladder import meet
from support.wire import refused

BAN = {"eligibility": pb.ELIGIBILITY_BANNED, "reason": "Copied from a friend"}
READMIT = {"eligibility": pb.ELIGIBILITY_ACTIVE, "reason": "Appeal"}


async def test_only_the_owner_and_admins_read_why_a_player_is_banned(enter, admin):
    ada, classmate = await enter(2)
    await ada.CreatePlayer(name=(bot := f"{ada.name}-bot"))
    await admin.SetEligibility(player=bot, **BAN)
    pages = [await reader.GetRating(player=bot) for reader in (ada, admin, classmate)]
    assert [page.reason for page in pages] == [BAN["reason"], BAN["reason"], ""]
    assert {page.eligibility for page in pages} == {pb.ELIGIBILITY_BANNED}


async def test_an_account_is_banned_whole_and_its_players_keep_their_own_rulings(enter, admin, record):
    ada, bob = await enter(2)
    bot, benched = f"{ada.name}-bot", f"{ada.name}-old"
    for name in (bot, benched):
        await ada.CreatePlayer(name=name)
    await record(bot, bob.name)
    await admin.SetEligibility(player=benched, eligibility=pb.ELIGIBILITY_BENCHED, reason="Noisy")
    assert (await admin.SetEligibility(player=ada.name, **BAN)).still_playing == [bot]
    await admin.SetEligibility(player=ada.name, **READMIT)

    await admin.SetEligibility(account=ada.name.upper(), **BAN)
    assert await admin.acts(1) == [(admin.name, "ban_account", ada.name, BAN["reason"])]
    assert list(await bob.scores()) == [bob.name]
    with refused("BENCHED"):
        await ada.join("again")
    with refused("BENCHED"):
        await ada.CreatePlayer(name=f"{ada.name}-new")
    with refused("WRONG_PHASE"):
        await admin.SetEligibility(player=bot, **READMIT)
    with refused("NOT_FOUND"):
        await admin.SetEligibility(account=bot, **BAN)
    listed = await call(admin, "ListAccountPlayers", account=ada.name)
    assert [player.name for player in listed.players] == [ada.name, bot, benched]

    await admin.SetEligibility(account=ada.name, **READMIT)
    assert list(await bob.scores()) == [bot, bob.name]
    assert (await ada.GetRating(player=benched)).reason == "Noisy"
    await meet(ada, bob)


async def test_house_bots_have_a_rank_and_no_place(admin, record):
    await record("house:hunter", "strong", 1)
    await record("strong", "house:hunter", 4)
    await record("strong", "weak", 6)
    await record("weak", "strong", 1)
    rows = await admin.standings()
    assert [row.rank for row in rows] == [1, 2, 3]
    assert {row.name: row.place for row in rows} == {"house:hunter": 0, "strong": 1, "weak": 2}
