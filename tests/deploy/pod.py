"""Runs a rendered Deployment's pod as plain processes, in place of a kubelet.

Commands, variables, files and probes all come from the manifests. Only two things are changed:
a mount's path becomes a folder, and a listening address becomes a free one on loopback.
"""

import os
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from support import LEXDRIFT, attempt, eventually, free_address, get, only, running


class Pod:
    def __init__(self, folder, objects, secrets=None, claims=None):
        """`secrets` maps names to their data, and `claims` maps names to folders."""
        self.folder, self.secrets, self.claims = folder, secrets or {}, claims or {}
        self.spec = only(objects, "Deployment")["spec"]["template"]["spec"]
        (self.container,) = self.spec["containers"]
        self.addresses = {9464: free_address(), 9465: free_address()}
        self.volumes = {it["name"]: self.folder_of(it) for it in self.spec["volumes"]}
        for volume in self.spec["volumes"]:
            for name, text in self.contents(volume, objects).items():
                (self.volumes[volume["name"]] / name).write_text(text)
        (folder / "bin").mkdir()
        (folder / "bin/lexdrift").symlink_to(LEXDRIFT)

    def folder_of(self, volume):
        claim = volume.get("persistentVolumeClaim", {}).get("claimName")
        folder = Path(self.claims.get(claim, self.folder / volume["name"]))
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def contents(self, volume, objects):
        if "secret" in volume:
            return self.secrets[volume["secret"]["secretName"]]
        if "configMap" in volume:
            data = only(objects, "ConfigMap", volume["configMap"]["name"])["data"]
            return {name: self.localised(text, self.container) for name, text in data.items()}
        return {}

    def localised(self, text, container):
        mounts = {it["mountPath"]: self.volumes[it["name"]] for it in container["volumeMounts"]}

        def mounted(path):
            found = [mount for mount in mounts if Path(path[0]).is_relative_to(mount)]
            assert found, f"{path[0]} is in no mount of {container['name']}"
            return str(mounts[found[0]] / Path(path[0]).relative_to(found[0]))

        text = re.sub(r"(?<!\S)/\S+", mounted, text)
        return re.sub(r"[\d.]+:(946[45])\b", lambda found: self.addresses[int(found[1])], text)

    def command(self, container):
        args = [self.localised(arg, container) for arg in container.get("args", [])]
        return container["command"] + args

    def environment(self, container):
        environment = os.environ | {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}
        environment.pop("HF_HUB_CACHE", None)
        for variable in container["env"]:
            if source := variable.get("valueFrom", {}).get("secretKeyRef"):
                environment[variable["name"]] = self.secrets[source["name"]][source["key"]]
            else:
                environment[variable["name"]] = self.localised(variable["value"], container)
        return environment

    def initialise(self):
        (container,) = self.spec["initContainers"]
        return attempt(*self.command(container), env=self.environment(container))

    def url(self, port_name, path=""):
        (port,) = [it for it in self.container["ports"] if it["name"] == port_name]
        return f"http://{self.addresses[port['containerPort']]}{path}"

    def probe(self, name):
        request = self.container[name]["httpGet"]
        return get(self.url(request["port"], request["path"]))

    @contextmanager
    def started(self):
        """Yields the process once all three probes pass."""
        command, environment = self.command(self.container), self.environment(self.container)
        with running(self.folder / "log", *command, env=environment) as process:

            def is_ready():
                assert process.poll() is None, "lexdrift exited"
                return all(map(self.probe, ["startupProbe", "readinessProbe", "livenessProbe"]))

            eventually("the probes", is_ready)
            yield process


def file_server(path, token):
    """A request handler that gives `path` to the bearer of `token`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != f"Bearer {token}":
                return self.send_error(403)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(path.read_bytes())

    return Handler
