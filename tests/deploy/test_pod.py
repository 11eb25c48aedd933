"""The chart's config, commands and probes, run against the real binary."""

import hashlib
import json
import shutil
import stat
from urllib.error import HTTPError

import pytest
import traffic
from pod import Pod, file_server
from support import LEXDRIFT, eventually, get, render, run, serving

TOKEN = "a-token-for-the-tests"


def test_one_replica_scores_with_no_hub_and_keeps_its_result_over_a_restart(tmp_path, files):
    topic = traffic.Topic()
    page = {"expose": True, "tokenSecret": {"name": "page", "key": "token"}}
    objects = render("single", {"config": topic.config(), "page": page})
    pod = Pod(tmp_path, objects, {"page": {"token": TOKEN}}, {"lexdrift-files": files})
    latest = pod.url("page", "/api/v1/windows/latest")
    service = {"Host": "r-lexdrift-page.ns.svc:9465"}
    login = service | {"Authorization": f"Bearer {TOKEN}"}

    with pod.started() as process:
        topic.play_an_hour(traffic.AFTER)
        result = eventually("a result", lambda: json.loads(get(latest, login)))
        with pytest.raises(HTTPError, match="401"):
            get(latest, service)
        run("promtool", "check", "metrics", input=get(pod.url("metrics", "/metrics")))
        process.terminate()
        assert process.wait(pod.spec["terminationGracePeriodSeconds"]) == 0
    statuses = {word["word"]: word["status"] for word in result["words"]}
    assert (statuses["remote"], statuses["film"]) == ("drifted", "stable")
    assert [path.name for path in pod.volumes["data"].iterdir()] == ["state"]

    with pod.started():
        assert json.loads(get(latest, login)) == result
        assert "\nlexdrift_messages_total 0\n" in get(pod.url("metrics", "/metrics"))


def test_an_accepted_baseline_reaches_a_running_pod_through_its_claim(tmp_path, files):
    """The steps of docs/kubernetes.md: accept into a copy, and move that over the claim's file."""
    claim, window = shutil.copytree(files, tmp_path / "claim"), tmp_path / "window.jsonl"
    window.write_text("\n".join(map(json.dumps, traffic.messages(traffic.AFTER, 400, "seen"))))
    topic = traffic.Topic()
    (tmp_path / "pod").mkdir()
    objects = render("single", {"config": topic.config()})
    pod = Pod(tmp_path / "pod", objects, claims={"lexdrift-files": claim})

    def scored_hour():
        url = f"http://{pod.addresses[9465]}/api/v1/windows/{topic.play_an_hour(traffic.AFTER)}"
        result = eventually("a result", lambda: json.loads(get(url)))
        remote = next(word for word in result["words"] if word["word"] == "remote")
        return result["baseline"]["accepted"], remote["status"]

    with pod.started():
        assert scored_hour() == (0, "drifted")
        accept = ["accept", claim / "baseline.lexdrift", window, "--all", "--reason=known"]
        run(LEXDRIFT, *accept, "--model", claim / "model", "-o", claim / "new.lexdrift")
        (claim / "new.lexdrift").replace(claim / "baseline.lexdrift")
        eventually("the reload", lambda: "reloaded" in (tmp_path / "pod/log").read_text())
        assert scored_hour() == (1, "minor")


@pytest.fixture
def download(tmp_path):
    """Runs the init container against a server that wants TOKEN. Gives its outcome and its file."""
    (tmp_path / "upload").write_text("a baseline")

    def download(token, contents):
        secret = {"header": f"Authorization: Bearer {token}", "url": f"{url}/b?signature=hush"}
        baseline = {
            "url": "",
            "urlSecret": {"name": "lexdrift-baseline", "key": "url"},
            "sha256": hashlib.sha256(contents).hexdigest(),
        }
        secrets = {"lexdrift-baseline": secret, "lexdrift-kafka": {}}
        pod = Pod(tmp_path, render("replicated", {"baseline": baseline}), secrets)
        return pod.initialise(), pod.volumes["baseline"] / "baseline.lexdrift"

    with serving(file_server(tmp_path / "upload", TOKEN)) as url:
        yield download


def test_a_downloaded_baseline_is_private(download):
    done, file = download(TOKEN, b"a baseline")
    assert (done.returncode, file.read_text()) == (0, "a baseline")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("token", "contents", "message"),
    [("expired", b"a baseline", "check baseline.url"), (TOKEN, b"another", "does not match")],
)
def test_a_bad_download_stops_the_pod_and_prints_no_secret(download, token, contents, message):
    done, file = download(token, contents)
    assert done.returncode != 0 and message in done.stderr and not file.exists()
    assert token not in done.stderr and "hush" not in done.stderr
