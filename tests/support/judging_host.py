"""A host that runs nothing, and so needs no sandbox: it ends each trial as the test says."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import grpc

from salvo.v1 import accounts_pb2, accounts_pb2_grpc, hosting_pb2_grpc
from salvo.v1 import hosting_pb2 as pb


@contextmanager
def judging_host(address):
    """Trials get its `faults` and `text`. `report(name, log)` stores a match's log."""
    host_id, done = secrets.token_hex(8), threading.Event()
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        account = accounts_pb2.CreateAccountRequest(name=f"h{host_id}", scopes=["SCOPE_HOST"])
        token = accounts_pb2_grpc.AccountServiceStub(channel).CreateAccount(account).token
        stub = hosting_pb2_grpc.HostServiceStub(channel)

        def call(rpc, **fields):
            request = getattr(pb, f"{rpc}Request")(host_id=host_id, **fields)
            return getattr(stub, rpc)(request, metadata=[("authorization", f"Bearer {token}")], timeout=30)

        def judge():
            while not done.wait(0.1):
                for trial in call("Lease", most_bots=100, most_games=1).trials:
                    faults = [pb.BotFault(kind="crash", message=message) for message in host.faults]
                    log = pb.BotLog(version=trial.version.version, text=host.text, faults=faults)
                    call("ReportTrial", name=trial.name, log=log)
            call("Lease", leaving=True)

        host = SimpleNamespace(
            faults=[], text="", report=lambda name, log: call("ReportLog", name=name, log=log)
        )
        with ThreadPoolExecutor(1) as thread:
            judging = thread.submit(judge)
            try:
                yield host
            finally:
                done.set()
                judging.result()
