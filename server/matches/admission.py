"""Whether a caller may take one more seat. Only new matches are refused; running ones never are."""

import time
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from salvo.server.caller import HOUSE, Caller
from salvo.server.engine.events import Withdrawn
from salvo.server.engine.match import Match
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.commits import Commits
from salvo.server.settings import Settings
from salvo.server.store.accounts.directory import Directory, StoredPlayer
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.matches.withdrawals import MOST_WITHDRAWALS, Withdrawals

_OVERLOADED_LAG_SECONDS = 0.5
_ENDINGS_AVERAGED = 16
_RETRY_SECONDS = 0.1, 10.0


class Admission:
    def __init__(
        self,
        settings: Settings,
        commits: Commits,
        inboxes: Inboxes,
        directory: Directory,
        withdrawals: Withdrawals,
    ) -> None:
        self._directory = directory
        self._withdrawals = withdrawals
        self._settings = settings
        self._commits = commits
        self._inboxes = inboxes
        self._arriving: Counter[str] = Counter()
        self._endings = deque([time.monotonic()], maxlen=_ENDINGS_AVERAGED)

    @asynccontextmanager
    async def seat(self, caller: Caller, match_id: str, *, challenging: bool) -> AsyncIterator[None]:
        """Hold a place within the account's limits until the match has been filed."""
        if challenging:
            self._check_load(caller)
        account, settings = caller.player.account, self._settings
        ahead = self._arriving[account]
        self._arriving[account] += 1
        try:
            seats, challenges = await self._inboxes.seats_taken(caller.player, besides=match_id)
            if not caller.unlimited:
                if seats + ahead >= settings.account_matches:
                    message = (
                        f"An account has at most {settings.account_matches} live matches. Finish one first."
                    )
                    raise Refusal(Code.LIMIT_REACHED, message)
                if challenging and challenges + ahead >= settings.account_challenges:
                    message = (
                        f"An account has at most {settings.account_challenges} open challenges. Cancel one."
                    )
                    raise Refusal(Code.LIMIT_REACHED, message)
            yield
        finally:
            self._arriving[account] -= 1
            if not self._arriving[account]:
                del self._arriving[account]

    async def barred_until(self, caller: Caller, opponent: StoredPlayer | None) -> int:
        """Until when the caller's account may not challenge a player, having done so too often in vain."""
        if opponent is None or caller.unlimited or not _is_bounded(caller.player, opponent):
            return 0
        return await self._withdrawals.too_many_until(caller.player.account, opponent.name)

    async def note_over(self, match: Match, time: int) -> None:
        terms = match.terms
        if isinstance(match.outcome, Withdrawn) and all(terms.players) and not terms.rematch_of:
            challenger = await self._directory.player(terms.players[terms.challenger])
            opponent = await self._directory.player(terms.players[1 - terms.challenger])
            if challenger and opponent and _is_bounded(challenger, opponent):
                await self._withdrawals.note(challenger.account, opponent.name, terms.id, time)

    def _check_load(self, caller: Caller) -> None:
        lag = self._commits.lag()
        if lag > _OVERLOADED_LAG_SECONDS and not caller.unlimited:  # A load test is there to find this point.
            raise Refusal(
                Code.OVERLOADED, "This replica is behind with its running matches. Try again soon.", lag
            )
        if self._commits.in_use >= self._settings.replica_matches:
            message = f"This replica has its {self._settings.replica_matches} live matches. Try again later."
            raise Refusal(Code.OVERLOADED, message, self._until_a_match_ends())

    def note_ending(self) -> None:
        self._endings.append(time.monotonic())

    def _until_a_match_ends(self) -> float:
        """No one knows when a running match will end, so this goes by how often they lately have."""
        least, most = _RETRY_SECONDS
        return min(max(least, (time.monotonic() - self._endings[0]) / len(self._endings)), most)


def _is_bounded(challenger: StoredPlayer, opponent: StoredPlayer) -> bool:
    return opponent.account not in (challenger.account, HOUSE)


def challenged_in_vain(opponent: str, wait_ms: int) -> Refusal:
    message = (
        f"{MOST_WITHDRAWALS} of your account's challenges to {opponent} were cancelled, declined or expired "
        "in the last minute. Wait before you send another."
    )
    return Refusal(Code.LIMIT_REACHED, message, wait_ms / 1000)
