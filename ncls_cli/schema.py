"""Dataclasses from TOML or JSON tables, with unknown keys and wrong types refused by name."""

import json
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar, cast, get_args, get_type_hints

from ncls_cli.errors import BadSetting

T = TypeVar("T")

_EXPECTED = {
    **{"int_type": "a whole number", "float_type": "a number", "finite_number": "a number"},
    **{"bool_type": "true or false", "string_type": "a string", "list_type": "a list"},
    **{"tuple_type": "a list", "dict_type": "a table", "dataclass_type": "a table"},
}


def from_table(cls: type[T], table: Any) -> T:
    """Make a dataclass from a table, or raise BadSetting for its first fault."""
    from pydantic import ValidationError  # most commands read no settings, and start without it

    try:
        # Only from JSON does pydantic's strict mode take a table for a dataclass.
        return _adapter(cast(Any, cls)).validate_json(json.dumps([table], default=str))[0]
    except ValidationError as error:
        raise BadSetting(_explain(cls, error.errors()[0])) from None


@cache
def _adapter(cls: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
    return TypeAdapter(list[cls], config=config)  # a bare dataclass would not take the config


def _explain(cls: Any, fault: Any) -> str:
    path = fault["loc"][1:]
    where = ".".join(map(str, path))
    if fault["type"] == "missing":
        return f'"{where}" is missing'
    if fault["type"] == "unexpected_keyword_argument":
        for key in path[:-1]:
            cls = get_args(cls)[-1] if get_args(cls) else get_type_hints(cls)[key]
        close = get_close_matches(path[-1].lower(), names := get_type_hints(cls), n=1)
        hint = f'did you mean "{close[0]}"?' if close else f"the settings are: {', '.join(names)}"
        return f'unknown setting "{where}"; {hint}'
    expected = _EXPECTED.get(fault["type"], fault["msg"].removeprefix("Input should be "))
    return f'"{where}" must be {expected}, not {fault["input"]!r}'
