"""What hosts say of trials and matches. A bot wrote most of it, so every part is cut to a limit."""

from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.ids import checked_id
from salvo.server.settings import Settings
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.submissions.bot_logs import BotLogs, packed
from salvo.server.store.submissions.bots import Bots, no_such_bot
from salvo.server.store.submissions.records import StoredBot
from salvo.server.submissions.handing_in import checked_random_id
from salvo.server.submissions.versions import tried
from salvo.v1.hosting_pb2 import BotFault, BotLog

LARGEST_REPORT = 768 * 1024
_MOST_FAULTS = 8
_FAULT_BYTES = 8192
_LONGEST_WORD = 32
_NEWEST_LOGS = 5


class Reports:
    def __init__(
        self, settings: Settings, bots: Bots, logs: BotLogs, directory: Directory, clock: ServiceClock
    ) -> None:
        self._settings = settings
        self._bots = bots
        self._logs = logs
        self._directory = directory
        self._clock = clock

    async def note_trial(self, name: str, log: BotLog) -> None:
        """The first report of a trial settles it."""
        trial = log.version[:_LONGEST_WORD], packed(self._kept(log, ""))
        await self._bots.change(name, lambda bot: tried(bot, log.version, passed=not log.faults), trial)
        await self._directory.current_player(name)  # Renews what this replica remembers of it.

    async def note_match(self, host_id: str, name: str, log: BotLog) -> None:
        checked_random_id(host_id, "host_id")
        kept = self._kept(log, checked_id(log.match_id))
        if await self._bots.get(name) is None:
            raise no_such_bot(name)
        await self._logs.add(name, host_id, kept, self._settings.bot_logs)

    async def logs(self, bot: StoredBot, match_id: str) -> list[BotLog]:
        """One match's logs, oldest first; or else the last trial's, and then the newest matches'."""
        if match_id:
            return (await self._logs.newest(bot.name, _NEWEST_LOGS, checked_id(match_id)))[::-1]
        last = next((each for each in bot.versions if each.state != "on_trial"), None)
        trial = await self._logs.of_trial(bot.name, last.version) if last else None
        return [*([trial] if trial else []), *await self._logs.newest(bot.name, _NEWEST_LOGS)]

    async def faults(self, bot: StoredBot) -> dict[str, list[BotFault]]:
        """Why each failed version failed."""
        failed = [each.version for each in bot.versions if each.state == "failed"]
        trials = {version: await self._logs.of_trial(bot.name, version) for version in failed}
        return {version: list(log.faults) for version, log in trials.items() if log}

    def _kept(self, log: BotLog, match_id: str) -> BotLog:
        text = _cut(log.text, self._settings.bot_log_kib * 1024)
        return BotLog(
            match_id=match_id,
            version=log.version[:_LONGEST_WORD],
            time_ms=self._clock.now(),
            text=text,
            cut=log.cut or text != log.text,
            faults=[
                BotFault(kind=fault.kind[:_LONGEST_WORD], message=_ends(fault.message))
                for fault in log.faults[:_MOST_FAULTS]
            ],
        )


def _cut(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")


def _ends(message: str) -> str:
    """A long traceback loses its middle, since its cause and the position come last."""
    data, half = message.encode(), _FAULT_BYTES // 2
    if len(data) <= _FAULT_BYTES:
        return message
    return b"\n...\n".join([data[:half], data[-half:]]).decode(errors="ignore")
