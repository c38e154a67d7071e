"""ClassService."""

from salvo.server.api.gate import allow
from salvo.server.api.quotas import HEAVY_COST
from salvo.server.caller import Caller, Scope
from salvo.server.classes.matching import ListedPerson
from salvo.server.replica import Replica
from salvo.v1 import classes_pb2 as pb

_LARGEST_LIST = 1_000_000


class ClassService:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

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
