"""One version of a bot on this host. Its bundle is fetched and unpacked when it is first needed."""

import asyncio
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from salvo._bundles import unpack
from salvo._bundles.limits import WIDEST
from salvo.host.calls import HostCalls
from salvo.host.confined_bot import BotSettings, ConfinedBot, Move
from salvo.host.warm import WarmPlaces
from salvo.sdk._game.view import View
from salvo.v1 import hosting_pb2 as pb


class HostContext(NamedTuple):
    """What all of a host's bots share."""

    calls: HostCalls
    folder: Path
    settings: BotSettings
    places: WarmPlaces
    fetching: asyncio.Semaphore


class InstalledVersion:
    """`matches` are those that it is playing."""

    def __init__(self, context: HostContext, name: str, version: pb.BotVersion) -> None:
        self.version = version
        self.matches: set[str] = set()
        self._context = context
        self._name = name
        self._folder: Path | None = None
        self._bot: ConfinedBot | None = None
        self._one_at_a_time = asyncio.Lock()

    @property
    def playing(self) -> bool:
        return bool(self.matches)

    async def unpacked(self) -> Path:
        if self._folder is None:
            async with self._context.fetching:
                bundle = await self._context.calls.bundle(self._name, self.version)
                folder = Path(tempfile.mkdtemp(dir=self._context.folder))
                try:
                    await asyncio.to_thread(unpack, bundle, folder, WIDEST)
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
            self._folder = folder
        return self._folder

    async def move(self, hook: str, view: View) -> Move:
        async with self._one_at_a_time:
            if self._bot is None:
                folder = await self.unpacked()
                self._bot = ConfinedBot(folder, self.version.run, self.version.params, self._context.settings)
            async with self._context.places.held(self):
                return await self._bot.move(hook, view)

    async def abandon(self, view: View) -> None:
        """Have the bot forget a game without hearing its result."""
        if self._bot:
            await self._bot.abandon(view)

    def finish(self, match_id: str) -> pb.BotLog:
        """Forget a match, and give its log."""
        self.matches.discard(match_id)
        self._context.places.look_again()
        log = self._bot.take_log(match_id) if self._bot else pb.BotLog()
        log.match_id, log.version = match_id, self.version.version
        return log

    async def end_process(self) -> None:
        if self._bot:
            await self._bot.close()

    async def remove(self) -> None:
        await self._context.places.vacate(self)
        if self._folder:
            await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)
