"""From chunks to a version on trial. A hand-in that is refused changes nothing, and is not counted."""

import math
import re
from collections.abc import Awaitable, Callable, Sequence

from salvo._bundles.limits import MIB, BundleLimits
from salvo.server.accounts.names import checked_player_name
from salvo.server.caller import Caller, Scope
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.engine.rules import DEFAULT_RULES
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.rulebook import Rulebook
from salvo.server.settings import Settings
from salvo.server.store.accounts.directory import Directory, StoredPlayer
from salvo.server.store.competitions.results import Results
from salvo.server.store.submissions.bots import AccountLimits, Bots
from salvo.server.store.submissions.chunks import CHUNK_BYTES, Chunks
from salvo.server.store.submissions.deadline import HandInDeadline
from salvo.server.store.submissions.records import StoredBot, StoredVersion
from salvo.server.submissions.cleaning import Cleaning
from salvo.server.submissions.versions import handed_in, version_named
from salvo.v1.hosting_pb2 import SubmitRequest

_MOST_UPLOADS = 8
_MOST_PARAMS = 32
_MOST_PARAM_CHARACTERS = 2000  # Of all together.
_MOST_DECLARED = 500
_UNLIMITED = 1_000_000
_PARAM = re.compile(r"[\w.-]+=[^\0]*")
_LIKE_A_BUNDLES = re.compile(r"[0-9a-f]{12}")
_RANDOM_ID = re.compile(r"[A-Za-z0-9]{8,64}")


class HandingIn:
    def __init__(
        self,
        settings: Settings,
        bots: Bots,
        chunks: Chunks,
        directory: Directory,
        results: Results,
        clock: ServiceClock,
        deadline: HandInDeadline,
        rulebook: Rulebook,
        check_ladders: Callable[[str, StoredVersion, int], Awaitable[None]],
    ) -> None:
        """`check_ladders` refuses a named bot's version that its ladders have no room for at that time."""
        self._settings = settings
        self._bots = bots
        self._chunks = chunks
        self._directory = directory
        self._results = results
        self._clock = clock
        self._rulebook = rulebook
        self._deadline = deadline
        self._check_ladders = check_ladders
        self._cleaning = Cleaning(BundleLimits(settings.bundle_mib * MIB, settings.unpacked_mib * MIB))

    def close(self) -> None:
        self._cleaning.close()

    async def put_chunk(self, caller: Caller, upload_id: str, index: int, data: bytes) -> None:
        self._check_upload(upload_id, index + 1)
        if len(data) > CHUNK_BYTES:
            raise Refusal(Code.BAD_REQUEST, f"A chunk is at most {CHUNK_BYTES} bytes, not {len(data)}.")
        most = _UNLIMITED if caller.unlimited else _MOST_UPLOADS
        await self._chunks.put(caller.account, upload_id, index, data, most)

    async def submit(self, caller: Caller, request: SubmitRequest) -> tuple[StoredBot, str]:
        """The bot, and the version that the upload made."""
        self._check_upload(request.upload_id, request.chunk_count)
        try:
            made = await self._submit(caller, request)
        except Refusal as refusal:
            # A call that was sent twice finds its upload gone, if the other has used it.
            earlier = await self._made_by(caller, request)
            if earlier is None:
                if refusal.code not in (Code.OVERLOADED, Code.UNAVAILABLE):  # These are tried again.
                    await self._chunks.drop_upload(caller.account, request.upload_id)
                raise
            made = earlier
        await self._chunks.drop_upload(caller.account, request.upload_id)
        return made

    def _check_upload(self, upload_id: str, chunk_count: int) -> None:
        if not self._settings.takes_bots:
            message = (
                "This server does not host bots. Its operator can start it with --host-bots or --hosting."
            )
            raise Refusal(Code.WRONG_PHASE, message)
        self._clock.require_upgrade("Handing in a bot")
        checked_random_id(upload_id, "upload_id")
        if chunk_count * CHUNK_BYTES > self._cleaning.limits.bundle_bytes:
            most = f"{self._settings.bundle_mib} MiB, in chunks of {CHUNK_BYTES // 1024} KiB"
            raise Refusal(
                Code.BAD_REQUEST, f"A bundle is at most {most}. Leave out what the bot does not need."
            )

    async def _made_by(self, caller: Caller, request: SubmitRequest) -> tuple[StoredBot, str] | None:
        bot = await self._bots.get(request.name)
        if bot is None or not may_manage(caller, bot):
            return None
        return next(
            ((bot, each.version) for each in bot.versions if each.upload_id == request.upload_id), None
        )

    async def _submit(self, caller: Caller, request: SubmitRequest) -> tuple[StoredBot, str]:
        params = _checked_params(request.params)
        rules = tuple(dict.fromkeys([(await self._rulebook.named(name)).name for name in request.rules]))
        blank = await self._blank(caller, checked_player_name(request.name))
        if blank.account == caller.account:  # This spares the cleaning of what is plainly late.
            await self._deadline.check_open(caller.account)
        async with self._cleaning.turn(caller.account, unlimited=caller.unlimited):
            upload = await self._chunks.uploaded(caller.account, request.upload_id, request.chunk_count)
            bundle, run, version = await self._cleaning.clean(upload, request.file_name, request.run, params)
            stage_id = await self._chunks.stage(bundle)
        size = len(bundle), math.ceil(len(bundle) / CHUNK_BYTES)

        def with_version(bot: StoredBot) -> StoredBot:
            if any((each.upload_id, each.version) == (request.upload_id, version) for each in bot.versions):
                return bot
            played = rules or bot.rules or (bot.versions[0].rules if bot.versions else (DEFAULT_RULES.name,))
            new = StoredVersion(version, "on_trial", run, params, played, *size, request.upload_id)
            ladder = request.ladder if request.HasField("ladder") else bot.ladder
            return handed_in(bot._replace(ladder=ladder), new, self._settings.bot_versions)

        try:
            bot = with_version(await self._bots.get(blank.name) or blank)
            if bot.ladder:
                await self._check_ladders(bot.name, version_named(bot, version), self._clock.now())
            bot = await self._bots.hand_in(
                blank, with_version, stage_id, self._limits(caller), caller.account
            )
        finally:
            await self._chunks.drop_staged(stage_id)
        await self._directory.current_player(bot.name)  # Renews what this replica remembers of it.
        return bot, version

    async def _blank(self, caller: Caller, name: str) -> StoredBot:
        """The bot with no versions, spelt and owned as its player is if there is one."""
        player = await self._directory.current_player(name)
        if player is None:
            return StoredBot(name, caller.account)
        bot = StoredBot(player.name, player.account)
        if player.account != caller.account and not (player.hosted and may_manage(caller, bot)):
            raise Refusal(Code.NAME_TAKEN, f"Someone else has the name {name}. Choose another.")
        if player.person or player.name == player.account:
            whose = "a person's" if player.person else "your account's own"
            raise Refusal(Code.NAME_TAKEN, f"{player.name} is {whose} name. Give the bot another.")
        return bot if player.hosted else bot._replace(declared=await self._declared(player))

    async def _declared(self, player: StoredPlayer) -> tuple[str, ...]:
        """The versions that a player has gone by, and that a bundle could have too."""
        versions = {player.version}
        async for results in self._results.all_of(player.name):
            versions |= {each.versions[each.players.index(player.name)] for each in results}
        declared = tuple(sorted(filter(_LIKE_A_BUNDLES.fullmatch, versions)))
        if len(declared) > _MOST_DECLARED:
            message = (
                f"{player.name} has had over {_MOST_DECLARED} versions. Give the hosted bot another name."
            )
            raise Refusal(Code.LIMIT_REACHED, message)
        return declared

    def _limits(self, caller: Caller) -> AccountLimits:
        if caller.unlimited:
            return AccountLimits(_UNLIMITED, _UNLIMITED, _UNLIMITED)
        settings = self._settings
        return AccountLimits(settings.account_players, settings.account_bots, settings.account_hand_ins)


def may_manage(caller: Caller, bot: StoredBot) -> bool:
    return Scope.ADMIN in caller.scopes or caller.account == bot.account


def checked_random_id(text: str, field: str) -> str:
    if not _RANDOM_ID.fullmatch(text):
        raise Refusal(Code.BAD_REQUEST, f"{field} must be 8 to 64 random letters and digits.")
    return text


def _checked_params(params: Sequence[str]) -> tuple[str, ...]:
    if len(params) > _MOST_PARAMS or sum(map(len, params)) > _MOST_PARAM_CHARACTERS:
        most = f"{_MOST_PARAMS} parameters, of {_MOST_PARAM_CHARACTERS} characters in all"
        raise Refusal(Code.BAD_REQUEST, f"A hosted bot has at most {most}. Put the rest in a file.")
    by_name: dict[str, str] = {}
    for param in params:
        if not _PARAM.fullmatch(param):
            raise Refusal(Code.BAD_REQUEST, f"Cannot read the parameter {param[:60]!r}. Write NAME=VALUE.")
        if by_name.setdefault(name := param.partition("=")[0], param) != param:
            raise Refusal(Code.BAD_REQUEST, f"The parameter {name[:60]!r} has two values.")
    return tuple(sorted(by_name.values()))
