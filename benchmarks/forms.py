"""The portal's routes, and a form that each action accepts, where `{…}` stands for such a thing's id."""

from datetime import timedelta
from typing import NamedTuple

from hearthwatch.clock import to_datetime, wall_clock
from hearthwatch.services.portal.app import ROUTERS
from hearthwatch.services.portal.routing import Access


class Route(NamedTuple):
    method: str
    path: str
    access: Access


ROUTES = [
    Route(method, path, handler.opt["checks"].access)
    for router in ROUTERS
    for path, handlers in router.route_handler_method_map.items()
    for method, handler in handlers.items()
    if method != "OPTIONS"
]

PASSWORD = "four plain words here"
ADDRESS = "tgram://123456789:hook-secret/987654321"  # no notifier runs, so nothing is ever sent to it
SECRET = "A" * 32  # of a second factor, whose `{code}` changes with the time
NEXT_WEEK = str(to_datetime(wall_clock()).date() + timedelta(days=7))
R = "/residents/{resident_id:int}"

FORMS = {
    "/sign-out": {},
    "/account/sessions/revoke": {},
    "/account/password": {"current": PASSWORD, "password": "five other plain words here"},
    "/account/second-factor": {"secret": SECRET, "code": "{code}", "password": PASSWORD},
    "/account/second-factor/off": {"password": PASSWORD},
    "/account/mornings": {"daily": "on", "at": "09:00"},
    "/people/{person_id:int}/mornings": {"weekly": "on", "at": "09:00"},
    "/account/tokens": {"purpose": "Rota"},
    "/account/tokens/revoke": {"token": "{token_id}"},
    "/team": {
        "name": "Kim",
        "email": "kim{account_id}@care.test",
        "role": "caregiver",
        "residents": "everyone",
    },
    "/team/{account_id:int}/invite": {},
    "/team/{account_id:int}/reinstate": {},
    "/team/{account_id:int}/lost-phone": {},
    "/team/second-factor": {"required": ""},
    "/team/{account_id:int}/role": {"role": "administrator"},
    "/team/{account_id:int}/revoke": {},
    "/alerts/{alert_id:int}": {"answer": "resolve", "anyway": "yes"},
    "/contacts": {"name": "Kim", "address": ADDRESS, "residents": "everyone"},
    "/contacts/hours": {"time_zone": "Europe/Paris", "digest": "09:00"},
    "/people/{person_id:int}": {"name": "Kim", "from": "08:00", "until": "20:00", "day_monday": "on"},
    "/people/{person_id:int}/circles": {"residents": "everyone"},
    "/people/{person_id:int}/account": {"email": "kim{person_id}@care.test", "role": "caregiver"},
    R + "/circle": {"person": "{person_id}"},
    R + "/circle/{person_id:int}/move": {"place": "1"},
    R + "/circle/{person_id:int}/remove": {},
    "/contacts/{contact_id:int}/move": {"place": "1"},
    "/contacts/{contact_id:int}/remove": {},
    "/contacts/{contact_id:int}/test": {},
    "/setup/residents": {"name": "Kim", "home": "Flat 2", "time_zone": "UTC", "rooms": "bedroom"},
    "/setup/enrol": {"files": {"sheet": b"name,timezone\nKim,Europe/London\n"}},
    "/homes/{home_id:int}": {"home": "Flat 2"},
    "/homes/{home_id:int}/rooms": {"room_2": "kitchen", "name_2": "galley", "kind_2": "living"},
    "/homes/{home_id:int}/time-zone": {"time_zone": "Europe/Paris"},
    "/homes/{home_id:int}/residents": {"name": "Kim"},
    "/watches/{watch_id:int}/revoke": {},
    R + "/pause": {"until": NEXT_WEEK},
    R + "/resume": {},
    R + "/notes": {"note": "Has a cold."},
    R + "/notes/remove": {"number": "{note_id}"},
    R + "/responder": {"next_of_kin": "Kim", "way_in": "Key at number 2", "doctor": "Dr Kim"},
    R + "/rules": {"bathroom_minutes": "45"},
    R + "/move": {"to": "{other_home_id}"},
    R + "/move/new": {"home": "Flat 3", "time_zone": "UTC", "rooms": "bedroom, hall"},
    R + "/details": {"name": "Kim"},
    R + "/charging": {"room": "bedroom", "from": "22:00", "until": "07:00"},
    R + "/watches": {},
    R + "/care-watch": {"device_id": "70{watch_id}"},
    R + "/care-watch/trial": {"trial": "button"},
    R + "/care-watch/press": {},
    R + "/survey/start": {"room": "kitchen", "watch": "{watch_id}"},
    R + "/survey/stop": {},
    R + "/survey/train": {},
    R + "/survey/rework": {},
    R + "/survey/roll-back": {"version": "1"},
    R + "/consent": {"decision": "withdrawn", "decided_by": "Kim"},
    R + "/export": {},
    R + "/erase": {"name": "Robin"},
    "/api/v1/alerts/{alert_id:int}/acknowledge": {},
    "/api/v1/alerts/{alert_id:int}/resolve": {},
}
