"""The ways in which the gateway says no."""


class RefusalError(Exception):
    """Nothing of the request was accepted."""

    def __init__(self, status: int, reason: str, detail: str, retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.reason = reason  # the metric's label
        self.detail = detail
        self.retry_after = retry_after  # seconds

    @property
    def headers(self) -> dict[str, str]:
        asking = {"WWW-Authenticate": "Bearer"} if self.status == 401 else {}
        return asking if self.retry_after is None else asking | {"Retry-After": str(self.retry_after)}


def unavailable(what: str) -> RefusalError:
    return RefusalError(503, "unavailable", f"{what}; keep the scans and send them again", retry_after=10)
