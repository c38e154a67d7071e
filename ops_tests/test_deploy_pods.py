"""The image's contents, run with the rendered manifests' commands and environments (see support/pod.py)."""

import json
import os
import secrets
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from salvo._child import child_process
from salvo.load.stores import SentinelStore
from salvo.server.local import LocalReplica
from support.balancer import balancer
from support.image import PROJECT, Image
from support.kube import rendered
from support.metrics import metrics_of
from support.pod import Pod
from support.sandbox import needs_sandbox
from support.waiting import wait_until

pytestmark = pytest.mark.timeout(600)
REPLICA = "Deployment", "salvo"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(tmp_path_factory.mktemp("image"))


def run(image, *arguments, **variables):
    environment = image.environment | variables
    command = [*image.entrypoint, *arguments]
    return subprocess.run(command, env=environment, cwd=image.root, capture_output=True, text=True)


def output(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_image_has_only_pinned_packages_and_the_tag_that_the_manifests_name(image):
    pinned = {line.split()[0] for line in (PROJECT / "constraints.txt").read_text().splitlines()}
    folders = image.root.glob("opt/salvo/lib/*/site-packages/*.dist-info")
    installed = {folder.stem.lower().replace("-", "==").replace("_", "-") for folder in folders}
    (unpinned,) = installed - pinned
    for folder in ("trial", "production"):
        (container,) = rendered(folder)[REPLICA]["spec"]["template"]["spec"]["containers"]
        assert container["image"] == unpinned.replace("salvo-arena==", "salvo:")
    assert int(image.user.partition(":")[0]) > 0


def test_the_bare_image_will_not_serve(image):
    # With no store and no metrics port, it would listen nowhere even if the guard let it through.
    done = run(image, *image.arguments, SALVO_REDIS=f"unix://{image.root}/absent.sock", SALVO_METRICS="")
    assert done.returncode == 2 and "needs --registration" in done.stderr


def test_a_trial_plays_the_house_and_stays_alive_but_unready_without_its_store(image, tmp_path):
    objects, token = rendered("trial"), secrets.token_hex(32)
    given = {"salvo": {"operator-token": token, "store-password": secrets.token_hex(32)}}
    store = Pod(objects, ("StatefulSet", "salvo-store"), None, given, tmp_path / "store")
    store.environment["PATH"] = os.environ["PATH"]
    addresses = {"salvo-store:6379": f"127.0.0.1:{store.ports['redis']}"}
    replica = Pod(objects, REPLICA, image, given, tmp_path / "replica", addresses)
    with store.running(), replica.running():
        assert replica.passes("startup") and replica.passes("liveness")
        game = ["bot", "run", "house:hunter", "--name", "guest", "--against", "house:hunter", "--json"]
        assert output(run(image, *game, SALVO_SERVER=f"127.0.0.1:{replica.ports['grpc']}", SALVO_TOKEN=token))
        assert output(
            run(image, *game, SALVO_SERVER=f"ws://127.0.0.1:{replica.ports['web']}", SALVO_TOKEN=token)
        )
        assert "acknowledged moves may be lost" not in replica.log.read_text()
        store.process.terminate()
        store.process.wait()
        wait_until(lambda: not replica.passes("readiness"))
        assert replica.passes("liveness")
        with store.running():
            wait_until(lambda: replica.passes("readiness"))
    assert not Path(image.environment["HOME"]).exists(), "a pod's home is read-only"


@needs_sandbox
def test_a_host_with_only_its_own_token_accepts_a_bot(image, tmp_path):
    token = secrets.token_hex(32)
    with LocalReplica(
        "--hosting", "--no-house", "--registration", "open", "--operator-token", token
    ) as replica:
        way = {"SALVO_SERVER": replica.address}

        def token_for(name, scope):
            output(run(image, "admin", "create", name, "--json", SALVO_TOKEN=token, **way))
            issue = ["admin", "issue", name, "--scopes", scope, "--json"]
            return way | {"SALVO_TOKEN": output(run(image, *issue, SALVO_TOKEN=token, **way))["token"]}

        given = {"salvo-host": token_for("hosts", "host")}
        host = Pod(rendered("hosts"), ("Deployment", "salvo-host"), image, given, tmp_path / "host")
        with child_process(host.command, env=host.environment):
            submit = ["bot", "submit", PROJECT / "examples/first_bot.py", "--name", "ada-bot", "--json"]
            assert output(run(image, *submit, **token_for("ada", "play")))["accepted"]
    assert not Path(image.environment["HOME"]).exists(), "a pod's home is read-only"


@pytest.fixture
def pem(tmp_path):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout - -subj /CN=salvo"
    command = ["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    (path := tmp_path / "pair.pem").write_bytes(
        subprocess.run(command, capture_output=True, check=True).stdout
    )
    return path


def shots(replica):
    return metrics_of(replica)["salvo_shots_total"]


def test_production_restarts_one_by_one_under_the_load_job_with_no_failed_match(image, tmp_path, pem):
    with ExitStack() as stack:
        store = stack.enter_context(
            SentinelStore(
                shutil.which("redis-server"), tmp_path / "store", password=secrets.token_hex(8), tls=pem
            )
        )
        token, pair = secrets.token_hex(32), pem.read_text()
        url = f"{store.url.partition('ssl_ca_certs=')[0]}ssl_ca_certs=/etc/salvo/store/ca.crt"
        given = {
            "salvo": {"operator-token": token, "store-url": url},
            "salvo-tls": {"tls.crt": pair, "tls.key": pair},
            "salvo-store-tls": {"ca.crt": pair},
        }

        def start(name):
            return stack.enter_context(
                Pod(rendered("production"), REPLICA, image, given, tmp_path / name).running()
            )

        old = [start("old-1"), start("old-2")]
        service = stack.enter_context(balancer(*(replica.ports["grpc"] for replica in old)))
        way = {"SALVO_SERVER": service.address, "SALVO_TLS_CA": str(pem)}
        output(run(image, "admin", "create", "load-test", "--json", SALVO_TOKEN=token, **way))
        issue = ["admin", "issue", "load-test", "--scopes", "play,load", "--json"]
        given["salvo-load"] = way | {
            "SALVO_TOKEN": output(run(image, *issue, SALVO_TOKEN=token, **way))["token"]
        }
        job = Pod(rendered("load"), ("Job", "salvo-load"), image, given, tmp_path / "job")
        restarted = threading.Event()

        def load():
            """Smaller runs than the Job's, one after another for as long as the restart takes."""
            command, reports = [*job.command, "--matches", "20", "--seconds", "8"], []
            while not restarted.is_set():
                reports.append(
                    output(subprocess.run(command, env=job.environment, capture_output=True, text=True))
                )
            return reports

        loading = stack.enter_context(ThreadPoolExecutor()).submit(load)
        stack.callback(restarted.set)

        def wait_for_shots(*replicas):
            before = sum(map(shots, replicas))
            wait_until(
                lambda: (loading.done() and loading.result()) or sum(map(shots, replicas)) > before, 120
            )

        new = []
        for leaving in old:
            new.append(start(f"new-{len(new)}"))
            service.ports.append(new[-1].ports["grpc"])
            wait_for_shots(leaving)
            service.ports.remove(leaving.ports["grpc"])
            leaving.process.terminate()
            grace = leaving.spec["terminationGracePeriodSeconds"]
            assert (
                leaving.process.wait(grace - leaving.container["lifecycle"]["preStop"]["sleep"]["seconds"])
                == 0
            )
        wait_for_shots(*new)
        restarted.set()
        reports = loading.result()
    assert sum(report["reconnects"] for report in reports)
    assert all(report["matches_finished"] >= 20 and not report["errors"] for report in reports)
    assert not Path(image.environment["HOME"]).exists(), "a pod's home is read-only"
    print(reports)
