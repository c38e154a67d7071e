"""How a bot's record changes, with no I/O.

A version plays only on rule sets on which it has passed a trial, and the one that plays is never dropped.
The owner's latest word wins: a trial that ends late does not undo a later hand-in, choice or stop.
"""

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store.submissions.records import StoredBot, StoredVersion


def handed_in(bot: StoredBot, new: StoredVersion, most_versions: int) -> StoredBot:
    """A version that has already passed on these rule sets plays at once. Any other goes on trial."""
    if new.version in bot.declared:
        message = f"{bot.name} called itself version {new.version} before it was hosted."
        raise Refusal(Code.FORBIDDEN, f"{message} Change a file, so that this code starts with no games.")
    known = bot.playing if new.version == bot.version else bot.find(new.version)
    others = [each for each in bot.versions if each.version != new.version]
    while len(others) >= most_versions:
        spare = [each for each in others if each.version != bot.version]
        # A run of failures must not push out the versions that the owner could go back to.
        others.remove(([each for each in spare if each.state == "failed"] or spare)[-1])
    if known and known.state == "accepted" and {*new.rules} <= {*known.rules}:
        return used(bot._replace(versions=(new._replace(state="accepted"), *others)), new.version)
    return bot._replace(versions=(new._replace(state="on_trial", wanted=True), *others))


def tried(bot: StoredBot, version: str, *, passed: bool) -> StoredBot:
    found = bot.find(version)
    if found is None or found.state != "on_trial":
        return bot
    place = bot.versions.index(found)
    newer, older = bot.versions[:place], bot.versions[place + 1 :]
    if passed and found.wanted:
        bot, older = bot._replace(version=version, rules=found.rules, stopped=False), _unwanted(older)
    judged = found._replace(state="accepted" if passed else "failed", wanted=False)
    return bot._replace(versions=(*newer, judged, *older))


def used(bot: StoredBot, version: str) -> StoredBot:
    found = version_named(bot, version)
    if found.state != "accepted" and version != bot.version:
        why = "failed its trial" if found.state == "failed" else "is still on trial"
        raise Refusal(Code.WRONG_PHASE, f"Version {version} of {bot.name} {why}, so it cannot play.")
    rules = found.rules if found.state == "accepted" else bot.rules
    return bot._replace(version=version, rules=rules, stopped=False, versions=_unwanted(bot.versions))


def stopped(bot: StoredBot) -> StoredBot:
    return bot._replace(stopped=True, versions=_unwanted(bot.versions))


def version_named(bot: StoredBot, version: str) -> StoredVersion:
    found = bot.find(version)
    if found is None:
        kept = ", ".join(each.version for each in bot.versions)
        raise Refusal(Code.NOT_FOUND, f"{bot.name} has no version {version[:40]!r}. It has {kept}.")
    return found


def _unwanted(versions: tuple[StoredVersion, ...]) -> tuple[StoredVersion, ...]:
    return tuple(each._replace(wanted=False) for each in versions)
