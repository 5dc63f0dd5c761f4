"""Writes the JSON Schema and the OpenAPI document from the message types: `python -m schemas.generate`."""

from pathlib import Path
from typing import Any

import msgspec

from hearthwatch.protocols.messages import Message, Receipt, SurveyUpload, Upload
from hearthwatch.protocols.traccar import TraccarReceipt

_REFUSALS = {
    "400": "None of the body can be used; the error names the field. Do not send it again.",
    "401": "The token is missing, unknown or revoked.",
    "408": "The body came too slowly.",
    "413": "The body is over 32 MiB; send it in parts.",
    "415": "The Content-Encoding is neither gzip nor deflate.",
    "429": "This watch sends too much; wait for Retry-After seconds.",
    "503": "The scans could not be kept; send them again after Retry-After seconds.",
}


class Error(msgspec.Struct):
    """Why nothing of the request was accepted."""

    error: str


class Status(msgspec.Struct):
    status: str


def message_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A message on Hearthwatch's Kafka topic",
        **msgspec.json.schema(Message),
    }


def openapi() -> dict[str, Any]:
    types = Upload, SurveyUpload, Receipt, Error, Status, TraccarReceipt
    references, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    content = {t: {"application/json": {"schema": ref}} for t, ref in zip(types, references, strict=True)}

    def answer(body: type[msgspec.Struct], description: str) -> dict[str, Any]:
        return {"description": description, "content": content[body]}

    def upload(body: type[msgspec.Struct], summary: str) -> dict[str, Any]:
        return {
            "summary": summary,
            "security": [{"watch": []}],
            "requestBody": {"required": True, "content": content[body]},
            "responses": {"202": answer(Receipt, "Kept.")}
            | {c: answer(Error, d) for c, d in _REFUSALS.items()},
        }

    forward = {
        "summary": "Take a position from Traccar's JSON forwarding",
        "security": [{"traccar": []}],
        "requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}},
        "responses": {"202": answer(TraccarReceipt, "Kept, or passed over.")}
        | {code: answer(Error, _REFUSALS[code]) for code in ("400", "401", "408", "429", "503")}
        | {"413": answer(Error, "The body is over 256 KiB.")},
    }
    ready = {"200": answer(Status, "They can."), "503": answer(Error, "They cannot.")}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Hearthwatch gateway", "version": "1"},
        "paths": {
            "/v1/scans": {"post": upload(Upload, "Upload scans")},
            "/v1/surveys": {"post": upload(SurveyUpload, "Upload survey scans of one room")},
            "/v1/traccar": {"post": forward},
            "/healthz": {
                "get": {"summary": "Is it running?", "responses": {"200": answer(Status, "It is.")}}
            },
            "/readyz": {"get": {"summary": "Can uploads be kept?", "responses": ready}},
        },
        "components": {
            "schemas": components,
            "securitySchemes": {name: {"type": "http", "scheme": "bearer"} for name in ("watch", "traccar")},
        },
    }


def generated() -> dict[str, bytes]:
    """Each file's name and content."""
    documents = {"message.schema.json": message_schema(), "openapi.json": openapi()}
    return {name: msgspec.json.format(msgspec.json.encode(each)) + b"\n" for name, each in documents.items()}


if __name__ == "__main__":
    for name, content in generated().items():
        Path(__file__).with_name(name).write_bytes(content)
