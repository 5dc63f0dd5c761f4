"""A question put to the resident through their watch, shortly before an alert would fall due."""

from msgspec import Struct

from hearthwatch.clock import MINUTE

ASK_AHEAD = 8 * MINUTE  # time to wake and stand up, and for a heartbeat or two to bring the steps


class Question(Struct, frozen=True, omit_defaults=True):
    """The latest one. Times are by the watch's clock."""

    kind: str  # of the alert that was about to fall due
    since: int  # the start of the stay that it is about
    asked_at: int
    spoken: bool  # false if the watch was only asked for a fresh report
    delivered: bool = False
    answered_at: int = 0  # by steps, to this question or an earlier one: a stay's limit counts from then
    open: bool = True  # until it is answered, or the alert is raised or no longer near

    @property
    def ignored(self) -> bool:
        return self.delivered and self.answered_at < self.asked_at
