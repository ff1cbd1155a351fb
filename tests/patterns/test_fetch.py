"""`fetch`, against a real server on loopback."""

import contextlib
import http.server
import threading

import pytest

from readbudget import FetchError, Runtime, cell, effect, fetch, snapshot
from support import report_of

PAGES = {
    "/menu": (200, "application/json", b'{"dishes": ["pho"]}'),
    "/words": (200, "text/plain; charset=latin-1", "café".encode("latin-1")),
    "/broken": (200, "application/json", b'{"dishes": '),
    "/large": (200, "text/plain", b"x" * 5000),
    "/missing": (404, "text/plain", b"no"),
}


@pytest.fixture(scope="module")
def server():
    closing = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/slow":
                closing.wait(30)
            if self.path in (*PAGES, "/cut"):
                status, kind, body = PAGES.get(self.path, PAGES["/menu"])
                self.send_response(status)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body) + (self.path == "/cut")))
                self.end_headers()
                with contextlib.suppress(OSError):
                    self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        closing.set()
        httpd.shutdown()


def states(url, mocks=None, **options):
    seen = []
    with Runtime(allow_network=mocks is None, fetch_mocks=mocks) as runtime:

        def build():
            page = fetch(url(), **options) if callable(url) else fetch(url, **options)
            effect(lambda: seen.append(snapshot(page.get())))

        runtime.transact(build)
    assert [state.pending for state in seen] == [True, False]
    return seen[-1]


@pytest.mark.parametrize(("path", "result"), [("/menu", {"dishes": ["pho"]}), ("/words", "café")])
def test_json_is_parsed_and_other_bodies_are_text(server, path, result):
    state = states(lambda: cell(server + path))
    assert (state.result, state.error) == (result, None)


@pytest.mark.parametrize(
    ("path", "options", "words"),
    [
        ("/missing", {}, "answered 404"),
        ("/broken", {}, "broken JSON"),
        ("/dropped", {}, "could not be fetched"),
        ("/cut", {}, "could not be fetched"),
        ("/slow", {"timeout": 0.2}, "did not answer within 0.2 s"),
        ("/large", {"max_bytes": 4999}, "more than 4,999 bytes"),
    ],
)
def test_a_failed_request_is_the_resources_error(server, path, options, words):
    state = states(server + path, **options)
    assert state.result is None
    assert isinstance(state.error, FetchError)
    assert words in str(state.error)


def test_a_mock_answers_in_place_of_the_server_and_can_be_an_error(server):
    assert states(server + "/menu", {server + "/menu": [1]}).result == [1]
    assert isinstance(states(server + "/menu", {server + "/menu": FetchError("down")}).error, FetchError)


@pytest.mark.parametrize("allowed", [False, True])
def test_an_unmocked_url_fails_the_step_unless_the_network_is_allowed(server, allowed):
    def test():
        effect(fetch(server + "/menu").get)
        return []

    report = report_of(test, allow_network=allowed)
    assert report.passed == allowed
    assert allowed or "fetch_mocks" in str(report)
