from contextlib import ExitStack
from types import SimpleNamespace

from salvo.server.api.quotas import Quotas, Work
from salvo.server.caller import Caller, Scope, anonymous_reader
from salvo.server.engine.refusal import Refusal
from salvo.server.settings import Settings


def moves_of(quotas, name):
    caller = Caller("ada", SimpleNamespace(name=name), frozenset({Scope.PLAY}), "a token's hash")
    return quotas.allowance(caller, Work.MOVE)


def test_each_further_player_adds_only_its_own_share_which_no_other_can_spend(monkeypatch):
    monkeypatch.setattr("salvo.server.api.quotas.time", SimpleNamespace(monotonic=lambda: 1024.0))
    quotas = Quotas(Settings(account_commands=1280), {})
    taken = []
    for name in ("one", "two", "three"):
        moves = moves_of(quotas, name)
        taken.append(sum(moves.spend(10) <= 0 for _ in range(1000)))
    assert taken[0] > 256
    assert taken[1:] == [12, 12]


def test_anonymous_streams_are_capped_by_address_and_in_all_and_leave_room_for_members():
    quotas = Quotas(Settings(), {})

    def opened(caller, tries):
        for count in range(tries):
            try:
                streams.enter_context(quotas.stream(caller))
            except Refusal as refusal:
                assert "without a token" in refusal.message
                return count
        return tries

    with ExitStack() as streams:
        assert [opened(anonymous_reader(network), 2001) for network in "abcd"] == [2000, 2000, 1000, 0]
        assert opened(Caller("ada", SimpleNamespace(name="ada"), frozenset({Scope.PLAY}), "hash"), 1) == 1
        streams.close()
        assert opened(anonymous_reader("a"), 2001) == 2000
