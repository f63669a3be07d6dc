"""`lookup_info`: search a folder of documents with the index that searches the notes."""

import hashlib
import json
import os
import re
import tempfile
import threading
import warnings
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from byheart.agent.files import Folder, redacted_lines
from byheart.common import drafts
from byheart.common.entries import Entry, Filter, Source
from byheart.common.home import local_folder, make_private
from byheart.common.terms import encode_terms
from byheart.errors import ByheartWarning, EmbeddingError, InvalidInputError
from byheart.guard import secrets
from byheart.memory import Memory
from byheart.search.embedders import DEFAULT_MODEL, Embedder, load_embedder
from byheart.search.parts import spans

if TYPE_CHECKING:
    from byheart.search.index import Index

SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc")
MAX_BYTES = 20_000_000

_SKIPPED = ("node_modules", "site-packages")
_PASSAGE = 900  # characters
_SHOWN = 5
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(\S.{0,150})")


class Passage(NamedTuple):
    file: str
    first: int
    last: int
    headings: str
    text: str

    def source(self) -> Source:
        return Source("note", self.text, f"{Path(self.file).stem} {self.headings}")

    def cited(self) -> str:
        lines = f"{self.first}" if self.first == self.last else f"{self.first}-{self.last}"
        return f"{self.file}:{lines}" + (f" ({self.headings})" if self.headings else "") + f"\n{self.text}"


def docs_tool(folder: Path, memory: Memory | None, home: Path | None = None) -> Callable[..., Any]:
    """With no memory, nothing is kept on disk, and `home` names the home to keep out of, if not the default."""
    place = Folder(folder, local_folder(memory.home if memory else home))
    if not place.root.is_dir():
        raise InvalidInputError(f"{folder} is not a folder. Give a folder of text or Markdown documents.")
    if place.refusal(place.root, place.homes()):
        raise InvalidInputError(f"{folder} is part of the memory's home. Give another folder.")
    return _Documents(place, memory).lookup_info


class _Documents:
    def __init__(self, folder: Folder, memory: Memory | None) -> None:
        self._folder, self._memory = folder, memory
        name = hashlib.sha256(os.fsencode(folder.root)).hexdigest()[:24]
        own = memory.core.folder if memory else None
        self._cache = _Cache(own / "cache" / f"docs-{name}.json" if own else None)
        self._lock = threading.Lock()  # calls may run in parallel
        self._read: dict[Path, tuple[bytes, list[Passage]]] = {}
        self._indexed: tuple[tuple[list[Passage], str | None], Index] | None = None

    def lookup_info(self, query: Annotated[str, "What to find, in a few words or a question."]) -> str:
        """Search the user's folder of documents. Gives the best passages, each with its file and lines to cite."""
        query = secrets.redact(drafts.query_of(query))
        if not query.strip():
            raise InvalidInputError("The query is empty. Say what to find.")
        with self._lock:
            passages, problems = self._passages()
            try:
                best = self._search(query, passages, self._embedder())
            except EmbeddingError as error:
                warnings.warn(f"{error} Meanwhile documents are found by their words.", ByheartWarning, stacklevel=2)
                best = self._search(query, passages, None)
        miss = "No passage matches. Try other words." if passages else f"No text in any {', '.join(SUFFIXES)} file."
        unread = [f"[Files not searched: {len(problems)}. {' '.join(problems[:3])}]"] if problems else []
        return "\n\n".join([*([passage.cited() for passage in best] or [miss]), *unread])

    def _embedder(self) -> Embedder:
        if self._memory is None:
            return load_embedder(DEFAULT_MODEL)
        with self._memory.core.store.read() as ledger:
            return self._memory.core.finder.embedder(ledger.head)

    def _search(self, text: str, passages: list[Passage], embedder: Embedder | None) -> list[Passage]:
        from byheart.search.index import Index
        from byheart.search.query import Query

        query = Query(text, embedder)
        query.embed()  # a missing model shows here, before the index by words is given up
        wanted = (passages, embedder.name if embedder else None)
        if self._indexed is None or self._indexed[0] != wanted:
            sources = [passage.source() for passage in passages]
            encoded = self._cache.encode(sources, embedder) if embedder else [(encode_terms(s), None) for s in sources]
            index = Index()
            index.add(Entry(seq, "note", terms, vectors, 0) for seq, (terms, vectors) in enumerate(encoded))
            self._indexed = wanted, index
        return [passages[match.seq] for match in self._indexed[1].search(query, Filter(1), _SHOWN)]

    def _passages(self) -> tuple[list[Passage], list[str]]:
        """The passages of the folder as it is now, and why some files have none."""
        read = {}
        problems: list[str] = []
        for path in self._files(problems):
            name = secrets.redact(drafts.repaired(path.relative_to(self._folder.root).as_posix()))
            try:
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha1").digest()
                known = self._read.get(path)
                if known is None or known[0] != digest:
                    known = digest, list(_split(name, redacted_lines(path, name)))
                read[path] = known
            except OSError as error:
                problems.append(f"{name}: {error.strerror}.")
            except InvalidInputError as error:
                problems.append(str(error))
        self._read = read
        return [passage for _, passages in read.values() for passage in passages], problems

    def _files(self, problems: list[str]) -> list[Path]:
        def unlisted(error: OSError) -> None:
            problems.append(f"{drafts.repaired(Path(error.filename).name)}: {error.strerror}.")

        found, size, homes = [], 0, self._folder.homes()
        for parent, folders, names in os.walk(self._folder.root, onerror=unlisted):
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _SKIPPED)
            for name in sorted(name for name in names if name.lower().endswith(SUFFIXES) and name[0] != "."):
                path = Path(parent, name)
                if os.access(path, os.F_OK) and path.is_file() and not self._folder.refusal(path.resolve(), homes):
                    found.append(path)
                    size += path.stat().st_size
            if size > MAX_BYTES:
                raise InvalidInputError(f"The documents are over {MAX_BYTES // 10**6} MB. Give a smaller folder.")
        return found


def _split(file: str, lines: list[str]) -> Iterator[Passage]:
    """Passages that end at a heading, or at a paragraph's end once they are half full."""
    for headings, section in _sections(lines):
        taken: list[tuple[int, str]] = []
        size = 0
        for number, piece in section:
            if size + len(piece) > _PASSAGE or (piece.isspace() and size > _PASSAGE // 2):
                yield from _passage(file, headings, taken)
                taken, size = [], 0
            taken.append((number, piece))
            size += len(piece)
        yield from _passage(file, headings, taken)


def _sections(lines: list[str]) -> Iterator[tuple[str, list[tuple[int, str]]]]:
    """Each section's headings, and its numbered lines, the long ones in pieces. A bare heading joins the next."""
    trail: dict[int, str] = {}
    section: list[tuple[int, str]] = []
    in_code = has_text = False
    for number, line in enumerate(lines, 1):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        if heading := None if in_code else _HEADING.fullmatch(line.rstrip()):
            if has_text:
                yield " > ".join(trail.values()), section
                section, has_text = [], False
            level = len(heading[1])
            trail = {depth: title for depth, title in trail.items() if depth < level} | {level: heading[2].rstrip("# ")}
        has_text = has_text or bool(line.strip() and not heading)
        ended = line.rstrip() + "\n"
        section += [(number, ended[start:end]) for start, end in spans(ended)]
    yield " > ".join(trail.values()), section


def _passage(file: str, headings: str, pieces: list[tuple[int, str]]) -> Iterator[Passage]:
    if numbers := [number for number, piece in pieces if piece.strip()]:
        yield Passage(file, numbers[0], numbers[-1], headings, "".join(piece for _, piece in pieces).strip("\n"))


class _Cache:
    """Terms and vectors by a hash of their text and model. It is only ever a saving, so losing it is no error."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._known: dict[str, tuple[bytes, bytes]] = {}

    def encode(self, sources: list[Source], embedder: Embedder) -> list[tuple[bytes, bytes]]:
        from byheart.search.vectors import encode_vectors

        keys = [hashlib.sha256(json.dumps([embedder.name, *source]).encode()).hexdigest()[:32] for source in sources]
        stored = self._load()
        known = stored | self._known
        missing = {key: source for key, source in zip(keys, sources, strict=True) if key not in known}
        for key, vectors in zip(missing, encode_vectors(embedder, list(missing.values())), strict=True):
            known[key] = encode_terms(missing[key]), vectors
        self._known = {key: known[key] for key in keys}
        if stored.keys() != self._known.keys():
            self._save()
        return [known[key] for key in keys]

    def _load(self) -> dict[str, tuple[bytes, bytes]]:
        with suppress(OSError, ValueError):
            if self._path:
                stored = json.loads(self._path.read_bytes())
                return {key: (b64decode(terms), b64decode(vectors)) for key, terms, vectors in stored}
        return {}

    def _save(self) -> None:
        if self._path is None:
            return
        stored = [[key, *(b64encode(blob).decode() for blob in blobs)] for key, blobs in self._known.items()]
        try:
            make_private(self._path.parent)
            with tempfile.NamedTemporaryFile("w", dir=self._path.parent, delete=False) as file:
                json.dump(stored, file)
            Path(file.name).replace(self._path)
        except OSError as error:
            message = f"{self._path} cannot be written ({error.strerror}), so documents will be embedded again."
            warnings.warn(message, ByheartWarning, stacklevel=2)
