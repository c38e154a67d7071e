"""Which hosted bot stands for each student, with no I/O."""

from collections.abc import Iterable

from salvo.server.store.submissions.records import StoredBot


def chosen_bots(bots: Iterable[StoredBot], rules: str) -> dict[str, StoredBot]:
    """By account: of its bots that can play these rules, the one with the last accepted hand-in.

    A bot that its owner has stopped is chosen only if there is no other.
    """
    able = [bot for bot in bots if bot.playing and rules in bot.rules]
    able.sort(key=lambda bot: (not bot.stopped, _last_accepted_ms(bot)))
    return {bot.account: bot for bot in able}


def _last_accepted_ms(bot: StoredBot) -> int:
    passed = (each for each in bot.versions if each.state == "accepted" or each.version == bot.version)
    return max(each.submitted_ms for each in passed)
