"""A server that stands where a contact's or the operator's messages arrive."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Webhook(ThreadingHTTPServer):
    """Keeps what is posted to each path. A path answers with its status, or not at all while it is `held`."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), WebhookHandler)
        self.requests = []
        self.statuses = {}
        self.held = set()
        self.released = threading.Event()

    def url(self, path, scheme="json"):
        return f"{scheme}://127.0.0.1:{self.server_port}/{path}"

    def got(self, path):
        return [body for to, body in self.requests if to == path]

    def paths(self):
        return [to for to, _ in self.requests]

    def handle_error(self, request, client_address):
        pass  # the sender was killed


class WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        path = self.path.strip("/")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((path, json.loads(body or "{}")))
        if path in self.server.held:
            self.server.released.wait()
        self.send_response(self.server.statuses.get(path, 200))
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
