"""The peers in the benchmark do the work that Salvo does: they check every move and hide the fleets."""

import json
import subprocess
from pathlib import Path

import pytest

from salvo.load.bench.peers.peer import FOLDER, Peer

SHIPS = {"carrier": 5, "battleship": 4, "cruiser": 3, "submarine": 3, "destroyer": 2}
ROWS = "00000.....1111......222.......333.......44........"
SEAS = [ROWS + "." * 50, "." * 50 + ROWS]
FLEETS = [[[corner + row, True] for row in range(0, 50, 10)] for corner in (0, 50)]


@pytest.fixture(scope="module", params=["colyseus", "boardgameio"])
def peer(request):
    with Peer(request.param) as running:
        yield running


@pytest.fixture(scope="module")
def match(peer):
    script = Path(__file__).with_name("peer_match.js")
    command = ["node", script, FOLDER / peer.name / "seats.js", str(peer.port)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout)


def sinking(seat):
    """The shots of a seat that fires along the enemy's ships, in order."""
    for row, (ship, length) in enumerate(SHIPS.items()):
        for step in range(length):
            yield seat, 50 * (1 - seat) + 10 * row + step, "sunk" if step == length - 1 else "hit", ship


def test_both_seats_are_told_of_every_legal_shot_and_no_illegal_move_counts(match):
    first = match["first"]
    legal = [shot for turn in zip(sinking(first), sinking(1 - first), strict=True) for shot in turn][:-1]
    assert len(match["told"]) == 2
    for told in match["told"]:
        shots = told["shots"]
        assert [(shot["seat"], shot["square"], shot["result"], shot.get("ship")) for shot in shots] == legal
        assert [bool(shot.get("won")) for shot in shots] == [False] * 32 + [True]


def test_no_seat_hears_the_enemys_fleet(match):
    for seat, told in enumerate(match["told"]):
        heard = json.dumps(told["heard"])
        assert "carrier" in heard
        assert SEAS[1 - seat] not in heard
        assert json.dumps(FLEETS[1 - seat]) not in heard


def test_a_peer_listens_on_loopback_only(peer):
    listening = [each.laddr for each in peer.process.net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", peer.port)]


def test_the_load_client_plays_whole_matches(peer):
    shots, _ = peer.play(matches=3, seconds=0)
    assert 3 * 33 <= shots <= 3 * 199
