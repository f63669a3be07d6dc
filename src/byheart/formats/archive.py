"""The files in a zip, read where they are. Nothing is unpacked to disk."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from byheart.errors import InvalidInputError
from byheart.formats.source import MAX_BYTES, Source

_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the other methods with no limit on memory
_CHUNK = 1024**2


class Member(Source):
    def __init__(self, archive: Source, entry: zipfile.ZipInfo) -> None:
        self.path = archive.path / _path(entry).name
        self.is_folder = self.is_zip = False
        self._archive, self._entry = archive, entry

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with _opened(self._archive) as archive, archive.open(self._entry) as file:
            yield file


def members(source: Source, names: re.Pattern[str]) -> list[Source]:
    """The files with such names, which are sound and within the limit."""
    with _opened(source) as archive:
        entries = [entry for entry in archive.infolist() if names.fullmatch(_path(entry).name)]
        if sum(entry.file_size for entry in entries) > MAX_BYTES:
            raise InvalidInputError(
                f"{source.path} unpacks to over 2 GB, the most that one import takes. Import its files one by one."
            )
        if len({_path(entry).parent for entry in entries}) > 1:
            raise InvalidInputError(f"{source.path} holds several exports. Unpack it, and import each by itself.")
        if any(entry.compress_type not in _BOUNDED or entry.flag_bits & 1 for entry in entries):
            raise InvalidInputError(
                f"{source.path} is encrypted or unusually packed. Unpack it, and import the folder."
            )
        for entry in entries:  # zipfile stops at the stated size, so one that lies fails its checksum here
            with archive.open(entry) as file:
                while file.read(_CHUNK):
                    pass
    return [Member(source, entry) for entry in entries]


def _path(entry: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(entry.filename.replace("\\", "/"))


@contextmanager
def _opened(source: Source) -> Iterator[zipfile.ZipFile]:
    try:
        with source.opening(), zipfile.ZipFile(source.path) as archive:
            yield archive
    except InvalidInputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError):
        raise InvalidInputError(
            f"{source.path} is damaged, cut short, or not the size that it claims. Download it again."
        ) from None
