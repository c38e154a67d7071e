from support.command import objects, running, salvo

FIRST_OPEN = """
from salvo.sdk import Bot

class FirstOpen(Bot):
    def fire(self, view):
        print("thinking")
        return view.open_cells[0]
"""


def test_a_bot_plays_a_series_and_its_prints_stay_out_of_the_json(user, tmp_path):
    (tmp_path / "mine.py").write_text(FIRST_OPEN)
    command = "bot", "run", tmp_path / "mine.py", "--against", "house:random", "--json"
    done = salvo(*command, "--games", 5, "--concurrency", 2, "--rules", "russian")
    records = objects(done)
    assert len({record["id"] for record in records}) == 5
    assert {(record["rules"], record["reason"]) for record in records} == {("russian", "fleet_sunk")}
    assert "thinking" in done.stderr
    assert records[0]["players"][0].startswith("FirstOpen")
    assert objects(salvo(*command))[0]["players"] == records[0]["players"]


def test_a_crash_shows_the_bots_own_line_and_exits_with_1(user, tmp_path):
    (tmp_path / "mine.py").write_text(FIRST_OPEN.replace("[0]", "[100]"))
    done = salvo("bot", "run", tmp_path / "mine.py", "--against", "house:random", status=1)
    assert "view.open_cells[100]" in done.stderr
    assert "lost to house:random (resigned)" in done.stdout


def test_without_an_opponent_it_accepts_challenges_in_its_rules(user):
    with running(
        "bot", "run", "house:hunter", "--name", f"{user}-a", "--games", 2, "--rules", "salvo"
    ) as host:
        host.expect("waiting for challenges")
        challenge = "bot", "run", "house:random", "--against", f"{user}-a", "--rules"
        assert "declined" in salvo(*challenge, "classic", status=1).stderr
        assert "of 2 games" in salvo(*challenge, "salvo", "--games", 2).stdout
        assert host.status() == 0
