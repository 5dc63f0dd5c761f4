"""A server on loopback that stands for the hosted providers, and refuses what their documentation does."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import httpx
import pytest
import requests

TWILIO_ACCOUNT = "AC" + "0" * 32
PLIVO_ACCOUNT, PLIVO_TOKEN = "MA" + "X" * 18, "t" * 40
ROUTING_KEY = "r" * 32

TWILIO = f"twilio://{TWILIO_ACCOUNT}:{'a' * 32}@15550100100"
PLIVO = f"plivo://{PLIVO_ACCOUNT}@{PLIVO_TOKEN}/15550100100"
PAGERDUTY = f"pagerduty://{ROUTING_KEY}@unused"
PUSHOVER = f"pover://{'u' * 30}@{'t' * 30}"
GOTIFY = "gotifys://gotify.test/token"


class Providers(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.texts = []  # (number, words)
        self.calls = []  # (number, what is said)
        self.priorities = []
        self.incidents = []  # every one that was opened, as {"key", "open"}
        self.changes = []
        self.down = set()  # the last parts of paths that answer 503

    def answer(self, address, user, fields):
        twilio = f"api.twilio.com/2010-04-01/Accounts/{user}"
        return {
            f"{twilio}/Messages.json": self.twilio_text,
            f"{twilio}/Calls.json": self.twilio_call,
            f"api.plivo.com/v1/Account/{user}/Message/": self.plivo_text,
            "events.pagerduty.com/v2/enqueue": self.pagerduty_event,
            "events.pagerduty.com/v2/change/enqueue": self.pagerduty_change,
            "api.pushover.net/1/messages.json": self.push,
            "gotify.test/message": self.push,
        }[address](fields)

    def twilio_text(self, fields):
        assert fields["From"][0] == fields["To"][0] == "+"
        assert len(fields["Body"]) <= 1600
        self.texts.append((fields["To"], fields["Body"]))
        return 201

    def twilio_call(self, fields):
        assert fields["From"][0] == fields["To"][0] == "+"
        assert len(fields["Twiml"]) <= 4000
        script = ElementTree.fromstring(fields["Twiml"])
        assert {element.tag for element in script.iter()} == {"Response", "Say"}
        self.calls.append((fields["To"], " ".join(script.itertext())))
        return 201

    def plivo_text(self, fields):
        assert fields["src"]
        assert len(fields["text"]) <= 1600
        self.texts.append((fields["dst"], fields["text"]))
        return 202

    def pagerduty_event(self, fields):
        assert fields["routing_key"] == ROUTING_KEY
        key = fields.get("dedup_key", object())
        incident = {"key": key, "open": True}
        if fields["event_action"] == "trigger":
            assert len(fields["payload"]["summary"]) <= 1024
            if incident not in self.incidents:
                self.incidents.append(incident)
        elif fields["event_action"] == "resolve" and incident in self.incidents:
            self.incidents[self.incidents.index(incident)]["open"] = False
        return 202

    def pagerduty_change(self, fields):
        assert fields["routing_key"] == ROUTING_KEY
        assert len(fields["payload"]["summary"]) <= 1024
        self.changes.append(fields["payload"]["summary"])
        return 202

    def push(self, fields):
        assert fields["message"]
        self.priorities.append(int(fields["priority"]))
        return 200


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        fields = json.loads(body) if "json" in self.headers["Content-Type"] else dict(parse_qsl(body))
        scheme, _, secret = self.headers.get("Authorization", "").partition(" ")
        user = base64.b64decode(secret).decode().partition(":")[0] if scheme == "Basic" else None
        try:
            down = self.path.rpartition("/")[2] in self.server.down
            status = 503 if down else self.server.answer(self.path[1:], user, fields)
        except (AssertionError, KeyError):
            status = 400
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


@pytest.fixture
def providers(monkeypatch):
    """While it is in use, every HTTPS request goes to it instead, with the host as the start of the path."""
    server = Providers()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    real_request, real_post = requests.Session.request, httpx.post

    def local(url):
        return url.replace("https://", f"http://127.0.0.1:{server.server_port}/", 1)

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(
        requests.Session,
        "request",
        lambda self, method, url, **more: real_request(self, method, local(url), **more),
    )
    monkeypatch.setattr(httpx, "post", lambda url, **more: real_post(local(url), **more))
    yield server
    server.shutdown()
    server.server_close()
