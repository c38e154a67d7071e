import json

from support.pages import blocks, run_block


def test_the_grpcurl_match_ends_with_a_sunk_fleet(server, tmp_path):
    (block,) = blocks("api.md", "bash")
    done = run_block(block, "bash", tmp_path, SALVO_SERVER=server.address)
    ended = json.loads(done.stdout.splitlines()[-1])
    assert ended["reason"] == "REASON_FLEET_SUNK"
    assert ended["ships_sunk"][ended["winner"]] == 5
    assert not done.stderr
