"""Change byheart's entry in Codex's TOML, and leave the rest as it was typed."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from byheart.common import extras

with extras.needs("mcp"):
    import tomlkit

_SERVERS = "mcp_servers"
_OURS = re.compile(rf"""\s*\[\s*["']?{_SERVERS}["']?\s*\.\s*["']?byheart["']?\s*[.\]]""")


def rewritten(text: str, wanted: Mapping[str, Any]) -> str | None:
    """Text that reads as `wanted`, if there is one.

    Neither way suits every layout: tomlkit can move other keys into a new table, and drops the comments after one
    that it removes. So each result is read back.
    """
    entry = wanted.get(_SERVERS, {}).get("byheart")
    updating = entry and "byheart" in tomllib.loads(text).get(_SERVERS, {})
    for way in (_in_place, _at_the_end) if updating else (_at_the_end, _in_place):
        with suppress(ValueError, KeyError, tomlkit.exceptions.TOMLKitError):
            result = way(text, entry)
            if {_SERVERS: {}} | tomllib.loads(result) == {_SERVERS: {}, **wanted}:
                return result
    return None


def _in_place(text: str, entry: Mapping[str, Any] | None) -> str:
    document = tomlkit.parse(text)
    servers = document.setdefault(_SERVERS, {})
    if entry is None:
        del servers["byheart"]
    else:
        servers.setdefault("byheart", {}).update(command=entry["command"], args=entry["args"])
    return tomlkit.dumps(document)


def _at_the_end(text: str, entry: Mapping[str, Any] | None) -> str:
    kept: list[str] = []
    inside = False
    for line in text.splitlines(keepends=True):
        if line.lstrip().startswith("["):
            inside = bool(_OURS.match(line))
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or line.lstrip()[:1] in ("", "#"):
            kept.append(line)
    rest = "".join(kept)
    if entry is None:
        return rest
    return (rest and rest.removesuffix("\n") + "\n\n") + tomlkit.dumps({_SERVERS: {"byheart": entry}})
