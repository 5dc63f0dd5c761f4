"""Times, durations and counts as a caregiver reads them."""


def clock_time(minutes_after_midnight: float) -> str:
    hour, minute = divmod(round(minutes_after_midnight) % (24 * 60), 60)
    return f"{hour:02}:{minute:02}"


def duration(minutes: float) -> str:
    hours, rest = divmod(round(minutes), 60)
    if not hours:
        return f"{rest} min"
    return f"{hours} h {rest} min" if rest else f"{hours} h"


def count(number: float, noun: str) -> str:
    return f"{round(number)} {noun}{'' if round(number) == 1 else 's'}"


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 3 else f"{value:.1f}".removesuffix(".0")
