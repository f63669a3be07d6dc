"""Derive a tool's schema for each model API, and the checking of its arguments, from one typed function."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from byheart.errors import InvalidInputError

Api = Literal["anthropic", "openai", "openai-chat"]
Schema = dict[str, Any]

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
_PYTHON: dict[str, type | UnionType] = {name: kind for kind, name in _TYPES.items()} | {"number": int | float}


@dataclass(frozen=True, slots=True)
class ToolResult:
    text: str
    is_error: bool = False


class Tool:
    """A function for a model to call. Its docstring describes it, and `Annotated[type, "text"]` a parameter."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.name = function, function.__name__
        self.description = " ".join((inspect.getdoc(function) or "").split())
        hints, parameters = get_type_hints(function, include_extras=True), inspect.signature(function).parameters
        self.parameters: Schema = {
            "type": "object",
            "properties": {name: _schema(hints.get(name), f"{self.name}({name})") for name in parameters},
            "required": [name for name, parameter in parameters.items() if parameter.default is parameter.empty],
        }

    def schema(self, api: Api) -> Schema:
        about = {"name": self.name, "description": self.description}
        match api:
            case "anthropic":
                return about | {"input_schema": self.parameters}
            case "openai":  # whose default, strict mode, would make every parameter required
                return {"type": "function", **about, "parameters": self.parameters, "strict": False}
            case "openai-chat":
                return {"type": "function", "function": about | {"parameters": self.parameters}}
        raise InvalidInputError(f"Unknown API. Use one of: {', '.join(get_args(Api))}.")

    def checked(self, arguments: object) -> dict[str, Any]:
        """Arguments as a model sent them, as a dict or as JSON, made fit for the function."""
        properties, required = self.parameters["properties"], self.parameters["required"]
        given = _parsed(arguments or "{}") if isinstance(arguments, str | None) else arguments
        if not isinstance(given, Mapping) or given.keys() - properties.keys():
            raise InvalidInputError(f"{self.name} takes a JSON object with only these: {', '.join(properties)}.")
        # Models send null or "" for what they mean to leave out.
        given = {
            name: value for name, value in given.items() if value is not None and (value != "" or name in required)
        }
        if missing := [name for name in required if name not in given]:
            raise InvalidInputError(f"{self.name} needs {' and '.join(missing)}. Call it again with that.")
        return {name: _value(name, value, properties[name]) for name, value in given.items()}


def _schema(hint: Any, where: str) -> Schema:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _schema(arguments[0], where) | {"description": " ".join(map(str, arguments[1:]))}
    if origin in (Union, UnionType) and len(kinds := [kind for kind in arguments if kind is not NoneType]) == 1:
        return _schema(kinds[0], where)
    if origin is Literal:
        return _schema(type(arguments[0]), where) | {"enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": _schema(arguments[0], where)}
    if (origin or hint) in _TYPES and hint is not list:
        return {"type": _TYPES[origin or hint]}
    raise InvalidInputError(
        f"{where} needs one of these types: str, int, float, bool, dict, a Literal, or a list of one."
    )


def _value(name: str, value: Any, schema: Schema) -> Any:
    kind = schema["type"]
    if isinstance(value, str) and kind != "string":  # small models quote everything
        parsed = _parsed(value)
        value = parsed if isinstance(parsed, _PYTHON[kind]) else value
    if kind == "array":
        return [_value(name, item, schema["items"]) for item in (value if isinstance(value, list) else [value])]
    if not isinstance(value, _PYTHON[kind]) or (isinstance(value, bool) and kind != "boolean"):
        raise InvalidInputError(f"{name} must be of type {kind}.")
    if value not in schema.get("enum", [value]):
        raise InvalidInputError(f"{name} must be one of: {', '.join(map(str, schema['enum']))}.")
    return value


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
