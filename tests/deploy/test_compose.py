"""Compose's own command, rules and routes, on local processes in place of containers."""

import os
from base64 import b64encode

from monitoring import monitoring
from support import KAFKA, LEXDRIFT, ROOT, compose_services, eventually, free_address, get, running


def test_the_demo_traffic_reaches_alertmanager_and_the_page_takes_the_password(tmp_path):
    service = compose_services()["lexdrift"]
    metrics, page = free_address(), free_address()
    local = {"kafka:9092": KAFKA, "0.0.0.0:9464": metrics, "0.0.0.0:9465": page}
    command = [local.get(argument, argument) for argument in service["command"]]
    assert set(local.values()) < set(command)
    rules = (ROOT / "deploy/alerts/prometheus.yaml").read_text()
    environment = os.environ | service["environment"]

    with (
        running(tmp_path / "demo.log", LEXDRIFT, *command, env=environment) as demo,
        monitoring(tmp_path, rules, [metrics]) as monitor,
    ):

        def alerts():
            assert demo.poll() is None, "the demo exited"
            found = get(f"http://{monitor.alertmanager}/api/v2/alerts")
            return "LexdriftPredictionsDrifted" in found

        eventually("an alert", alerts)
        login = {"Authorization": f"Basic {b64encode(b'anyone:lexdrift-demo').decode()}"}
        assert "model version “v2”" in get(f"http://{page}/", login)
