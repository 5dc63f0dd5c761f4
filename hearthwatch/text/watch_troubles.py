"""What is wrong with a watch, and what to do about it."""

from hearthwatch.clock import DAY
from hearthwatch.domain.watch_troubles import WatchTrouble
from hearthwatch.text.phrases import length

UNSET_CLOCK = 365 * DAY  # a clock so far out has never been set


def describe_trouble(trouble: WatchTrouble, now: int) -> tuple[str, str]:
    """A sentence for what is so, and one for the remedy."""
    watch, lasted = _name(trouble.watch_id, trouble.label), length(max(now - (trouble.since or now), 0))
    times = "once" if trouble.amount == 1 else f"{trouble.amount:,} times in {lasted}"
    match trouble.kind:
        case "refused":
            return f"{watch} was refused {times}: {trouble.detail}.", "Check its settings, or pair it again."
        case "unreadable":
            return f"{watch} sent scans that were left out, {times}: {trouble.detail}.", "Update its app."
        case "stuck":
            said = f"{watch}'s radio is stuck: for {lasted}, each scan has been empty or a copy of the last."
            return said, "Restart it, and check that its Wi-Fi is on and that it may scan."
        case "clock":
            return f"{watch}'s clock is {_error(trouble)}, so its scans cannot be used.", "Set its clock."
        case "corrected":
            return f"{watch}'s clock is {_error(trouble)}.", "Its times are being corrected."
        case "waiting":
            said = f"Messages that this server could not read or work out are waiting: {trouble.amount:,}."
            return said, "They are tried again every minute. Upgrade every part of Hearthwatch."
        case "location":
            said = f"{watch} has given its location as {trouble.detail} for {lasted}, which is now ignored."
            return said, "Clear the location in its scanner."
        case "not_followed":
            followed = _name(trouble.followed_id, trouble.followed_label)
            said = f"Two watches are sending. {followed} seems to be the one worn, and is followed."
            return said, f"{watch} is not: revoke it if it is no longer used."


def _name(watch_id: int | None, label: str | None) -> str:
    return "The watch" if watch_id is None else f"Watch {watch_id}" + (f" ({label})" if label else "")


def _error(trouble: WatchTrouble) -> str:
    if abs(trouble.amount) > UNSET_CLOCK:
        return "years out"
    return f"{length(abs(trouble.amount))} {'fast' if trouble.amount > 0 else 'slow'}"
