"""Salvo as environments for Gymnasium and PettingZoo. They need no server.

Importing this registers `Salvo/Hunt-v0`. `observe` needs neither library, so a trained policy runs as a
bot where there is only numpy. The names in `__all__` and that id are the whole public interface.
"""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from salvo.sdk.env._observation import observe
from salvo.server.engine.rules import Rules

if TYPE_CHECKING:
    from pettingzoo import AECEnv

__all__ = ["duel", "observe"]


def duel(rules: Rules | str = "classic", *, render_mode: str | None = None) -> "AECEnv":
    """A match between `seat_0` and `seat_1`, as a PettingZoo environment. The winner gets 1, the loser -1."""
    if not find_spec("pettingzoo"):
        raise ModuleNotFoundError("duel() needs PettingZoo. Install Salvo with its extra `rl`.")
    from pettingzoo.utils import OrderEnforcingWrapper

    from salvo.sdk.env._duel import Duel

    return OrderEnforcingWrapper(Duel(rules, render_mode))


if find_spec("gymnasium"):
    import gymnasium

    gymnasium.register(
        "Salvo/Hunt-v0", f"{__name__}._hunt:Hunt", vector_entry_point=f"{__name__}._hunt_batch:HuntBatch"
    )
