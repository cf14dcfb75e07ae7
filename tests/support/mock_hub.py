"""A model hub on loopback, which speaks enough of the protocol for the real client."""

import hashlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

from sentence_models import as_bytes

DROP = "drop"  # the connection, without an answer


class MockHub(HTTPServer):
    """It serves one model, under any name."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits = {}
        self.main = None
        self.is_mirror = True  # it knows no revision but main, and its 404 has no error code
        self.is_down = False
        self.faults = {}  # by file: a status, or DROP
        self.requests = []
        self.on_request = lambda file: None

    def publish(self, files, commit="a" * 40):
        self.commits[commit] = files
        self.main = commit


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._start_answer()

    def do_GET(self):
        self.wfile.write(self._start_answer())

    def _start_answer(self):
        hub = self.server
        revision, _, file = unquote(self.path).partition("/resolve/")[2].partition("/")
        hub.requests.append((revision, file))
        hub.on_request(file)
        commit = hub.main if revision == "main" else None if hub.is_mirror else revision
        if hub.is_down or hub.faults.get(file) == DROP:
            return b""
        if file in hub.faults:
            return self._send(hub.faults[file], {})
        if file in hub.commits.get(commit, {}):
            body = as_bytes(hub.commits[commit][file])
            etag = hashlib.sha256(body).hexdigest()
            return self._send(200, {"X-Repo-Commit": commit, "ETag": f'"{etag}"'}, body)
        if hub.is_mirror:
            return self._send(404, {})
        if commit not in hub.commits:
            return self._send(404, {"X-Error-Code": "RevisionNotFound"})
        return self._send(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})

    def _send(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass
