"""`fetch`, against a real server on loopback."""

import contextlib
import gzip
import http.server
import threading
import tracemalloc

import pytest

from readbudget import FetchError, Runtime, cell, effect, fetch, snapshot
from support import report_of

PAGES = {
    "/menu": (200, "application/json", b'{"dishes": ["pho"]}'),
    "/words": (200, "text/plain; charset=latin-1", "café".encode("latin-1")),
    "/broken": (200, "application/json", b'{"dishes": '),
    "/large": (200, "text/plain", b"x" * 5000),
    "/missing": (404, "text/plain", b"no"),
    "/version": (200, "text/plain", b"1.10"),
    "/null": (200, "text/plain", b"null"),
    "/nothing": (204, "application/json", b""),
    "/lines": (200, "application/x-ndjson", b"1\n2\n"),
    "/latin": (200, "application/json; charset=latin-1", '["café"]'.encode("latin-1")),
    "/marked": (200, "application/json; charset=utf-8", "[1]".encode("utf-8-sig")),
    "/capitals": (200, "Application/JSON", b"[1]"),
    "/problem": (200, "application/problem+json", b"[1]"),
    "/packed": (200, "application/json", gzip.compress(b"[1]")),
    "/packed/cut": (200, "text/plain", gzip.compress(b"words" * 9)[:-9]),
    "/packed/large": (200, "text/plain", gzip.compress(bytes(20_000_000))),
    "/moved": (302, "text/plain", bytes(20_000_000)),
    "/circle": (302, "text/plain", b""),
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
                self.send_header("Location", "/menu" if self.path == "/moved" else self.path)
                if self.path.startswith("/packed"):
                    self.send_header("Content-Encoding", "gzip")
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


@pytest.mark.parametrize(
    ("path", "result"),
    list(
        {
            "/menu": {"dishes": ["pho"]},
            "/words": "café",
            "/version": "1.10",
            "/null": "null",
            "/nothing": None,
            "/lines": "1\n2\n",
            "/latin": ["café"],
            **{path: [1] for path in ("/marked", "/capitals", "/problem", "/packed")},
        }.items()
    ),
)
def test_the_content_type_says_whether_a_body_is_json_or_text(server, path, result):
    state = states(lambda: cell(server + path))
    assert (state.result, state.error) == (result, None)


@pytest.mark.parametrize(
    ("path", "options", "words"),
    [
        ("/missing", {}, "answered 404"),
        ("/broken", {}, "broken JSON"),
        ("/dropped", {}, "could not be fetched"),
        ("/cut", {}, "could not be fetched"),
        ("/packed/cut", {}, "cut short"),
        ("/circle", {}, "redirected more than 20 times"),
        ("/slow", {"timeout": 0.2}, "did not answer within 0.2 s"),
        ("/large", {"max_bytes": 4999}, "more than 4,999 bytes"),
    ],
)
def test_a_failed_request_is_the_resources_error(server, path, options, words):
    state = states(server + path, **options)
    assert state.result is None
    assert isinstance(state.error, FetchError)
    assert words in str(state.error)


def test_max_bytes_holds_against_compression_and_the_body_of_a_redirect(server):
    states(server + "/menu")  # so that imports are not measured
    tracemalloc.start()
    try:
        packed = states(server + "/packed/large", max_bytes=100_000)
        moved = states(server + "/moved", max_bytes=100_000)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "more than 100,000 bytes" in str(packed.error)
    assert moved.result == {"dishes": ["pho"]}
    assert peak < 20_000_000 / 4


@pytest.mark.parametrize("password", ["secret", "secret@secret", "secret/secret"])
def test_no_error_shows_a_password(server, password):
    url = server.replace("//", f"//ann:{password}@") + "/missing"
    error = states(url).error
    assert "ann:***@127.0.0.1" in str(error)
    assert "secret" not in f"{error} {error.__cause__} {error.__context__}"
    assert "secret" not in str(report_of(lambda: effect(fetch(url).get) or []))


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
