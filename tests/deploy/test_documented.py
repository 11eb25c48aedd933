"""Every kubectl and helm command in the docs, run by a shell against an API server.

With no node, no pod starts. A command that needs one must get as far as finding that out.
"""

import json
import os
import re

from api_server import api_server, kubectl_for, prepare_namespace
from support import ROOT, attempt, run

GUIDE = ROOT / "docs/kubernetes.md"
WITHOUT_A_NODE = {
    " wait ": "timed out waiting for the condition on pods/",
    " cp ": "does not have a host assigned",
    " port-forward ": "pod is not running",
}


def documented():
    """The guide's commands come first, since the others need what it installs."""
    others = sorted({ROOT / "README.md", *ROOT.glob("docs/*.md")} - {GUIDE})
    for page in [GUIDE, *others]:
        for block in page.read_text().replace("\\\n", "").split("```")[1::2]:
            yield from re.findall(r"^(?:.*\| )?(?:kubectl|helm) .*", block, re.MULTILINE)


def add_a_pod_of_the_deployment(config):
    """As its controllers would."""
    kubectl = [*kubectl_for(config), "-n", "lexdrift"]
    pod = json.loads(run(*kubectl, "get", "deploy/lexdrift", "-o", "json"))["spec"]["template"]
    pod["metadata"]["name"] = "lexdrift-0"
    run(*kubectl, "create", "-f", "-", input=json.dumps(pod | {"apiVersion": "v1", "kind": "Pod"}))


def test_every_kubectl_and_helm_command_runs(tmp_path):
    (values,) = re.findall(r"```yaml\n([^`]+)```", GUIDE.read_text())
    (tmp_path / "values.yaml").write_text(values)
    (tmp_path / "deploy").symlink_to(ROOT / "deploy")
    (tmp_path / "baseline.lexdrift").touch()
    (tmp_path / "model").mkdir()
    lines = list(documented())
    assert any(line.startswith("helm install") for line in lines)

    with api_server(tmp_path) as config:
        environment = os.environ | {"KUBECONFIG": str(config), "KUBECACHEDIR": str(tmp_path)}
        for line in lines:
            impatient = re.sub(r"--timeout=\w+", "--timeout=1s", line).replace(" --wait", "")
            shell = ["bash", "-o", "pipefail", "-c", impatient]
            done = attempt(*shell, cwd=tmp_path, env=environment, timeout=120)
            expected = [error for part, error in WITHOUT_A_NODE.items() if part in line]
            if expected:
                assert expected[0] in done.stderr, line
            else:
                assert done.returncode == 0, f"{line}\n{done.stderr}"
            if "create namespace" in line:
                prepare_namespace(config, "lexdrift")
            if line.startswith("helm install"):
                add_a_pod_of_the_deployment(config)
