"""Rendered manifests, and a real kube-apiserver with etcd on loopback. Nothing here runs a pod."""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from functools import cache

from salvo._child import child_process
from salvo.load.stores.node import free_port
from support.image import PROJECT
from support.waiting import wait_until

MANIFESTS = PROJECT / "deploy/k8s"
_KUBECTL = PROJECT / ".tools/kubectl/bin/kubectl"  # From `scripts/ensure-tools ops`.


def _offline(*arguments, input=None):
    environment = {**os.environ, "KUBECONFIG": os.devnull}
    return subprocess.check_output([_KUBECTL, *arguments], input=input, text=True, env=environment)


def objects_in(yaml):
    text = _offline("patch", "--local", "-f", "-", "--type=merge", "--patch={}", "-o", "json", input=yaml)
    found = {}
    while text := text.lstrip():
        each, end = json.JSONDecoder().raw_decode(text)
        found[each["kind"], each["metadata"]["name"]], text = each, text[end:]
    return found


@cache
def rendered(folder):
    """A kustomization's objects, by kind and name."""
    return objects_in(_offline("kustomize", MANIFESTS / folder))


def pod_templates(folder):
    return [
        each["spec"]["template"] for each in rendered(folder).values() if "template" in each.get("spec", {})
    ]


@contextmanager
def api_server(folder):
    """Yields a kubectl that knows this server and no other."""
    store, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    token, key, tokens = secrets.token_hex(16), folder / "accounts.key", folder / "tokens.csv"
    tokens.write_text(f"{token},tester,1,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    etcd = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peer,
        "initial-advertise-peer-urls": peer,
        "initial-cluster": f"default={peer}",
    }
    apiserver = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "cert-dir": folder,
        "token-auth-file": tokens,
        "authorization-mode": "RBAC",
        "service-cluster-ip-range": "10.96.0.0/24",
        "service-account-issuer": f"https://127.0.0.1:{port}",
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
    }
    way = [f"--server=https://127.0.0.1:{port}", f"--certificate-authority={folder}/apiserver.crt"]

    def kubectl(*arguments, given=None):
        return subprocess.run(
            [_KUBECTL, *way, f"--token={token}", *arguments],
            input=given and json.dumps(given),
            env={"PATH": os.environ["PATH"], "HOME": str(folder)},
            capture_output=True,
            text=True,
        )

    with ExitStack() as stack:
        log, children = stack.enter_context((folder / "log").open("ab")), []
        for program, flags in (("etcd", etcd), ("kube-apiserver", apiserver)):
            command = [program, *(f"--{name}={value}" for name, value in flags.items())]
            children.append(stack.enter_context(child_process(command, stdout=log, stderr=log)))
            stack.callback(children[-1].kill)

        def ready():
            assert all(child.poll() is None for child in children), (folder / "log").read_text()[-2000:]
            return kubectl("get", "--raw=/readyz").returncode == 0

        wait_until(ready, 180)
        yield kubectl
