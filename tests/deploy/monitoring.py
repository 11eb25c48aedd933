"""Real Prometheus and Alertmanager, set up by the files that we ship."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlencode

import yaml
from support import ROOT, eventually, free_address, get, running, serving


class Monitoring:
    def __init__(self):
        self.prometheus, self.alertmanager = free_address(), free_address()
        self.notifications = []

    def api(self, path, **parameters):
        url = f"http://{self.prometheus}/api/v1/{path}?{urlencode(parameters)}"
        return json.loads(get(url))["data"]

    def values(self, query):
        return [float(it["value"][1]) for it in self.api("query", query=query)["result"]]

    def notified(self, alert):
        """The alerts of that name in the first notification that has any."""
        for notification in self.notifications:
            if found := [it for it in notification["alerts"] if it["labels"]["alertname"] == alert]:
                return found
        return []

    def receiver(self):
        notifications = self.notifications

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                notifications.append(json.loads(body))
                self.send_response(200)
                self.end_headers()

        return Handler


@contextmanager
def monitoring(folder, rules, targets, labels=None):
    """Compose's config, with these rules and targets, and a webhook as the receiver."""
    stack = Monitoring()
    config = yaml.safe_load((ROOT / "deploy/compose/prometheus.yaml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    config["scrape_configs"][0]["static_configs"] = [{"targets": targets, "labels": labels or {}}]
    config["alerting"]["alertmanagers"][0]["static_configs"] = [{"targets": [stack.alertmanager]}]
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
    (folder / config["rule_files"][0]).write_text(rules)
    prometheus = f"""prometheus --config.file={folder}/prometheus.yaml
        --storage.tsdb.path={folder}/series --web.listen-address={stack.prometheus}"""
    alertmanager = f"""prometheus-alertmanager --config.file={folder}/alertmanager.yaml
        --storage.path={folder}/alerts --web.listen-address={stack.alertmanager}
        --cluster.listen-address="""

    with serving(stack.receiver()) as webhook:
        routes = yaml.safe_load((ROOT / "deploy/alerts/alertmanager.yaml").read_text())
        routes["receivers"][0]["webhook_configs"] = [{"url": webhook}]
        (folder / "alertmanager.yaml").write_text(yaml.safe_dump(routes))
        with (
            running(folder / "alertmanager.log", *alertmanager.split()),
            running(folder / "prometheus.log", *prometheus.split()),
        ):
            eventually("Prometheus", lambda: stack.api("alertmanagers")["activeAlertmanagers"])
            yield stack
