import pytest

from salvo.v1 import accounts_pb2, game_pb2
from support.access import call
from support.waiting import until
from support.wire import Wire, battle, kinds, placing, play_out, refused


async def test_a_challenge_is_accepted_once_however_often_it_is_sent(ada, bob):
    first = await ada.Challenge(opponent=bob.name.upper(), rules="Russian", request_id="r1")
    again = await ada.Challenge(opponent=bob.name, rules="russian", request_id="r1")
    assert again.match == first.match
    with refused("BAD_REQUEST"):
        await ada.Challenge(opponent=bob.name, rules="classic", request_id="r1")
    for _ in range(2):
        match = (await bob.Accept(match_id=first.match.id)).match
    assert (match.phase, match.seat, match.terms.rules.name) == (game_pb2.PHASE_PLACEMENT, 1, "russian")
    assert kinds(await ada.events(match.id)) == ["created", "accepted"]


async def test_an_invitation_code_seats_the_first_who_gives_it(ada, bob, eve):
    invitation = await ada.Challenge()
    with refused("FORBIDDEN"):
        await eve.Accept(match_id=invitation.match.id)
    with refused("FORBIDDEN"):
        await ada.Accept(invitation_code=invitation.invitation_code)
    match = (await bob.Accept(invitation_code=invitation.invitation_code.lower().replace("-", " "))).match
    assert match.players == [ada.name, bob.name]
    with refused("FORBIDDEN"):
        await eve.Accept(invitation_code=invitation.invitation_code)
    with refused("NOT_FOUND"):
        await eve.Accept(invitation_code="AAAAA-AAAAA")


async def test_the_challenged_declines_and_the_challenger_cancels(ada, bob):
    declined, cancelled = [(await ada.Challenge(opponent=bob.name)).match.id for _ in range(2)]
    with refused("FORBIDDEN"):
        await ada.Decline(match_id=declined)
    await bob.Decline(match_id=declined)
    await ada.Cancel(match_id=cancelled)
    assert (await ada.events(declined))[-1].withdrawn.reason == game_pb2.WITHDRAWAL_DECLINED
    assert (await bob.events(cancelled))[-1].withdrawn.reason == game_pb2.WITHDRAWAL_CANCELLED
    with refused("MATCH_OVER"):
        await bob.Accept(match_id=cancelled)


@pytest.mark.parametrize(
    ("terms", "code"),
    [
        ({"opponent": "nobody-at-all"}, "NOT_FOUND"),
        ({"rules": "chess"}, "UNKNOWN_RULES"),
        ({"time_control": {"shot_ms": 0}}, "BAD_REQUEST"),
        ({"time_control": {"reserve_ms": 2**32 - 1}}, "BAD_REQUEST"),
        ({"time_control": {"policy": 77}}, "BAD_REQUEST"),
        ({"request_id": "x" * 65}, "BAD_REQUEST"),
    ],
)
async def test_a_bad_challenge_is_refused(ada, terms, code):
    with refused(code):
        await ada.Challenge(**terms)


async def test_a_player_cannot_challenge_itself(ada):
    with refused("BAD_REQUEST"):
        await ada.Challenge(opponent=ada.name)


async def test_bots_forfeit_and_people_get_automatic_shots_by_default(server, ada, bob):
    person = await Wire.new(server.address, kind=accounts_pb2.PLAYER_KIND_PERSON)
    for opponent, policy in (
        (bob, game_pb2.TIMEOUT_POLICY_FORFEIT),
        (person, game_pb2.TIMEOUT_POLICY_AUTO_SHOT),
    ):
        assert (await ada.Challenge(opponent=opponent.name)).match.terms.time_control.policy == policy


async def test_a_rematch_starts_clean_with_the_other_seat_first(ada, bob):
    match_id, first, second = await battle(ada, bob)
    with refused("WRONG_PHASE"):
        await first.Rematch(match_id=match_id)
    await play_out(match_id, first, second)
    offer = (await second.Rematch(match_id=match_id)).match
    assert (await second.Rematch(match_id=match_id)).match.phase == game_pb2.PHASE_CHALLENGE
    rematch = (await first.Rematch(match_id=match_id)).match
    assert (rematch.id, rematch.phase) == (offer.id, game_pb2.PHASE_PLACEMENT)
    assert rematch.players[rematch.terms.first] == second.name
    assert kinds(await ada.events(rematch.id)) == ["created", "accepted"]


async def test_matches_are_listed_newest_first_in_pages(ada, bob):
    made = [await placing(ada, bob) for _ in range(5)]
    await bob.Resign(match_id=made.pop(2))
    listed, token = [], ""
    for _ in range(2):
        page = await bob.ListMatches(player=ada.name, page_size=2, page_token=token)
        listed, token = listed + [match.id for match in page.matches], page.next_page_token
    assert (listed, token) == (made[::-1], "")
    (ended,) = (await ada.ListMatches(player=bob.name, ended=True)).matches
    assert (ended.ended.winner, ended.ended.reason) == (0, game_pb2.REASON_RESIGNED)
    with refused("BAD_REQUEST"):
        await ada.ListMatches(page_size=101)
    with refused("BAD_REQUEST"):
        await ada.ListMatches(page_token="?")


async def test_a_page_token_hides_its_place_and_is_good_only_as_given(ada, bob, eve):
    shown, hidden = await placing(ada, bob), await placing(ada, bob, private=True)
    page = await eve.ListMatches(player=ada.name, page_size=1)
    token, created = page.next_page_token, (await ada.GetMatch(match_id=hidden)).match.created_ms
    assert not page.matches
    for secret in (hidden, f"{created:x}"):
        assert secret not in token and secret.encode() not in bytes.fromhex(token)
    on_another_replica = await bob.ListMatches(player=ada.name, page_token=token)
    assert [match.id for match in on_another_replica.matches] == [shown]
    for wrong in (token[:-2], token[:32], f"{int(token, 16) ^ 1:0{len(token)}x}", f" {token}", "é", " "):
        with refused("BAD_REQUEST"):
            await eve.ListMatches(player=ada.name, page_token=wrong)
    with refused("BAD_REQUEST"):
        await call(eve, "ListTournaments", page_token=token)


async def test_a_page_token_cannot_date_a_private_match_against_another_list(ada, bob, eve):
    await placing(ada, bob)
    await placing(ada, bob, private=True)
    token = (await eve.ListMatches(player=ada.name, page_size=1)).next_page_token
    for another_list in ({}, {"player": eve.name}, {"player": ada.name, "ended": True}):
        with refused("BAD_REQUEST"):
            await eve.ListMatches(page_token=token, **another_list)


async def test_a_private_match_is_hidden_from_everyone_else(ada, bob, eve):
    hidden, shown = await placing(ada, bob, private=True), await placing(ada, bob)

    async def public_ids():
        return [match.id for match in (await eve.ListMatches(page_size=100)).matches]

    assert hidden not in await until(public_ids)
    assert [match.id for match in (await eve.ListMatches(player=ada.name)).matches] == [shown]
    assert len((await bob.ListMatches(player=ada.name)).matches) == 2
    with refused("NOT_FOUND"):
        await eve.GetMatch(match_id=hidden)
    with refused("NOT_FOUND"):
        await eve.Follow(match_id=hidden).read()
