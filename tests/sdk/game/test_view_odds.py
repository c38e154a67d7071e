"""The odds as a bot gets them."""

import numpy as np
import pytest

from salvo.sdk import Cell, View
from salvo.sdk._game.view import aiming


def test_a_named_hit_in_a_corner_points_to_its_two_neighbours():
    view = View.from_picture("d")
    chances = view.odds()
    assert (chances.shape, chances[0, 0], view.odds_error) == ((10, 10), 0, 0)
    assert 0.5 < chances[0, 1] == chances[1, 0] == chances.max()
    assert chances.sum() == pytest.approx(16)


def test_a_ship_that_a_hit_did_not_sink_must_be_longer():
    assert View.from_picture("x x", "russian").odds()[0, 2] == 1


def test_a_bot_may_change_its_array():
    view = View.from_picture("c c")
    view.odds()[:] = 0
    assert view.odds()[0, 2] == 1


def test_squares_that_the_volley_has_named_are_not_open():
    view = View.from_picture("c c", "volley")
    expected = view.odds()
    expected[0, 2] = 0
    assert np.array_equal(aiming(view, (Cell(0, 2),)).odds(), expected)


def test_an_estimate_says_how_far_off_it_may_be():
    assert 0 < View.from_picture(".", "russian").odds_error <= 0.01


@pytest.mark.parametrize(
    ("picture", "rules"),
    [("d o\no .", "classic"), ("x o\no .", "classic"), ("x .\n. x", "russian"), ("d d", "classic")],
)
def test_a_picture_that_no_fleet_could_give_is_refused(picture, rules):
    with pytest.raises(ValueError, match="No layout of the fleet agrees with these shots"):
        View.from_picture(picture, rules).odds()
