"""Where the init container's script sends its secret header."""

import os
from http.server import BaseHTTPRequestHandler

from support import CHART, attempt, serving


def server(redirects, keys):
    """A handler that redirects the paths in `redirects`, and notes each path's key in `keys`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            keys[self.path] = self.headers["X-Api-Key"]
            self.send_response(302 if self.path in redirects else 200)
            if self.path in redirects:
                self.send_header("Location", redirects[self.path])
            self.end_headers()
            self.wfile.write(self.path.encode())

    return Handler


def fetch(url, file):
    variables = {"URL": url, "FILE": str(file), "SHA256": "", "HEADER": "X-Api-Key: hush"}
    return attempt("sh", CHART / "files/fetch-baseline.sh", env=os.environ | variables)


def test_the_header_follows_a_redirect_only_within_its_server(tmp_path):
    keys = {}
    with (
        serving(server({"/storage": "/blob"}, keys)) as storage,
        serving(server({"/latest": "/v2", "/v2": f"{storage}/storage"}, keys)) as front,
    ):
        done = fetch(f"{front}/latest", tmp_path / "baseline")
    assert (done.returncode, (tmp_path / "baseline").read_text()) == (0, "/blob")
    assert keys == {"/latest": "hush", "/v2": "hush", "/storage": None, "/blob": None}


def test_a_redirect_in_a_circle_or_to_a_file_gives_no_baseline(tmp_path):
    (tmp_path / "local").write_text("not a download")
    with serving(server({"/circle": "/circle", "/file": f"file://{tmp_path}/local"}, {})) as url:
        for path in ["/circle", "/file"]:
            done = fetch(url + path, tmp_path / "baseline")
            assert done.returncode != 0 and "check baseline.url" in done.stderr
            assert not (tmp_path / "baseline").exists()
