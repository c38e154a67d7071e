"""One replica's parts, wired together."""

import asyncio
from collections.abc import Callable, Sequence

from salvo.server import metrics
from salvo.server.accounts.issuing import Issuing
from salvo.server.accounts.registration import Registration
from salvo.server.accounts.tokens import Tokens
from salvo.server.classes.roster import Roster
from salvo.server.erasure.replacing import Replacing
from salvo.server.erasure.requests import Erasure
from salvo.server.hosts.leases import Leases
from salvo.server.ladder.games import Games
from salvo.server.ladder.hosted import HostedEntrants
from salvo.server.ladder.matchmaking import Matchmaking
from salvo.server.ladder.queue import LadderQueue
from salvo.server.ladder.repair import Repair
from salvo.server.ladder.revising import Revising
from salvo.server.ladder.standings import Standings
from salvo.server.matches.admission import Admission
from salvo.server.matches.archiving import Archiving
from salvo.server.matches.arranging import Arranging
from salvo.server.matches.aside import Aside
from salvo.server.matches.attendance import Attendance
from salvo.server.matches.clock import ServiceClock
from salvo.server.matches.commits import Commits
from salvo.server.matches.deadlines import Deadlines
from salvo.server.matches.filing import Filing
from salvo.server.matches.heat import Heat
from salvo.server.matches.ids import Ids
from salvo.server.matches.lobby import Lobby
from salvo.server.matches.mending import Mending
from salvo.server.matches.reading import Reading
from salvo.server.matches.rulebook import Rulebook
from salvo.server.matches.whereabouts import Whereabouts
from salvo.server.settings import Settings
from salvo.server.store.accounts.directory import Directory
from salvo.server.store.accounts.grants import Grants
from salvo.server.store.accounts.invitations import Invitations
from salvo.server.store.acts import Acts
from salvo.server.store.classes.people import People
from salvo.server.store.competitions.results import Results
from salvo.server.store.competitions.rulings import Rulings
from salvo.server.store.format import Secret, open_format, watch_format
from salvo.server.store.hosts.roll import Roll
from salvo.server.store.matches.archive import Archive
from salvo.server.store.matches.inboxes import Inboxes
from salvo.server.store.matches.logs import Logs
from salvo.server.store.matches.withdrawals import Withdrawals
from salvo.server.store.redis.connection import Store
from salvo.server.store.submissions.bot_logs import BotLogs
from salvo.server.store.submissions.bots import Bots
from salvo.server.store.submissions.chunks import Chunks
from salvo.server.store.submissions.deadline import HandInDeadline
from salvo.server.submissions.handing_in import HandingIn
from salvo.server.submissions.reports import Reports
from salvo.server.tournaments.director import Director
from salvo.server.worker import Worker


class Replica:
    def __init__(self, settings: Settings, store: Store, house_bots: Sequence[str]) -> None:
        self._house_bots = house_bots
        secret = self.secret = Secret()
        keep_ms = int(settings.keep_matches * 1000)
        logs, inboxes = Logs(store), Inboxes(store, keep_ms)
        self.settings = settings
        self.address = settings.listen  # The listener fills in a port of 0.
        self.web_address, self.web_url = "", settings.web_url or ""  # The HTTP port fills these in.
        self.store = store
        self.directory = Directory(store)
        self.bots = Bots(store)
        self.leases = Leases(Roll(store), self.bots, inboxes)
        self.clock = ServiceClock(store)
        rulebook = self.rulebook = Rulebook(store, self.clock)
        aside = self._aside = Aside(store, self.clock)
        self.commits = Commits(store, logs, self.clock, Whereabouts(store, self.clock), aside)
        self.mending = Mending(store, aside, self.commits, self.clock)
        archive = Archive(store)
        self._archiving = Archiving(archive, logs, inboxes, self.directory, self.clock, settings.keep_rated)
        self.page_worker = Worker("drawing pages", most_jobs=200)
        self.heat = Heat(archive, logs, inboxes, self.directory, self.page_worker)
        self.filing = Filing(self.commits, inboxes, self.directory, aside, self._archiving, keep_ms)
        self.ids = Ids(secret)
        admission = Admission(settings, self.commits, inboxes, self.directory, Withdrawals(store))
        self.filing.on_over.append(admission.note_over)
        self.filing.on_ending = admission.note_ending
        self.lobby = Lobby(admission, self.commits, self.filing, self.directory, self.ids, rulebook)
        self.arranging = Arranging(self.commits, self.filing, self.mending)
        self.acts, self.rulings = Acts(store), Rulings(store)
        self.reading = Reading(self.commits, self._archiving, self.clock, self.directory, inboxes, aside)
        self.attendance = Attendance(store, inboxes, self.clock)
        self.tournaments = Director(
            store, self.clock, self.arranging, self.attendance, self.directory, self.ids, rulebook
        )
        self.filing.on_over.append(self.tournaments.note_result)
        self.standings = Standings(store)
        games = self.games = Games(
            store, self.standings, self.arranging, self.directory, self.clock, rulebook
        )
        self.filing.on_over.append(games.note_over)
        self.hosted_entrants = HostedEntrants(store, self.bots, self.leases)
        matchmaking = Matchmaking(
            store,
            games,
            self.standings,
            self.directory,
            self.attendance,
            self.clock,
            self.ids,
            self.commits.lag,
            self.hosted_entrants,
        )
        self.filing.on_over.append(matchmaking.note_over)
        self.queue = LadderQueue(store, matchmaking, games, self.directory, self.clock)
        self.revising = Revising(store, self.standings, self.arranging, self.directory, self.clock)
        self.repair = Repair(store, games, self.standings, self.arranging, self.clock)
        self.grants, self.invitations = Grants(store), Invitations(store)
        self.tokens = Tokens(self.directory, self.grants, settings.local_mode)
        self.issuing = Issuing(self.tokens, self.grants, self.invitations, secret)
        self.registration = Registration(settings, self.directory, self.grants, self.tokens, secret)
        self.roster = Roster(People(store), self.bots, self.rulings, self.clock, secret)
        self.chunks = Chunks(store)
        self.hand_in_deadline = HandInDeadline(store)
        self.handing_in = HandingIn(
            settings,
            self.bots,
            self.chunks,
            self.directory,
            Results(store),
            self.clock,
            self.hand_in_deadline,
            rulebook,
            self.hosted_entrants.check_room,
        )
        self.reports = Reports(settings, self.bots, BotLogs(store), self.directory, self.clock)
        self._deadlines = Deadlines(
            self.commits,
            logs,
            self.clock,
            self.filing,
            aside,
            self.directory,
            rulebook,
            settings.host_patience,
        )
        replacing = Replacing(store, self.clock, games, self.arranging, inboxes)
        self.erasure = Erasure(store, self.clock, self.directory, replacing)
        remembering = self.tokens, self.directory, self.commits, self.standings, self.heat
        self.on_revocation: list[Callable[[], None]] = [each.forget for each in remembering]
        """Run once any replica has revoked a token or replaced a name."""
        store.on_break.append(self.tokens.forget)
        metrics.CACHED_MATCHES.set_function(lambda: len(self.commits.cache))

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self.clock.run(self._rounds, self.commits.lag))
                tasks.create_task(self.commits.run())
                tasks.create_task(self._archiving.run())
                tasks.create_task(watch_format(self.store))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            self.page_worker.close()
            self.handing_in.close()
            self.rulebook.close()

    async def open_store(self) -> None:
        await open_format(self.store, self.secret)
        await self.registration.sign_up_reserved(self._house_bots)

    async def _rounds(self) -> None:
        if not self.clock.beating.is_set():  # A store that comes back may be another, or empty.
            await self.open_store()
        await asyncio.gather(
            self.mending.check_keys(),
            self._aside.look(),
            self.commits.whereabouts.write(),
            self._deadlines.sweep(),
        )
