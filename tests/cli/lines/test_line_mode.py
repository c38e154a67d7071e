import re
import signal

from support.command import running, salvo

EVERY_SQUARE = "".join(f"{column}{row}\n" for column in "ABCDEFGHIJ" for row in range(1, 11))


def shots_in(shown):
    return re.findall(r"You fire at (\w+)", shown)


def test_a_whole_game_and_its_rematch_through_a_pipe(user, fleet_file):
    shown = salvo("play", "--fleet", fleet_file, input=f"{EVERY_SQUARE}rematch\nresign\n").stdout
    first, second = shown.split("Type coach, rematch or quit")[:2]
    assert shots_in(first) == EVERY_SQUARE.split()[: len(shots_in(first))]
    assert "the whole fleet is sunk" in first
    assert "Your sea" in first and "house:hunter's sea" in first
    assert "house:hunter wins: you resigned" in second


def test_every_written_form_fires_and_a_refusal_keeps_the_turn(user):
    shown = salvo(
        "play",
        input="shuffle\nok\ne 5\nE-5\nZ9\nwhat\x1b[2J\nhelp\n6e\n\N{CYRILLIC CAPITAL LETTER VE}1\nresign\n",
    ).stdout
    assert shots_in(shown) == ["E5", "E6", "C1"]
    for part in ("E5 was your shot 1", "Z9", "is not a square", "give up the match"):
        assert part in shown
    assert "\x1b" not in shown


def test_a_typed_fleet_keeps_its_good_lines(user):
    typed = "A1-A5, B1-B4\nA2-C2\nJ1-J3\nundo\ncruiser c1 v\nok\nD1-D3; E1-E2\nresign\n"
    shown = salvo("play", input=typed).stdout
    assert "Ships overlap at A2 and B2" in shown
    assert "You confirm a fleet" in shown
    assert " 4 ■ ■ . . . . . . . .\n" in shown
    assert "you resigned" in shown


def test_an_illegal_fleet_file_is_refused_before_the_challenge(user, fleet_file):
    done = salvo("play", "--rules", "russian", "--fleet", fleet_file, status=1)
    assert "Ships touch" in done.stderr
    assert done.stdout == ""


def test_the_end_of_input_leaves_a_game_to_resume(user):
    def match_of(*arguments, input):
        shown = salvo("play", *arguments, input=input).stdout
        return re.search(r"Match (\S+):", shown)[1], shown

    left, _ = match_of(input="ok\nE5\n")
    assert match_of("--rules", "salvo", input="resign\n")[0] != left
    assert match_of("--new", input="resign\n")[0] != left
    resumed, shown = match_of(input="E5\nF5\n")
    assert resumed == left
    assert "E5 was your shot 1" in shown and "You fire at F5" in shown


def test_timeouts_are_told_while_it_waits_for_input(user):
    with running("play", "--placement-time", "1", "--shot-time", "300ms", "--reserve", "0") as game:
        game.expect("You get a random layout")
        game.expect(r"You fire at \w+ \(automatic")
        game.expect("you ran out of time")
        game.type("quit")
        assert game.status() == 0


def test_one_user_plays_from_two_terminals_and_watches_from_a_third(user, fleet_file):
    with running("play", "--plain", "--invite", "--fleet", fleet_file, terminal=True) as host:
        code = host.expect(r"--join (\S+)")[1]
        match = host.expect(r"Match (\S+):")[1]
        with (
            running("play", "--join", code, "--name", f"{user}-b") as guest,
            running("watch", match, terminal=True) as watcher,
        ):
            guest.type("ok\nA1")
            host.expect("fires? first")
            host.type("J10")
            host.expect(f"{user}-b fires at A1: Hit: carrier")
            watcher.expect("fires at A1")
            assert watcher.text.count("■") == watcher.text.count(" ship ")  # The legend's, and no other.
            host.type("resign")
            guest.expect(f"You win: {user} resigned")
            assert watcher.status() == 0
            host.process.send_signal(signal.SIGINT)
            assert host.status() == 130
            assert "Traceback" not in host.text
    assert f"{user}-b wins" in salvo("watch", match).stdout


def test_a_challenge_by_name_can_be_declined_or_met(user):
    salvo("play", "--name", f"{user}-b", input="resign\n")
    with running("play", "--against", f"{user}-b") as host:
        host.expect("Waiting for an answer")
        assert "challenges you" in salvo("play", "--name", f"{user}-b", input="decline\n", status=1).stdout
        assert host.status() == 1
    with running("play", "--against", f"{user}-b") as host:
        host.expect("Waiting for an answer")
        salvo("play", "--name", f"{user}-b", "--against", user, input="resign\n")
        host.expect("You win")


def test_leaving_takes_an_invitation_back(user):
    with running("play", "--invite") as host:
        code = host.expect(r"--join (\S+)")[1]
        host.expect("Waiting for an answer")
        host.process.send_signal(signal.SIGINT)
        assert host.status() == 130
    salvo("play", "--join", code, "--name", f"{user}-b", status=1)


def test_unknown_opponents_and_matches_exit_with_2(user):
    assert "NOT_FOUND" in salvo("play", "--against", "no-such-player", status=2).stderr
    assert "NOT_FOUND" in salvo("watch", "nothing", status=2).stderr
    assert "not text" in salvo("watch", "\udcff", status=2).stderr


def test_a_volley_is_named_over_several_lines_under_rules_from_a_file(user, tmp_path):
    rules, records = tmp_path / "strait.toml", tmp_path / "games"
    rules.write_text('name="strait"\nwidth=26\nheight=4\nshots=3\n[[fleet]]\nname="barge"\nlength=20\n')
    typed = "ok\nA1 A1\nA1 B1 C1 D1\nA5\nZ4, x 1\nundo\nЩ2\nq3\nZ4\nresign\n"
    shown = salvo("play", "--rules", rules, "--add-records", records, input=typed).stdout
    assert shots_in(shown) == ["Z4", "Y2", "Q3"]
    for part in ("named twice", "would make 4", "A5 is off the sea", "Name 1 more", "Z4 is not open"):
        assert part in shown
    replayed = salvo("replay", records, "--cyrillic").stdout
    assert re.search(rf"turn [12]: {user} fires at Ы4", replayed)
    assert "no rule set 'strait'" in salvo("play", "--rules", "strait", status=2).stderr
