"""Setting the deadline for hand-ins, and extending one account's."""

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.matches.clock import ServiceClock
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.acts import Act, Acts, checked_reason
from salvo.server.store.submissions.deadline import HandInDeadline, in_words

_YEAR_3000_MS = 32_503_680_000_000


class DeadlineSetting:
    def __init__(self, stored: HandInDeadline, directory: Directory, acts: Acts, clock: ServiceClock) -> None:
        self._stored = stored
        self._directory = directory
        self._acts = acts
        self._clock = clock

    async def set(self, by: str, account: str, asked_ms: int | None, reason: str) -> int:
        """When hand-ins then close. A time that has passed means now: what has been handed in stays in."""
        reason, now = checked_reason(reason), await self._stored.now()
        account = account and await self._account(account)
        closes_ms = 0
        if asked_ms is not None:
            self._clock.require_upgrade("A deadline")
            if asked_ms >= _YEAR_3000_MS:
                raise Refusal(Code.BAD_REQUEST, "A deadline must be before the year 3000.")
            if account:
                await self._check_extension(asked_ms)
            closes_ms = max(asked_ms, now)
        act, when = "extension" if account else "deadline", in_words(closes_ms) if closes_ms else "Lifted"
        await self._acts.add(Act(now, by, act, account or "hand-ins", f"{when}: {reason}"))
        await self._stored.set(account, closes_ms)
        return await self._stored.closes_ms(account)

    async def _check_extension(self, asked_ms: int) -> None:
        for_all = await self._stored.closes_ms()
        if not for_all:
            raise Refusal(Code.WRONG_PHASE, "There is no deadline to extend. Set one for everyone first.")
        if asked_ms <= for_all:
            raise Refusal(Code.BAD_REQUEST, f"An extension must end after the deadline, {in_words(for_all)}.")

    async def _account(self, name: str) -> str:
        player = await self._directory.current_player(name[:64])
        if player is None or player.name != player.account:
            owner = f" That is a player of the account {player.account}." if player else ""
            raise Refusal(Code.NOT_FOUND, f"There is no account {name[:40]!r}.{owner}")
        return player.account
