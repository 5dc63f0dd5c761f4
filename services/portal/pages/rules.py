"""A resident's alert rules: each limit in force, how often it fired, and what another would have done."""

from dataclasses import replace
from datetime import time
from urllib.parse import urlencode

import msgspec
from litestar.status_codes import HTTP_400_BAD_REQUEST

from hearthwatch.actions.tuning import tune
from hearthwatch.alerts.preview import PREVIEW_DAYS, would_have_raised
from hearthwatch.clock import DAY
from hearthwatch.errors import InputError
from hearthwatch.rules.backtest import WouldRaise
from hearthwatch.rules.limits import limits_of
from hearthwatch.rules.registry import MUTABLE, RULES, TITLES
from hearthwatch.rules.tuning import RANGES, Tuning
from hearthwatch.rules.typed_limits import with_limits
from hearthwatch.store.alerts.alert_search import count_by_kind
from hearthwatch.store.alerts.tunings import read_learned_profile, read_tuning
from hearthwatch.store.people import households
from hearthwatch.text.limits_in_force import limits_in_force

from ..formats import hh_mm
from ..forms import Form
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

LIMITS = {
    "bathroom_minutes": "Longest stay in a bathroom",
    "stay_minutes": "Longest stay in any other room by day",
    "silence_minutes": "Longest silence from the watch",
    "up_by": "Should be up by",
    "home_by": "Should be home by",
    "night_from": "The night begins at",
    "night_until": "The night ends at",
    "night_moves": "Most moves between rooms in a night",
}

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/rules", record="viewed the alert rules", access=Access.MEMBER)
def rules_page(context: RequestContext, resident_id: int) -> Reply:
    """Whoever answers an alert may read its rule. Only an administrator gets the form."""
    db = context.db
    resident, tuning = households.resident(db, resident_id), read_tuning(db, resident_id)
    limits = limits_of(read_learned_profile(db, resident_id), tuning)
    kinds = [room.kind for room in households.rooms(db, resident.home_id) if not room.dropped]
    return context.show(
        "rules.html",
        resident=resident,
        saved=_as_typed(tuning),
        typed=context.form.values if context.refusal or context.form["unsaved"] else _as_typed(tuning),
        kinds=TITLES,
        rules=RULES,
        mutable=MUTABLE,
        labels=LIMITS,
        inputs={name: _input(name) for name in LIMITS},
        in_force=limits_in_force(limits, kinds),
        learned=limits.learned,
        fired=count_by_kind(db, resident_id, context.now - PREVIEW_DAYS * DAY, context.now),
        days=PREVIEW_DAYS,
    )


@routes.get("/residents/{resident_id:int}/rules/preview", record="tried out other alert rules")
def preview_page(context: RequestContext, resident_id: int) -> Reply:
    db = context.db
    resident, tuning = households.resident(db, resident_id), read_tuning(db, resident_id)
    try:
        tried = with_limits(tuning, _changes(context.form))
    except InputError as error:
        again = rules_page(replace(context, refusal=error), resident_id)
        again.status_code = HTTP_400_BAD_REQUEST
        return again
    (before, after), days_with_data = would_have_raised(db, resident_id, [tuning, tried], context.now)
    return context.show(
        "rules_preview.html",
        resident=resident,
        timezone=households.home(db, resident.home_id).timezone,
        saved=_as_typed(tuning),
        tried=_as_typed(tried),
        labels=LIMITS,
        kinds=TITLES,
        before=before,
        after=after,
        gained=_only_among(after, before),
        lost=_only_among(before, after),
        fired=count_by_kind(db, resident_id, context.now - PREVIEW_DAYS * DAY, context.now),
        days=PREVIEW_DAYS,
        days_with_data=days_with_data,
        back=f"/residents/{resident_id}/rules?{urlencode(_as_typed(tried) | {'unsaved': 'yes'})}",
    )


@routes.post("/residents/{resident_id:int}/rules", rules_page)
def save_rules(context: RequestContext, resident_id: int) -> Reply:
    tune(context.db, context.actor, resident_id, _changes(context.form))
    return context.done(f"/residents/{resident_id}/rules", "Saved. They apply from the next check.")


def _only_among(these: list[WouldRaise], those: list[WouldRaise]) -> list[WouldRaise]:
    """One that would only come sooner or later counts too, since that is what a limit decides."""
    theirs = {(alert.time, alert.kind) for alert in those}
    return [alert for alert in these if (alert.time, alert.kind) not in theirs]


def _changes(form: Form) -> dict[str, str]:
    muted = " ".join(kind for kind in MUTABLE if form.optional(f"mute_{kind}"))
    ask_first = "no" if form.optional("never_ask") else ""
    return {name: form[name] for name in LIMITS} | {"muted": muted, "ask_first": ask_first}


def _as_typed(tuning: Tuning) -> dict[str, str]:
    """The form's fields that are not empty."""
    given = {name: value for name, value in msgspec.structs.asdict(tuning).items() if value is not None}
    limits = {name: hh_mm(value) if isinstance(value, time) else str(value) for name, value in given.items()}
    ticks = [f"mute_{kind}" for kind in sorted(tuning.muted)] + ["never_ask"] * (not tuning.ask_first)
    return {name: limits[name] for name in LIMITS if name in limits} | dict.fromkeys(ticks, "on")


def _input(name: str) -> dict[str, object]:
    """The attributes with which a browser holds a setting to its type and range."""
    if name not in RANGES:
        return {"type": "time"}
    least, most = RANGES[name]
    return {"type": "number", "min": least, "max": most, "placeholder": f"Learned; or {least} to {most}"}
