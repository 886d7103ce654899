"""Dataclasses from TOML or JSON tables, with unknown keys and wrong types refused by name."""

import math
from dataclasses import MISSING, fields, is_dataclass
from difflib import get_close_matches
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from ncls_cli.errors import BadSetting

T = TypeVar("T")

_TYPE_NAMES = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "a string",
    list: "a list",
    dict: "a table",
}


def from_table(cls: type[T], table: Any, where: str = "") -> T:
    """`where` is the dotted path of the table, for messages."""
    assert is_dataclass(cls)
    _expect(isinstance(table, dict), table, where or "the top level", "a table")
    prefix = f"{where}." if where else ""
    hints = get_type_hints(cls)
    for key in table:
        if key not in hints:
            close = get_close_matches(key.lower(), hints, n=1)
            hint = f'did you mean "{close[0]}"?' if close else f"there are: {', '.join(hints)}"
            raise BadSetting(f'unknown setting "{prefix}{key}"; {hint}')
    for field in fields(cls):
        if field.name not in table and field.default is field.default_factory is MISSING:
            raise BadSetting(f'"{prefix}{field.name}" is missing')
    return cls(**{key: _convert(hints[key], value, prefix + key) for key, value in table.items()})


def require(condition: bool, message: str) -> None:
    if not condition:
        raise BadSetting(message)


def _convert(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        (wanted,) = (argument for argument in arguments if argument is not NoneType)
        return None if value is None else _convert(wanted, value, where)
    if origin is Literal:
        _expect(value in arguments, value, where, "one of " + ", ".join(arguments))
        return value
    if isinstance(hint, type) and is_dataclass(hint):
        return from_table(hint, value, where)
    if hint is float and type(value) is int:
        return float(value)
    kind = origin or hint
    fits = type(value) is kind and (kind is not float or math.isfinite(value))
    _expect(fits, value, where, _TYPE_NAMES[kind])
    if origin is list:
        return [_convert(arguments[0], item, f"{where}[{i}]") for i, item in enumerate(value)]
    if origin is dict:
        return {key: _convert(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    return value


def _expect(fits: bool, value: Any, where: str, wanted: str) -> None:
    require(fits, f'"{where}" must be {wanted}, not {value!r}')
