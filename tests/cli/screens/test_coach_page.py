from dataclasses import replace

import pytest

from salvo._analysis.coach import grade
from salvo.cli.drawing.appearance import Appearance
from salvo.cli.drawing.coaching import Review
from salvo.cli.screens.coach_page import CoachApp
from salvo.server.engine.records.reader import read_record
from support.game_logs import record_of
from support.pond import POND
from support.screen import Person


def review_of(*game):
    return Review(grade(read_record(record_of(*game))))


async def test_keys_and_clicks_move_between_shots_mistakes_and_seats():
    review = review_of(POND)
    seat = max((0, 1), key=lambda seat: len(review.mistakes_of(seat)))
    mistakes, shots = review.mistakes_of(seat), review.shots_of(seat)
    assert len(mistakes) > 1
    app = CoachApp(review, seat, Appearance())
    async with app.run_test(size=(80, 24)) as pilot:
        person = Person(app, pilot, [])
        for number in mistakes:
            await person.sees(rf"Shot {number} of(?s:.*)Mistake: ")
            person.press("n")
        await person.sees("No later mistake")
        steps = {
            "p": mistakes[-2],
            "home": shots[0],
            "right": shots[1],
            "tab": shots[1] + (-1 if seat else 1),
        }
        for key, number in [*steps.items(), ("tab", shots[1]), ("end", shots[-1])]:
            person.press(key)
            await person.sees(f"Shot {number} of")
        await pilot.click("#chart", offset=(1, 2))
        await person.sees(f"Shot {shots[0]} of")
        person.mouse("heat", str(review.shot(shots[2]).shot.cell))
        await person.sees(f"Shot {shots[2]} of")
        person.press("?")
        await person.sees("luck: hits, less")


@pytest.mark.parametrize(("side", "size"), [(10, (80, 24)), (10, (50, 18)), (26, (80, 24)), (10, (160, 50))])
async def test_the_shot_stays_in_sight_on_any_sea_and_terminal(side, size):
    review = review_of(replace(POND, width=side, height=side), "resigned")
    app = CoachApp(review, 0, Appearance(ascii=True))
    async with app.run_test(size=size) as pilot:
        person = Person(app, pilot, [])
        person.press("home")
        for number in review.shots_of(0)[:4]:
            await person.sees(f"Shot {number} of")
            await person.sees(r"\[[ \d!][\d.!]\]")
            assert "Chance" in person.text and ("Lead in hits" in person.text) == (size[1] >= 24)
            person.press("right")
