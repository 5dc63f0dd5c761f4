"""A care watch's end of the connection, and frames for it to send."""

import socket

from hearthwatch.clock import to_datetime
from hearthwatch.protocols.care_watch.frames import Frame, FrameSplitter

DEVICE_ID = "7000000001"


def report(time, word="UD_LTE", rssi=None, status=0, place=None, steps=0):
    fix = f"A,{place[0]},N,{place[1]},E" if place else "V,0.0,N,0.0,E"
    networks = "".join(f",wifi,{name},{level}" for name, level in (rssi or {}).items())
    head = f"{word},{to_datetime(time):%d%m%y,%H%M%S},{fix},0.0,0,0,0,90,80,{steps},0,{status:08X}"
    return f"{head},0,0,{len(rssi or ())}{networks},0.0"


class Wrist:
    def __init__(self, port, device_id=DEVICE_ID):
        self.device_id = device_id
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.got = []
        self._splitter = FrameSplitter()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, *contents):
        self.socket.sendall(
            b"".join(Frame("3G", self.device_id, None, c.encode()).to_bytes() for c in contents)
        )
        return self

    def wait_for(self, content):
        """Take it from what has come, once it has. None waits for the connection to be closed."""
        while content not in self.got:
            try:
                data = self.socket.recv(65536)
            except ConnectionResetError:
                data = b""
            self.got += [frame.content.decode() for frame in self._splitter.feed(data)] if data else [None]
            assert data or content is None, f"closed before {content}"
        self.got.remove(content)
        return self
