"""Names for a class's accounts, such as `brisk-otter`. They are public, so they owe nothing to real names."""

import itertools
import random

_QUALITIES = (
    "agile amber azure bold brave breezy bright brisk calm clever cobalt copper coral crimson daring deft "
    "eager fair fleet frosty gallant gentle golden hardy jade jolly keen kind lively loyal lucky lunar "
    "merry mighty misty nimble noble polar proud quick quiet rapid ready royal scarlet silver solar "
    "steady sunny swift"
)
_THINGS = (
    "albatross anchor atoll auk beacon breeze buoy clipper comet compass cove cutter dolphin egret falcon "
    "fjord frigate galleon gannet gull harbour heron island kayak kestrel ketch lagoon lantern manta "
    "marlin narwhal orca osprey otter pelican penguin petrel plover puffin reef rudder sail salmon "
    "schooner seal sloop tern tide turtle wave"
)
_PAIRS = [f"{quality}-{thing}" for quality, thing in itertools.product(_QUALITIES.split(), _THINGS.split())]


def shuffled_handles(attempt: int) -> list[str]:
    """More handles than a roster has people. Later attempts add a number, in case the rest are taken."""
    ending = f"-{random.randrange(2, 1000)}" if attempt else ""
    return [pair + ending for pair in random.sample(_PAIRS, len(_PAIRS))]
