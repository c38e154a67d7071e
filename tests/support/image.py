"""The Dockerfile's steps, carried out in a folder that stands for the image's root.

The tests' own Python stands for the base images. An instruction that is not understood here is an error.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[2]


class Image:
    def __init__(self, root):
        self.root = root
        self.environment = {}
        base = root / "base"
        base.mkdir()
        (base / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        (base / "python").chmod(0o755)
        self._path = f"{base}{os.pathsep}{os.defpath}"
        for line in (PROJECT / "Dockerfile").read_text().splitlines():
            if line and not line.startswith("#"):
                self._follow(*line.split(" ", 1))
        shutil.rmtree(self._workdir)  # The last stage has no sources.

    def _follow(self, instruction, rest):
        rest = rest.replace("/opt/", f"{self.root}/opt/").replace("/nonexistent", f"{self.root}/nonexistent")
        match instruction:
            case "WORKDIR":
                self._workdir = self.root / rest.lstrip("/")
                self._workdir.mkdir()
            case "COPY" if rest.startswith("--from=node:"):
                pass  # There is no such image here, and no pod in these tests runs Node.
            case "COPY" if rest.startswith("--from="):
                _, source, target = rest.split()
                assert source == target and Path(source).is_dir(), "a virtual environment cannot move"
            case "COPY":
                self._copy(*rest.split())
            case "RUN":
                environment = {**os.environ, "PATH": self._path}
                subprocess.run(rest, shell=True, cwd=self._workdir, env=environment, check=True)
            case "ENV":
                self.environment |= (pair.split("=", 1) for pair in rest.replace("$PATH", os.defpath).split())
            case "ENTRYPOINT":
                self.entrypoint = json.loads(rest)
            case "CMD":
                self.arguments = json.loads(rest)
            case "USER":
                self.user = rest
            case _:
                assert instruction in ("FROM", "EXPOSE"), instruction

    def _copy(self, *paths):
        patterns = (PROJECT / ".dockerignore").read_text().split()
        assert all(pattern.startswith("**/") for pattern in patterns)
        ignored = shutil.ignore_patterns(*(pattern.removeprefix("**/") for pattern in patterns))
        *sources, target = paths
        for source in (PROJECT / name for name in sources):
            if source.is_dir():
                shutil.copytree(source, self._workdir / target, symlinks=True, ignore=ignored)
            else:
                shutil.copy(source, self._workdir / target)
