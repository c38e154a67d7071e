"""ClassService."""

from salvo.server.api.gate import allow
from salvo.server.api.paging import LONG_PAGE, page_size, position_of
from salvo.server.api.quotas import HEAVY_COST
from salvo.server.caller import Caller, Scope
from salvo.server.classes.deadline import DeadlineSetting
from salvo.server.classes.grades import Grade, Grades
from salvo.server.classes.matching import ListedPerson
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.ladder import seasons
from salvo.server.replica import Replica
from salvo.server.store.competitions.ladders import LadderId, Ladders, SeasonId
from salvo.v1 import classes_pb2 as pb

_LARGEST_LIST = 1_000_000


def _encode_grade(grade: Grade) -> pb.Grade:
    who = {key: getattr(grade.person, key) for key in ("account", "name", "email", "id")}
    outcome = {key: value for key, value in grade.outcome._asdict().items() if key != "merit"}
    return pb.Grade(**who, **outcome, place=grade.place)


class ClassService:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._deadline = DeadlineSetting(
            replica.hand_in_deadline, replica.directory, replica.acts, replica.clock
        )
        self._grades = Grades(
            replica.roster, replica.bots, replica.rulings, replica.tournaments, replica.arranging
        )

    @allow(Scope.ADMIN, HEAVY_COST, largest=_LARGEST_LIST)
    async def ImportRoster(self, caller: Caller, request: pb.ImportRosterRequest) -> pb.ImportRosterResponse:
        rows = [
            ListedPerson(row.name.strip(), row.email.strip(), row.id.strip(), row.line or position)
            for position, row in enumerate(request.rows, 1)
        ]
        imported = await self._replica.roster.import_rows(caller, rows, request.request_id)
        return pb.ImportRosterResponse(
            rows=[
                pb.ImportedRow(account=it.account, name=it.name, email=it.email, id=it.id, token=token)
                for it, token in imported
            ]
        )

    @allow(Scope.ADMIN)
    async def ListRoster(self, caller: Caller, request: pb.ListRosterRequest) -> pb.ListRosterResponse:
        people = await self._replica.roster.people()
        return pb.ListRosterResponse(people=[pb.Person(**person._asdict()) for person in people])

    @allow(Scope.ADMIN)
    async def SetDeadline(self, caller: Caller, request: pb.SetDeadlineRequest) -> pb.SetDeadlineResponse:
        asked_ms = request.closes_ms if request.HasField("closes_ms") else None
        closes_ms = await self._deadline.set(caller.account, request.account, asked_ms, request.reason)
        return pb.SetDeadlineResponse(closes_ms=closes_ms)

    @allow(Scope.ADMIN, HEAVY_COST)
    async def ListGrades(self, caller: Caller, request: pb.ListGradesRequest) -> pb.ListGradesResponse:
        if not request.tournament:
            rules = await self._replica.rulebook.named(request.rules)
            grades = await self._ladder_grades(rules.name, request.season)
        elif request.rules or request.season:
            raise Refusal(Code.BAD_REQUEST, "Give either a tournament, or a ladder's rules and season.")
        else:
            grades = await self._grades.in_tournament(request.tournament)
        start = position_of(request.page_token) or 0
        end = start + page_size(request.page_size, LONG_PAGE)
        page, token = grades[start:end], str(end) if end < len(grades) else ""
        return pb.ListGradesResponse(grades=map(_encode_grade, page), next_page_token=token)

    async def _ladder_grades(self, rules: str, number: int) -> list[Grade]:
        replica = self._replica
        await replica.games.record_finished()
        ladder = await Ladders(replica.store).get(LadderId(rules, people=False))
        season = seasons.numbered(ladder, number, replica.clock.now())
        ranking = await replica.standings.ranking(SeasonId(ladder.id, season.number if season else 0))
        return await self._grades.on_ladder(rules, ranking)
