import asyncio

import psutil
import pytest
from msgspec.structs import replace

from salvo.sdk import Cell, View
from salvo.sdk._game.conduct import Faulted
from salvo.sdk._game.view import match_of
from tests.support.sandbox import needs_sandbox
from tests.support.waiting import until

PLAIN = "def fire(self, view): return view.open_cells[0]"


def position(picture="o x", seconds=5, match_id="one"):
    match = match_of(View.from_picture(picture, "classic"))
    return View(replace(match, terms=match.terms._replace(id=match_id)), 0, seconds)


async def fault_of(bot, view):
    with pytest.raises(Faulted) as raised:
        await bot.move("fire", view)
    return raised.value.kind, raised.value.error.message


def process_in(folder):
    children = psutil.Process().children()
    (found,) = [it for it in children if it.status() != psutil.STATUS_ZOMBIE and it.cwd() == str(folder)]
    return found


@needs_sandbox
async def test_a_game_goes_on_in_a_new_process_after_a_close_or_a_kill(python_bundle, confine):
    folder = python_bundle(PLAIN)
    bot = confine(folder)
    assert (await bot.move("fire", position())).value == (Cell.parse("C1"),)
    await bot.close()
    assert not bot.running
    assert (await bot.move("fire", position("o x o"))).value == (Cell.parse("D1"),)
    process = process_in(folder)
    process.kill()
    await until(lambda: process.status() == psutil.STATUS_ZOMBIE)
    assert (await bot.move("fire", position("o x o o"))).value == (Cell.parse("E1"),)
    assert not bot.take_log("one").faults


@needs_sandbox
async def test_only_thinking_is_charged_and_the_process_is_frozen_afterwards(python_bundle, confine):
    folder = python_bundle(
        """
        def __init__(self): think(0.3)
        def fire(self, view):
            time.sleep(0.3)
            other = threading.Thread(target=think, args=[0.05])
            other.start()
            other.join()
            return "J10"
        """,
        head="def think(seconds):\n until = time.process_time() + seconds\n"
        " while time.process_time() < until: pass\nthink(0.3)",
    )
    move = await confine(folder).move("fire", position(seconds=0.25))
    assert 50 <= move.thought_ms < 250
    await until(lambda: process_in(folder).status() == psutil.STATUS_STOPPED)


@needs_sandbox
async def test_a_spinning_bot_is_shown_where_it_was_and_keeps_its_other_games(python_bundle, confine):
    folder = python_bundle("""
        def fire(self, view):
            while view.match_id == "one" and time.process_time() < 20: pass
            return "J10"
        """)
    bot = confine(folder)
    await bot.move("fire", position(match_id="two"))
    process = process_in(folder)
    kind, message = await fault_of(bot, position(seconds=0.1))
    assert kind == "slow" and 'File "bot.py"' in message and "while view.match_id" in message
    await bot.move("fire", position(match_id="two"))
    assert process_in(folder) == process


@needs_sandbox
async def test_a_bot_that_cannot_be_interrupted_is_killed(python_bundle, confine):
    bot = confine(
        python_bundle("""
        def fire(self, view):
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
            while time.process_time() < 20: pass
        """)
    )
    kind, message = await fault_of(bot, position(seconds=0.05))
    assert kind == "slow" and "could not be interrupted" in message and not bot.running


@needs_sandbox
async def test_a_program_that_never_answers_is_stopped(tmp_path, confine):
    (tmp_path / "bot.js").write_text("process.stdin.resume()")
    bot = confine(tmp_path, "exec:node bot.js", patience_seconds=0.1)
    kind, message = await fault_of(bot, position(seconds=0.2))
    assert kind == "slow" and "flush it" in message and not bot.running


@needs_sandbox
async def test_a_dozing_bot_is_slow_before_the_service_would_void_its_game(python_bundle, confine):
    folder = python_bundle("""
        def fire(self, view):
            for _ in range(1000 * (view.match_id == "one")): time.sleep(0.01)
            return "J10"
        """)
    bot = confine(folder, patience_seconds=0.1, host_patience_seconds=0.4)
    await bot.move("fire", position(match_id="two"))
    kind, message = await fault_of(bot, position(seconds=0.5))
    assert kind == "slow" and "time.sleep" in message


@needs_sandbox
async def test_too_many_threads_are_a_fault_that_names_the_limit(python_bundle, confine):
    folder = python_bundle("""
        def fire(self, view):
            threading.stack_size(1 << 18)
            for _ in range(40):
                threading.Thread(target=time.sleep, args=[20], daemon=True).start()
            return "J10"
        """)
    bot = confine(folder)
    await bot.move("fire", position())
    kind, message = await fault_of(bot, position())
    assert kind == "crash" and "more than 64 threads" in message and not bot.running


@needs_sandbox
async def test_too_much_memory_is_a_fault_that_names_the_limit(python_bundle, confine):
    bot = confine(python_bundle("def fire(self, view): b'x' * (200 << 20)"), memory_bytes=128 << 20)
    kind, message = await fault_of(bot, position())
    assert kind == "memory" and "128 MiB" in message and not bot.running


@needs_sandbox
async def test_each_match_has_its_own_log_cut_at_the_limit(python_bundle, confine):
    folder = python_bundle("""
        def fire(self, view):
            print(view.match_id)
            if view.match_id == "loud":
                os.write(1, b"\\xff" * 1_000_000)
            return "J10"
        """)
    bot = confine(folder, log_bytes=100)
    await asyncio.gather(*(bot.move("fire", position(match_id=name)) for name in ("loud", "quiet")))
    loud, quiet = bot.take_log("loud"), bot.take_log("quiet")
    assert loud.cut and loud.text.startswith("loud\n") and len(loud.text.encode()) <= 100
    assert (quiet.text, quiet.cut) == ("quiet\n", False)
    assert not bot.take_log("quiet").text


@needs_sandbox
async def test_a_cancelled_move_never_answers_the_next(python_bundle, confine):
    folder = python_bundle("""
        def fire(self, view):
            if view.match_id == "one":
                print("thinking")
                time.sleep(20)
            return view.open_cells[0]
        """)
    bot = confine(folder)
    await bot.move("fire", position(match_id="two"))
    process = process_in(folder)
    await until(lambda: process.status() == psutil.STATUS_STOPPED)
    thinking = asyncio.create_task(bot.move("fire", position()))
    await until(lambda: process.status() != psutil.STATUS_STOPPED)
    thinking.cancel()
    await asyncio.wait([thinking])
    assert not process.is_running()
    assert (await bot.move("fire", position("o x o", match_id="two"))).value == (Cell.parse("D1"),)


@needs_sandbox
async def test_a_program_gets_its_parameters_and_its_notes_up_to_a_limit(tmp_path, confine):
    (tmp_path / "bot.js").write_text("""#!/usr/bin/env node
        require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
          const { params, memory } = JSON.parse(line);
          const notes = memory.at ? { at: "x".repeat(memory.at === "A9" ? 1 : 70000) } : { at: "A9" };
          console.log(JSON.stringify({ at: memory.at ?? params.at, memory: notes }));
        });""")
    bot = confine(tmp_path, "exec:./bot.js", ["at=B7"])
    assert [str((await bot.move("fire", position())).value[0]) for _ in range(2)] == ["B7", "A9"]
    assert await fault_of(bot, position()) == ("crash", "fire() gave a `memory` of more than 65,536 bytes.")
