"""The alert rules, on invented series."""

import re

import yaml
from support import ROOT, run

CASES = ROOT / "tests/deploy/alert-cases.yaml"


def rules(name):
    groups = yaml.safe_load((ROOT / f"deploy/alerts/{name}.yaml").read_text())["groups"]
    return [rule for group in groups for rule in group["rules"]]


def test_each_alert_fires_and_stays_quiet():
    run("promtool", "check", "rules", "--lint-fatal", ROOT / "deploy/alerts/prometheus.yaml")
    run("promtool", "test", "rules", CASES)
    cases = yaml.safe_load(CASES.read_text())["tests"]
    checks = [check for case in cases for check in case["alert_rule_test"]]
    assert {(check["alertname"], "exp_alerts" in check) for check in checks} == {
        (rule["alert"], fires) for rule in rules("prometheus") for fires in (True, False)
    }


def test_each_alert_links_to_its_own_runbook_entry():
    entries = re.findall(
        r"^#+ (Lexdrift\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE
    )
    links = {rule["alert"]: rule["annotations"]["runbook"] for rule in rules("prometheus")}
    assert links == {entry: f"docs/runbook.md#{entry.lower()}" for entry in entries}


def test_grafana_has_the_same_rules_in_its_own_terms():
    assert rules("prometheus")
    for ours, theirs in zip(rules("prometheus"), rules("grafana"), strict=True):
        assert (theirs["title"], theirs["for"]) == (ours["alert"], ours.get("for", "0s"))
        assert theirs["data"][0]["model"]["expr"] == ours["expr"]
        assert len(theirs["uid"]) <= 40
        assert not re.search(r"\$value\b", str(theirs["annotations"]))
