#!/usr/bin/env python3
"""Writes the files that derive from others. Needs Helm and PyYAML.

deploy/alerts/prometheus.yaml  ->  Grafana's alert rules, and the chart's copy
dashboards/source/             ->  dashboards/*.json, and the chart's copies
the chart and its ci/ values   ->  deploy/kubernetes/{single,replicated}.yaml

With --check it writes nothing, and fails if a file is out of date.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
CHART = ROOT / "deploy/helm/lexdrift"
NOTICE = "# Written by deploy/generate.py.\n"

sys.path.insert(0, str(ROOT / "dashboards/source"))
from boards import BOARDS


def grafana_rule(rule: dict[str, Any]) -> dict[str, Any]:
    """A rule fires for each series that its query returns, and those are all above zero."""
    query = {"refId": "A", "expr": rule["expr"], "instant": True, "range": False}
    threshold = {
        "refId": "B",
        "type": "threshold",
        "expression": "A",
        "conditions": [{"evaluator": {"type": "gt", "params": [0]}}],
    }
    return {
        "uid": rule["alert"],
        "title": rule["alert"],
        "condition": "B",
        "data": [
            {
                "refId": model["refId"],
                "datasourceUid": source,
                "relativeTimeRange": {"from": 600, "to": 0},
                "model": model,
            }
            for source, model in [("prometheus", query), ("__expr__", threshold)]
        ],
        "for": rule.get("for", "0s"),
        "noDataState": "OK",
        "execErrState": "Error",
        # Grafana expands variables in labels, but not in annotations.
        "labels": {key: text.replace("$", "$$") for key, text in rule["labels"].items()},
        "annotations": {
            key: text.replace("$value", "$values.A.Value")
            for key, text in rule["annotations"].items()
        },
    }


def grafana_alerts(rules: str) -> str:
    groups = [
        {
            "orgId": 1,
            "name": group["name"],
            "folder": "lexdrift",
            "interval": "1m",
            "rules": [grafana_rule(rule) for rule in group["rules"]],
        }
        for group in yaml.safe_load(rules)["groups"]
    ]
    return yaml.safe_dump({"apiVersion": 1, "groups": groups}, sort_keys=False, width=1000)


def manifests(mode: str) -> str:
    values = CHART / f"ci/{mode}-values.yaml"
    command = ["helm", "template", "lexdrift", str(CHART), "-n", "lexdrift", "-f", str(values)]
    rendered = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    helm_only = ("# Source:", "helm.sh/chart:", "app.kubernetes.io/managed-by:")
    lines = rendered.splitlines(keepends=True)
    return "".join(
        line for line in lines if line.strip() and not line.strip().startswith(helm_only)
    )


def derived_files() -> Iterator[tuple[Path, str]]:
    rules = (ROOT / "deploy/alerts/prometheus.yaml").read_text()
    yield ROOT / "deploy/alerts/grafana.yaml", NOTICE + grafana_alerts(rules)
    # Helm reads nothing outside a chart's folder.
    yield CHART / "files/alerts.yaml", NOTICE + rules[rules.index("groups:") :]
    for name, board in BOARDS.items():
        yield ROOT / f"dashboards/{name}.json", json.dumps(board, indent=2) + "\n"
        yield CHART / f"files/{name}.json", json.dumps(board, separators=(",", ":")) + "\n"
    for mode in ["single", "replicated"]:
        yield ROOT / f"deploy/kubernetes/{mode}.yaml", NOTICE + manifests(mode)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    for path, text in derived_files():
        if not check:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            sys.exit(f"{path.relative_to(ROOT)} is out of date; run deploy/generate.py")


if __name__ == "__main__":
    main()
