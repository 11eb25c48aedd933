"""The dashboards' queries, on invented series, at moments that a live run meets only by chance."""

import yaml
from support import BOARDS, PANELS, filled, run


def test_a_drift_has_a_date_from_its_first_scrape(tmp_path):
    # A scrape every 10 s, a subquery step every 60 s, and the query at 150 s.
    scrapes_and_dates = {
        "turned": ("0x12 1x2", 120),
        "found": ("_x5 1x10", 60),
        "found since the last step": ("_x14 1x1", 150),
        "recovered": ("1x12 0x2", None),
    }
    labels = 'job="r-lexdrift", discovered="true"'
    series = [
        {"series": f'lexdrift_word_drifted{{{labels}, word="{word}"}}', "values": scrapes}
        for word, (scrapes, _) in scrapes_and_dates.items()
    ]
    dates = [
        {"labels": f'{{word="{word}"}}', "value": 1000 * seconds}
        for word, (_, seconds) in scrapes_and_dates.items()
        if seconds
    ]
    since = filled(PANELS["overview: Discovered words that drifted"]["targets"][2]["expr"])
    check = {"expr": since, "eval_time": "150s", "exp_samples": dates}
    # promtool loads samples only as far as the last whole step of any check.
    later = {"expr": "nothing", "eval_time": "180s"}
    case = {"interval": "10s", "input_series": series, "promql_expr_test": [check, later]}
    (tmp_path / "case.yaml").write_text(
        yaml.safe_dump({"evaluation_interval": "1m", "tests": [case]})
    )
    run("promtool", "test", "rules", tmp_path / "case.yaml")


def test_a_change_of_baseline_is_marked_and_the_first_baseline_is_not(tmp_path):
    series = [
        {"series": f'lexdrift_baseline_info{{job="r-lexdrift", id="{name}"}}', "values": scrapes}
        for name, scrapes in [("old", "1x4 stale"), ("new", "_x5 1x9")]
    ]
    (mark,) = BOARDS["overview"]["annotations"]["list"]
    marked = {1: [], 4: [], 5: [{"labels": '{id="new"}', "value": 1}], 9: []}
    checks = [
        {"expr": filled(mark["expr"]), "eval_time": f"{minute}m", "exp_samples": samples}
        for minute, samples in marked.items()
    ]
    case = {"interval": "1m", "input_series": series, "promql_expr_test": checks}
    (tmp_path / "case.yaml").write_text(yaml.safe_dump({"tests": [case]}))
    run("promtool", "test", "rules", tmp_path / "case.yaml")
