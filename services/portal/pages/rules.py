"""A resident's own limits for the live rules, and the kinds of alert that are switched off."""

from datetime import time

import msgspec

from hearthwatch.actions.tuning import tune
from hearthwatch.rules.registry import MUTABLE, TITLES
from hearthwatch.rules.tuning import RANGES
from hearthwatch.store.alerts.tunings import read_tuning
from hearthwatch.store.people import households

from ..formats import hh_mm
from ..request_context import Reply, RequestContext
from ..routing import Access, Routes

LIMITS = {
    "bathroom_minutes": "Longest stay in a bathroom, in minutes",
    "stay_minutes": "Longest stay in any other room by day, in minutes",
    "silence_minutes": "Longest silence from the watch, in minutes",
    "up_by": "Should be up by",
    "home_by": "Should be home by",
    "night_from": "The night begins at",
    "night_until": "The night ends at",
    "night_moves": "Most moves between rooms in a night",
}

routes = Routes(Access.ADMINISTRATOR)


@routes.get("/residents/{resident_id:int}/rules", record="viewed the alert rules")
def rules_page(context: RequestContext, resident_id: int) -> Reply:
    tuning = read_tuning(context.db, resident_id)
    given = {name: value for name, value in msgspec.structs.asdict(tuning).items() if value is not None}
    values = {name: hh_mm(value) if isinstance(value, time) else value for name, value in given.items()}
    return context.show(
        "rules.html",
        resident=households.resident(context.db, resident_id),
        values=values | {f"mute_{kind}": "on" for kind in tuning.muted},
        limits={name: (label, _input(name)) for name, label in LIMITS.items()},
        kinds={kind: TITLES[kind] for kind in MUTABLE},
    )


@routes.post("/residents/{resident_id:int}/rules", rules_page)
def save_rules(context: RequestContext, resident_id: int) -> Reply:
    changes = {name: context.form[name] for name in LIMITS}
    changes["muted"] = " ".join(kind for kind in MUTABLE if context.form.optional(f"mute_{kind}"))
    tune(context.db, context.actor, resident_id, changes)
    return context.done(f"/residents/{resident_id}/rules", "Saved. They apply from the next check.")


def _input(name: str) -> dict[str, object]:
    """The attributes with which a browser holds a setting to its type and range."""
    if name not in RANGES:
        return {"type": "time"}
    least, most = RANGES[name]
    return {"type": "number", "min": least, "max": most, "placeholder": f"Learned; or {least} to {most}"}
