from types import SimpleNamespace

from salvo.server.api.quotas import Quotas, Work
from salvo.server.caller import Caller, Scope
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
