"""Salvo as others get it: stubs for Go, and an install on a machine that has no compiler."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parent.parent


def test_go_stubs_generate_from_the_installed_package(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
    protos = sorted((tmp_path / "installed/salvo/v1").glob("*.proto"))
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{tmp_path / 'installed'}"]
    subprocess.run([*protoc, f"--go_out={tmp_path}", *protos], check=True)
    stubs = {stub.name: stub.read_text() for stub in (tmp_path / "salvo/v1").iterdir()}
    assert stubs.keys() == {f"{proto.stem}.pb.go" for proto in protos}
    assert all("\npackage salvov1\n" in text for text in stubs.values())
    assert "type PlayRequest struct" in stubs["matches.pb.go"]


@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize("system", ["manylinux_2_28", "apple-darwin"])
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_every_required_package_has_a_wheel(processor, system, python, tmp_path):
    install = [sys.executable, "-m", "uv", "pip", "install", "--dry-run", "--only-binary", ":all:"]
    machine = ["--python-platform", f"{processor}-{system}", "--python-version", python, "--target", tmp_path]
    subprocess.run(
        [*install, *machine, "-c", "constraints.txt", "-r", "pyproject.toml"], cwd=ROOT, check=True
    )
