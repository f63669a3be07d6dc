"""A host's settings file, in JSON or TOML: read it, change a part, and write it back in the form it had."""

import codecs
import copy
import json
import os
import re
import shutil
import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from byheart.common.home import make_private
from byheart.errors import InvalidInputError, StorageError

Table = MutableMapping[str, Any]


class Settings:
    """Change `data`, then `save`."""

    def __init__(self, path: Path) -> None:
        self.path, self._bytes = path, _read(path)
        try:
            self._text = self._bytes.decode("utf-8-sig").replace("\r\n", "\n")
            self.data: Table = self._parsed()
        except (ValueError, RecursionError) as error:
            raise self.unusable("it is not UTF-8 text" if isinstance(error, UnicodeError) else str(error)) from None
        if not isinstance(self.data, MutableMapping):
            raise self.unusable("it holds no object")
        self._before = copy.deepcopy(self.data)

    @property
    def changed(self) -> bool:
        return self.data != self._before

    def table(self, *keys: str) -> Table:
        """The table under these keys, which is created if need be."""
        table = self.data
        for key in keys:
            if not isinstance(table.setdefault(key, {}), MutableMapping):
                raise self.unusable(f"{key} is not an object")
            table = table[key]
        return table

    def set_list(self, keys: tuple[str, ...], items: list[Any]) -> None:
        """Set a list. One that this leaves empty goes, as do the tables that it alone filled."""
        if items:
            self.table(*keys[:-1])[keys[-1]] = items
        elif self.list_at(keys):
            self.remove(keys)

    def list_at(self, keys: tuple[str, ...]) -> list[Any]:
        found = self.find(keys)
        if not isinstance(found, list | None):
            raise self.unusable(f"{keys[-1]} is not a list")
        return found or []

    def find(self, keys: tuple[str, ...]) -> Any:
        found: Any = self.data
        for key in keys:
            found = found.get(key) if isinstance(found, MutableMapping) else None
        return found

    def remove(self, keys: tuple[str, ...]) -> None:
        if self.find(keys) is not None:
            del self.table(*keys[:-1])[keys[-1]]
            if keys[:-1] and not self.find(keys[:-1]):
                self.remove(keys[:-1])

    def save(self) -> None:
        """Replace the file atomically, through any link and with its permissions."""
        text = self._rendered().replace("\n", "\r\n" if b"\r\n" in self._bytes else "\n")
        mark = codecs.BOM_UTF8 if self._bytes.startswith(codecs.BOM_UTF8) else b""
        target = self.path.resolve()
        make_private(target.parent)
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(mark + text.encode(errors="backslashreplace"))  # half an emoji stays a JSON escape
                file.flush()
                os.fsync(file.fileno())
            if _read(target) != self._bytes:
                raise StorageError(f"{self.path} has just been changed by another program. Run the command again.")
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def unusable(self, why: str) -> InvalidInputError:
        return InvalidInputError(f"{self.path} cannot be read: {why}. Nothing was changed. Correct it and try again.")

    def _parsed(self) -> Any:
        if self.path.suffix == ".toml":
            return tomllib.loads(self._text)
        return json.loads(self._text, object_pairs_hook=_without_repeats) if self._text.strip() else {}

    def _rendered(self) -> str:
        if self.path.suffix == ".toml":
            from byheart.integrations.hosts.codex_config import rewritten

            if (text := rewritten(self._text, self.data)) is None:
                raise self.unusable("its servers are not each in a [mcp_servers.NAME] table")
            return text
        indent = re.search(r'^[ \t]+(?=")', self._text, re.MULTILINE)
        ending = self._text[len(self._text.rstrip()) :] if self._text.strip() else "\n"
        return json.dumps(self.data, indent=indent[0] if indent else 2, ensure_ascii=False) + ending


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(table := dict(pairs)) < len(pairs):  # writing it back would lose one of the two
        raise ValueError("an object has the same key twice")
    return table


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
