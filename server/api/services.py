"""The API of one replica: every RPC in proto/ as a route through the gate. Each transport serves these."""

from salvo.server.api.calls.accounts import AccountService
from salvo.server.api.calls.admin import AdminService
from salvo.server.api.calls.bots import BotService
from salvo.server.api.calls.classes import ClassService
from salvo.server.api.calls.hosts import HostService
from salvo.server.api.calls.ladder import LadderService
from salvo.server.api.calls.matches import MatchService
from salvo.server.api.calls.tournaments import TournamentService
from salvo.server.api.gate import Gate
from salvo.server.api.quotas import Quotas
from salvo.server.api.streams import Streams
from salvo.server.replica import Replica
from salvo.v1 import (
    accounts_pb2,
    admin_pb2,
    classes_pb2,
    hosting_pb2,
    ladder_pb2,
    matches_pb2,
    tournaments_pb2,
)

LARGEST_MESSAGE = 1 << 20


class Services:
    def __init__(self, replica: Replica) -> None:
        self.streams = Streams(replica)
        quotas = Quotas(replica.settings, replica.commits.cache)
        gate = self.gate = Gate(replica.tokens, quotas, replica.secret)
        served = (
            (accounts_pb2, AccountService(replica)),
            (admin_pb2, AdminService(replica)),
            (classes_pb2, ClassService(replica)),
            (hosting_pb2, BotService(replica)),
            (hosting_pb2, HostService(replica)),
            (ladder_pb2, LadderService(replica)),
            (matches_pb2, MatchService(replica, self.streams, quotas)),
            (tournaments_pb2, TournamentService(replica)),
        )
        services = {file.DESCRIPTOR.services_by_name[type(calls).__name__]: calls for file, calls in served}
        self.routes = {service.full_name: gate.routes(service, calls) for service, calls in services.items()}
