"""A seat that holds back its first shot, on a clock short enough to wait out."""

from salvo.v1 import game_pb2
from support.wire import Wire, battle

SHOT_MS = 2500
CLOCK = game_pb2.TimeControl(shot_ms=SHOT_MS, reserve_ms=0, policy=game_pb2.TIMEOUT_POLICY_FORFEIT)


async def waiting_to_fire(stack, replica, *, stream):
    """A match on this replica whose first shot is due: its id, the seat that owes the shot, and its opponent.

    Watch it as the opponent: a new stream would give the stalling seat the benefit of the doubt.
    """
    players = [await Wire.new(replica.address) for _ in range(2)]
    for player in players:
        stack.push_async_callback(player.channel.close)
    match_id, first, second = await battle(*players, time_control=CLOCK)
    if stream:
        frames = first.play()
        stack.callback(frames.call.cancel)
        await frames.ask(follow={"match_id": match_id})
    return match_id, first, second
