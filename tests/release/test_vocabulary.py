"""The names that dashboards, alerts and programs in other languages switch on."""

import json

from prometheus_client.metrics import MetricWrapperBase

from salvo._wire.statuses import status_of
from salvo.sdk import Code, View
from salvo.sdk._loading.exec_bot import exec_bot
from salvo.server import metrics
from salvo.v1 import errors_pb2

SUFFIXES = {"counter": "_total", "info": "_info"}


def test_metrics_keep_their_names_types_and_labels(snapshot):
    found = [it for it in vars(metrics).values() if isinstance(it, MetricWrapperBase)]
    lines = [
        f"{family.name}{SUFFIXES.get(family.type, '')} {family.type} {{{', '.join(metric._labelnames)}}}"
        for metric in found
        for family in metric.describe()
    ]
    snapshot("metrics.txt", sorted(lines))


def test_errors_keep_their_codes_numbers_and_statuses(snapshot):
    number_of = dict(errors_pb2.ErrorCode.items())
    lines = [f"{number_of[f'ERROR_CODE_{code}']} {code} {status_of(code).name}" for code in Code]
    snapshot("error_codes.txt", lines)


def key_lines(path, value):
    if isinstance(value, dict):
        return [line for key, inner in value.items() for line in key_lines(f"{path}.{key}", inner)] or [path]
    if isinstance(value, list):
        return [line for inner in value for line in key_lines(f"{path}[]", inner)] or [f"{path}[]"]
    return [path if value is None else f"{path}: {type(value).__name__}"]


def test_a_program_is_sent_the_same_keys(snapshot, tmp_path):
    script = """read -r request; printf %s "$request" >"$0"; echo '{"at": "J10"}'"""
    bot = exec_bot(("sh", "-c", script, str(tmp_path / "request")), False)()
    assert bot.fire(View.from_picture("D D o c")) == "J10"
    request = json.loads((tmp_path / "request").read_text())
    snapshot("exec_protocol.txt", [f"protocol {request['protocol']}", *key_lines("request", request)])
