"""The manifests, judged by a real kube-apiserver."""

import json
import re
from copy import deepcopy

import pytest

from support.kube import MANIFESTS, api_server, objects_in, pod_templates, rendered

pytestmark = pytest.mark.timeout(300)
FOLDERS = ["trial", "production", "public-site", "load", "hosts"]
STRICTLY = ["--validate=strict", "--warnings-as-errors"]


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("kube")) as kubectl:
        succeeds(kubectl("apply", "-f", MANIFESTS / "base/namespace.yaml"))
        succeeds(kubectl("create", "serviceaccount", "default", "-n", "salvo"))  # A controller's work.
        yield kubectl


def succeeds(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def admit(kubectl, template):
    """A workload is only warned of its template. It is the pod that is refused."""
    pod = {"apiVersion": "v1", "kind": "Pod", **deepcopy(template)}
    pod["metadata"] |= {"name": "candidate", "namespace": "salvo"}
    mounts = {mount["name"] for each in pod["spec"]["containers"] for mount in each.get("volumeMounts", [])}
    volumes = pod["spec"].setdefault("volumes", [])
    for claimed in mounts - {volume["name"] for volume in volumes}:  # As a StatefulSet does.
        volumes.append({"name": claimed, "persistentVolumeClaim": {"claimName": claimed}})
    return kubectl("create", "--dry-run=server", *STRICTLY, "-f", "-", given=pod)


@pytest.mark.parametrize("folder", FOLDERS)
def test_it_applies_strictly_and_its_pods_are_admitted_as_restricted(kubectl, folder):
    applied = succeeds(kubectl("apply", *STRICTLY, "-k", MANIFESTS / folder))
    assert len(applied.splitlines()) == len(rendered(folder))
    assert pod_templates(folder)
    for template in pod_templates(folder):
        succeeds(admit(kubectl, template))


def test_a_pod_that_may_gain_privileges_is_refused(kubectl):
    (template,) = deepcopy(pod_templates("production"))
    del template["spec"]["containers"][0]["securityContext"]["allowPrivilegeEscalation"]
    assert 'forbidden: violates PodSecurity "restricted' in admit(kubectl, template).stderr


def test_a_misspelt_field_is_refused(kubectl):
    deployment = deepcopy(rendered("production")["Deployment", "salvo"])
    deployment["spec"]["minReadySecond"] = deployment["spec"].pop("minReadySeconds")
    done = kubectl("apply", "--dry-run=server", *STRICTLY, "-f", "-", given=deployment)
    assert done.returncode and 'unknown field "spec.minReadySecond"' in done.stderr


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_secret_is_shipped_and_no_service_adds_variables(folder):
    assert "Secret" not in {kind for kind, _ in rendered(folder)}
    assert {template["spec"]["enableServiceLinks"] for template in pod_templates(folder)} == {False}


@pytest.mark.parametrize("overlay", ["trial", "production", "public-site"])
def test_each_selector_finds_one_workload_that_has_its_named_ports(overlay):
    """The API server takes a selector or a port name that leads nowhere."""
    objects = rendered(overlay) | objects_in((MANIFESTS / "pod-monitor.yaml").read_text())
    for (kind, name), each in objects.items():
        spec = each.get("spec", {})
        if not (selector := spec.get("selector") or spec.get("podSelector")):
            continue
        labels = selector.get("matchLabels", selector).items()
        (found,) = [pod for pod in pod_templates(overlay) if labels <= pod["metadata"]["labels"].items()]
        ports = {way for port in found["spec"]["containers"][0]["ports"] for way in port.values()}
        wanted = {port["targetPort"] for port in spec.get("ports", [])}
        wanted |= {port["port"] for rule in spec.get("ingress", []) for port in rule["ports"]}
        wanted |= {port["port"] for port in spec.get("podMetricsEndpoints", [])}
        assert wanted <= ports, (kind, name)


def test_a_host_has_one_secret_of_its_own_and_reaches_only_the_replicas_and_dns():
    (host,), (replica,) = pod_templates("hosts"), pod_templates("production")
    secrets = re.findall(r'"secret\w*": ({.*?})', json.dumps(host))
    assert secrets == ['{"name": "salvo-host"}']
    policy = rendered("hosts")["NetworkPolicy", "salvo-host"]["spec"]
    assert policy["podSelector"]["matchLabels"] == host["metadata"]["labels"]
    assert policy["policyTypes"] == ["Ingress", "Egress"] and "ingress" not in policy
    service, dns = policy["egress"]
    assert service["to"] == [{"podSelector": {"matchLabels": replica["metadata"]["labels"]}}]
    ports = {port["name"]: port["containerPort"] for port in replica["spec"]["containers"][0]["ports"]}
    assert service["ports"] == [{"port": ports["grpc"]}]
    assert dns["to"] and {port["port"] for port in dns["ports"]} == {53}
