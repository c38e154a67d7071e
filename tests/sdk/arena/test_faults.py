"""Whatever a bot does, it loses that game and the run comes to an end."""

import shlex


def test_errors_lose_their_games_and_only_the_first_are_shown(salvo, bot_file):
    bot = bot_file("""
        def fire(self, view):
            if len(view.shots) == 3:
                raise KeyError(self.rng.random())
            return view.open_cells[0]
    """)
    done = salvo("arena", bot, "house:random", "--games", 5, "--json", status=1)
    assert (done.objects[0]["wins"], done.objects[0]["errors"]) == ([0, 5], [5, 0])
    assert done.stderr.count("Reproduce it with") == 3 and "failed: 5" in done.stderr
    assert "_arena" not in done.stderr
    lines = [line.strip() for line in done.stderr.splitlines()]
    command, cause = (next(x for x in lines if x.startswith(start)) for start in ("salvo replay", "KeyError"))
    assert cause in salvo(*shlex.split(command)[1:], status=1).output


def test_a_bot_that_kills_or_freezes_its_process_loses_only_that_game(salvo, bot_file):
    bot = bot_file("""
        def fire(self, view):
            if view.match_id.endswith("-2") and view.shots:
                os._exit(9)
            if view.match_id.endswith("-4"):
                signal.signal(signal.SIGUSR1, signal.SIG_IGN)
                time.sleep(600)
            return view.open_cells[0]
    """)
    done = salvo("score", bot, "--games", 5, "--shot-time", "500ms", "--json", status=1)
    assert (done.objects[0]["games"], done.objects[0]["errors"]) == (5, 2)
    assert "fire() ended its process (exit status 9)" in done.stderr
    assert "could not be interrupted" in done.stderr


def test_a_bot_that_always_hangs_stops_the_run_and_is_shown_where(salvo, bot_file):
    bot = bot_file("""
        def fire(self, view):
            while True: pass
    """)
    done = salvo("score", bot, "--shot-time", "1ms", "--workers", 1, status=1)
    assert "while True: pass" in done.stderr and "Time ran out in 4 of 4 games" in done.stderr


def test_check_passes_a_sound_bot(salvo):
    (result,) = salvo(
        "bot", "check", "house:hunter", "--rules", "russian", "--shot-time", 30, "--json"
    ).objects
    assert (result["passed"], result["games"], result["faults"]) == (True, 20, [])


def test_check_finds_each_kind_of_fault_with_its_position(salvo, bot_file):
    bot = bot_file("""
        async def fire(self, view):
            if len(view.shots) + len(view.aimed) < 2:
                return view.open_cells[0]
            if view.rules.name in ("russian", "volley"):
                return "A1"
            if view.rules.name == "classic":
                sys.exit()
            await asyncio.sleep(600)
    """)
    done = salvo("bot", "check", bot, "--shot-time", "500ms", "--json", status=1)
    faults = {result["rules"]: result["faults"][0] for result in done.objects}
    kinds = {rules: fault["kind"] for rules, fault in faults.items()}
    assert kinds == {"salvo": "slow", "russian": "illegal", "classic": "crash", "volley": "illegal"}
    assert "already named" in faults.pop("volley")["message"]
    for fault in faults.values():
        assert [shot["at"] for shot in fault["position"]["shots"] if shot["seat"] == 0] == ["A1", "B1"]
    assert done.stderr.count("Your sea") == 4
