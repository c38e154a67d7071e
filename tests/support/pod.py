"""What a kubelet does with a rendered pod, done with a process.

The command and the environment are the image's and the manifest's, and nothing is inherited. Only addresses
and paths are replaced: 0.0.0.0 by loopback, each port by a free one, and each mount by a folder.
"""

import re
import subprocess
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from salvo._child import child_process
from salvo.load.stores.node import free_port
from support.waiting import wait_until


class Pod:
    def __init__(self, objects, workload, image, secrets, folder, addresses=()):
        """`secrets` are by name and key. Without an `image`, the program comes from PATH."""
        self.spec = objects[workload]["spec"]["template"]["spec"]
        (self.container,) = self.spec["containers"]
        self.log = folder / "log"
        self._places = {**dict(addresses), "0.0.0.0": "127.0.0.1"}
        self.ports = {}
        for port in self.container.get("ports", []):
            self.ports[port["name"]] = self._places[str(port["containerPort"])] = str(free_port())
        folder.mkdir()
        self._mount(folder, secrets)
        self.environment = {
            name: self._here(value) for name, value in (image.environment if image else {}).items()
        }
        for source in self.container.get("envFrom", []):
            if "secretRef" in source:
                self.environment |= secrets[source["secretRef"]["name"]]
            else:
                data = objects["ConfigMap", source["configMapRef"]["name"]]["data"]
                self.environment |= {name: self._here(value) for name, value in data.items()}
        for variable in self.container.get("env", []):
            if "value" in variable:
                self.environment[variable["name"]] = self._expanded(variable["value"])
            else:
                source = variable["valueFrom"]["secretKeyRef"]
                self.environment[variable["name"]] = secrets[source["name"]][source["key"]]
        self.environment = {name: self._mounted(value) for name, value in self.environment.items()}
        program = self.container.get("command") or image.entrypoint
        self.command = [self._mounted(self._expanded(word)) for word in program + self.container["args"]]

    def _mount(self, folder, secrets):
        volumes = {volume["name"]: volume for volume in self.spec.get("volumes", [])}
        self._mounts = {}
        for mount in self.container.get("volumeMounts", []):
            path = self._mounts[mount["mountPath"]] = folder / mount["name"]
            path.mkdir()
            if secret := volumes.get(mount["name"], {}).get("secret"):
                for key, text in secrets[secret["secretName"]].items():
                    (path / key).write_text(text)

    def _mounted(self, text):
        for inside, path in self._mounts.items():
            if inside != "/tmp":  # The test's own folders are there.
                text = text.replace(inside, str(path)) if re.search(f"(^|=){inside}", text) else text
        return text

    def _here(self, text):
        places = "|".join(rf"\b{re.escape(place)}\b" for place in self._places)
        return re.sub(places, lambda found: self._places[found[0]], text)

    def _expanded(self, text):
        return re.sub(r"\$\((\w+)\)", lambda found: self.environment[found[1]], self._here(text))

    @property
    def metrics_address(self):
        return f"127.0.0.1:{self.ports['metrics']}"

    def passes(self, name):
        probe = self.container[f"{name}Probe"]
        if "exec" in probe:
            command = [self._here(word) for word in probe["exec"]["command"]]
            return subprocess.run(command, env=self.environment, capture_output=True).returncode == 0
        url = f"http://127.0.0.1:{self.ports[probe['httpGet']['port']]}{probe['httpGet']['path']}"
        try:
            build_opener(ProxyHandler({})).open(url, timeout=probe["timeoutSeconds"]).close()
        except (HTTPError, OSError):
            return False
        return True

    @contextmanager
    def running(self):
        with (
            self.log.open("ab") as log,
            child_process(self.command, env=self.environment, stdout=log, stderr=log) as self.process,
        ):

            def ready():
                assert self.process.poll() is None, self.log.read_text()
                return self.passes("readiness")

            wait_until(ready, 120)
            yield self
