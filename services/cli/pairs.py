"""Arguments of the form NAME=VALUE."""

from collections.abc import Sequence

from hearthwatch.errors import InputError


def pairs(typed: Sequence[str] | None, option: str, example: str) -> dict[str, str]:
    """What a repeated option of the form NAME=VALUE was given."""
    for pair in typed or ():
        if "=" not in pair:
            raise InputError(f"{option} takes NAME=VALUE, such as {example}, and was given {pair!r}")
    return dict(pair.split("=", 1) for pair in typed or ())


def typed_limits(settings: Sequence[str] | None) -> dict[str, str]:
    typed = pairs(settings, "a setting", "bathroom_minutes=75")
    return {name.strip().lower(): value for name, value in typed.items()}
