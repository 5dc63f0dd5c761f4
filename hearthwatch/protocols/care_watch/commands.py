"""All that is ever sent to a watch. The link is not encrypted, so none of it is personal.

The protocol can also listen in, take a picture and switch the watch off. Those commands are left out.
"""

from enum import StrEnum

from hearthwatch.protocols.care_watch.reports import is_alarm

REPORT_SECONDS = 60  # while it moves. At rest it sends only heartbeats
STATUS_SMS = "pw,123456,ts#"  # which a watch answers with its id, if it still has the factory's password
QUESTION = "Are you all right? Please move about"

# Sent on each connection: the report interval, and the fall and taken-off alarms on.
SETTINGS = (b"UPLOAD,%d" % REPORT_SECONDS, b"FALLDOWN,1,0", b"REMOVE,1")


class WatchCommand(StrEnum):
    REPORT = "report"  # now, and about every 20 s for three minutes
    ASK = "ask"  # show the question
    RING = "ring"  # for a minute


CONTENTS = {
    WatchCommand.REPORT: b"CR",
    WatchCommand.ASK: b"MESSAGE," + QUESTION.encode("utf-16-be").hex().encode(),
    WatchCommand.RING: b"FIND",
}

# The last is to a part of a voice message: it is discarded, but would be sent again if unanswered.
_REPLIES = {b"LK": b"LK", b"INIT": b"INIT,1", b"TKQ": b"TKQ", b"TKQ2": b"TKQ2", b"JXTK": b"JXTKR,1"}


def reply_to(content: bytes) -> bytes | None:
    """The content of the answer that a watch waits for, if it waits for one."""
    return b"AL" if is_alarm(content) else _REPLIES.get(content.partition(b",")[0])


def pointing_sms(host: str, port: int) -> str:
    """The text message that points a watch at a server."""
    return f"pw,123456,ip,{host},{port}#"
