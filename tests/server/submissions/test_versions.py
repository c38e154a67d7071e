import random
from contextlib import suppress

from salvo.server.engine.refusal import Refusal
from salvo.server.store.submissions.records import StoredBot, StoredVersion, decoded, encoded
from salvo.server.submissions.versions import handed_in, stopped, tried, used

BLANK = StoredBot("ada-bot", "ada")


def given(bot, version, rules=("classic",)):
    return handed_in(bot, StoredVersion(version, "on_trial", "bot.py", (), rules, 1, 1), 3)


def test_a_late_trial_does_not_undo_a_later_hand_in_or_a_stop():
    both = given(given(BLANK, "a"), "b")
    assert tried(tried(both, "b", passed=True), "a", passed=True).version == "b"
    assert tried(tried(both, "b", passed=False), "a", passed=True).version == "a"
    assert tried(stopped(both), "b", passed=True).stopped


def test_a_version_that_has_passed_plays_at_once_when_handed_in_again():
    bot = tried(given(tried(given(BLANK, "a"), "a", passed=True), "b"), "b", passed=True)
    again = given(stopped(bot), "a")
    assert (again.version, again.stopped, again.on_trial) == ("a", False, [])


def test_failures_are_dropped_before_versions_that_could_play():
    bot = BLANK
    for version in "abcde":
        bot = tried(given(bot, version), version, passed=version in "ab")
    assert [each.version for each in bot.versions] == ["e", "b", "a"]


def test_whatever_happens_a_bot_plays_only_what_has_passed():
    chance, bot, passes = random.Random(15), BLANK, set()
    for _ in range(3000):
        version, step = chance.choice("abcde"), chance.random()
        if step < 0.4:
            bot = given(bot, version, chance.choice([("classic",), ("russian",), ("classic", "russian")]))
        elif step < 0.8:
            passed = chance.random() < 0.5
            tested = [each for each in bot.on_trial if passed and each.version == version]
            passes |= {(version, rules) for each in tested for rules in each.rules}
            bot = tried(bot, version, passed=passed)
        else:
            with suppress(Refusal):
                bot = used(bot, version) if step < 0.95 else stopped(bot)
        assert len({each.version for each in bot.versions}) == len(bot.versions) <= 3
        assert not bot.version or {(bot.version, rules) for rules in bot.playing.rules} <= passes
        assert decoded(encoded(bot).encode()) == bot
    assert bot.version
