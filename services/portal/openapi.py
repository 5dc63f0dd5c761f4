"""The API's description of itself, made from its routes and the types that it publishes."""

import re
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType
from typing import Any, NamedTuple

import msgspec

from hearthwatch.alerts.lifecycle import MAX_NOTE_CHARACTERS

from . import api
from .api_records import Alerts, AlertWithEvents, Days, Error, Resident, Residents, Stays
from .request_context import Reply, RequestContext, json_reply
from .routing import Access, Route, Routes, View

Json = dict[str, Any]

routes = Routes(Access.ANYONE)


class Operation(NamedTuple):
    summary: str
    answer: type[msgspec.Struct]
    query: Mapping[str, Json] = MappingProxyType({})


_DATES = {name: {"type": "string", "format": "date"} for name in ("from", "to")}
_OPERATIONS: dict[View, Operation] = {
    api.list_residents: Operation("The team's residents, in order of need", Residents),
    api.get_resident: Operation("A resident's status and presence", Resident),
    api.list_stays: Operation(f"Stays on at most {api.MOST_DAYS_OF_STAYS} local dates", Stays, _DATES),
    api.list_days: Operation(f"At most {api.MOST_DAYS} finished days", Days, _DATES),
    api.list_alerts: Operation(
        "Alerts, newest first",
        Alerts,
        {
            "unresolved": {"type": "boolean"},
            "limit": {
                "type": "integer",
                "minimum": 1,
                "maximum": api.MOST_ALERTS,
                "default": api.USUAL_ALERTS,
            },
        },
    ),
    api.get_alert: Operation("An alert, and all that has happened to it", AlertWithEvents),
    api.acknowledge: Operation("Say that you are on it; a repeat changes nothing", AlertWithEvents),
    api.resolve: Operation("End it; a repeat changes nothing", AlertWithEvents),
}
_NOTE = {
    "type": "object",
    "properties": {"note": {"type": "string", "description": f"At most {MAX_NOTE_CHARACTERS} characters."}},
    "additionalProperties": False,
}
_FAILURES = {
    "400": "A parameter is wrong; the error names it.",
    "401": "The token is missing, wrong, expired or revoked.",
    "404": "There is no such thing, or it is another team's.",
    "413": "The body is too large.",
    "503": "The database is down, so nothing is known. This never means that all is well.",
}


@routes.get("/api/v1/openapi.json")
def describe(context: RequestContext) -> Reply:
    return json_reply(_document())


@cache
def _document() -> Json:
    answers = [Error, *(operation.answer for operation in _OPERATIONS.values())]
    _, schemas = msgspec.json.schema_components(answers, ref_template="#/components/schemas/{name}")
    return {
        "openapi": "3.1.0",
        "info": {"title": "Hearthwatch API", "version": "1"},
        "security": [{"account": []}],
        "paths": {
            route.path.replace(":int", ""): {route.method.lower(): _described(route)} for route in api.routes
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"account": {"type": "http", "scheme": "bearer"}},
        },
    }


def _described(route: Route) -> Json:
    summary, answer, query = _OPERATIONS[route.view]
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "integer"}}
        for name in re.findall(r"{(\w+):int}", route.path)
    ]
    in_query = [{"name": name, "in": "query", "schema": schema} for name, schema in query.items()]
    failures = {status: _response(Error, why) for status, why in _FAILURES.items()}
    body = {"requestBody": {"content": {"application/json": {"schema": _NOTE}}}}
    return {
        "summary": summary,
        "parameters": in_path + in_query,
        **(body if route.method == "POST" else {}),
        "responses": {"200": _response(answer, "Done."), **failures},
    }


def _response(body: type[msgspec.Struct], description: str) -> Json:
    schema = {"$ref": f"#/components/schemas/{body.__name__}"}
    return {"description": description, "content": {"application/json": {"schema": schema}}}
