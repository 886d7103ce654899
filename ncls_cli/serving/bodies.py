"""The JSON of the /v1 routes: reading a request, and describing it for /openapi.json."""

import json
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException

from ncls_cli.errors import BadRecord, require
from ncls_cli.jsonl import Record, as_record, parse_prefix
from ncls_cli.resident import Overrides
from ncls_cli.schema import from_table

MAX_RECORDS = 10_000

_SIZE: Record = {"type": "integer", "minimum": 1}
_LANGUAGE: Record = {"type": "string", "examples": ["zh"]}


@dataclass(frozen=True)
class CheckOverrides(Overrides):
    translation: bool = False


def read_body(body: bytes, kind: type[Overrides]) -> tuple[list[Record], Overrides]:
    """The records and the options. Numbers are kept exactly, as the commands keep them."""
    table = _parse(body)
    records = table.pop("records", None)
    require(
        isinstance(records, list) and all(isinstance(each, dict) for each in records),
        '"records" must be a list of objects, such as [{"document": "..."}]',
    )
    if len(records) > MAX_RECORDS:
        raise HTTPException(413, f"the request has over {MAX_RECORDS:,} records")
    return records, from_table(kind, table)


def _parse(body: bytes) -> Record:
    try:
        text = body.decode("utf-8-sig").strip()
        table, end = parse_prefix(text, 0)
    except UnicodeDecodeError:
        raise BadRecord("the body is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise BadRecord(f"the body is not valid JSON ({error})") from None
    if end < len(text) or not isinstance(table, dict):
        raise BadRecord('the body must be one JSON object, such as {"records": [...]}')
    return as_record(table, text)


def describe(example: Record, **more_options: Record) -> dict[str, Any]:
    """A route's request and replies in OpenAPI, which FastAPI cannot tell from its function."""
    records = {"type": "array", "items": {"type": "object"}, "maxItems": MAX_RECORDS}
    sizes = dict.fromkeys(("sentences", "max_length"), _SIZE)
    languages = dict.fromkeys(("source_lang", "target_lang"), _LANGUAGE)
    request = _json(records=records, **sizes, **languages, **more_options)
    request["application/json"]["example"] = {"records": [example]}
    done = "A record for each one sent, in order, with `error` if it failed."
    return {
        "requestBody": {"required": True, "content": request},
        "responses": {
            "200": {"description": done, "content": _json(records=records)},
            "4XX": {"description": "Refused.", "content": _json(error={"type": "string"})},
        },
    }


def _json(**properties: Record) -> dict[str, Any]:
    """An object whose first property is the one that it must have."""
    schema = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return {"application/json": {"schema": schema | {"additionalProperties": False}}}
