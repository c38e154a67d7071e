"""What an install holds, and what importing it loads."""

import pkgutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from salvo.server import engine

ROOT = Path(__file__).parent.parent
PACKAGES = {
    "salvo/v1": "src/salvo/v1",
    "salvo/_wire": "src/salvo/_wire",
    "salvo/server": "server",
    "salvo/sdk": "clients/bot_sdk",
    "salvo/cli": "clients/cli",
    "salvo/load": "load_tests",
}


def build(builder, project, into):
    (artifact,) = builder(str(project)).build(directory=str(into), versions=["standard"])
    return artifact


def packages_loaded_by(statement):
    script = f"import sys; before = set(sys.modules); {statement}; print(*set(sys.modules) - before)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    return {module.partition(".")[0] for module in modules}


@pytest.fixture(scope="module", params=["checkout", "sdist"])
def wheel(request, tmp_path_factory):
    folder, project = tmp_path_factory.mktemp("build"), ROOT
    if request.param == "sdist":
        with tarfile.open(build(SdistBuilder, ROOT, folder)) as sdist:
            sdist.extraction_filter = getattr(tarfile, "data_filter", None)  # Absent before Python 3.11.4.
            sdist.extractall(folder / "source")
        (project,) = (folder / "source").iterdir()
    with zipfile.ZipFile(build(WheelBuilder, project, folder)) as archive:
        yield archive


def test_the_wheel_holds_every_source_file_under_one_package(wheel):
    names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    sources = {
        f"{package}/{file.relative_to(ROOT / folder)}"
        for package, folder in PACKAGES.items()
        for file in (ROOT / folder).rglob("*")
        if file.suffix in {".py", ".pyi", ".lua", ".tcss", ".html", ".css", ".js", ".svg"}
        and "node_modules" not in file.parts
    }
    sources |= {f"salvo/{file.name}" for file in (ROOT / "src/salvo").glob("*.py")}
    assert sources | {f"{package}/__init__.py" for package in PACKAGES} | {"salvo/py.typed"} <= names
    assert any(name.startswith("salvo/server/store/matches/lua/") for name in names)
    assert "salvo/cli/reports/templates/report.html" in names
    assert {name.partition("/")[0] for name in names} == {"salvo"}


def test_the_wheel_holds_the_proto_files_where_they_import_each_other(wheel):
    protos = {str(file.relative_to(ROOT / "proto")) for file in (ROOT / "proto").rglob("*.proto")}
    assert "salvo/v1/matches.proto" in protos
    assert protos <= set(wheel.namelist())


def test_on_windows_the_command_says_one_line_that_names_wsl():
    windows = "import runpy, sys; sys.platform = 'win32'; sys.modules['fcntl'] = None"
    script = f"{windows}; runpy.run_module('salvo.cli')"
    done = subprocess.run([sys.executable, "-c", script, "play"], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert "WSL" in line and done.returncode == 2


def test_importing_the_sdk_loads_no_server_library():
    assert not packages_loaded_by("from salvo.sdk import Bot") & {"redis", "prometheus_client"}


def test_the_engine_needs_only_the_standard_library_and_msgspec():
    modules = [module.name for module in pkgutil.walk_packages(engine.__path__, "salvo.server.engine.")]
    loaded = packages_loaded_by(f"import {', '.join(modules)}")
    assert loaded - sys.stdlib_module_names - packages_loaded_by("import msgspec") == {"salvo"}
