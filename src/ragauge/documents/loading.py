"""From paths, URLs and chunks to documents. A file that cannot be read is named; the rest go on."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import fsspec
import msgspec
from msgspec.structs import replace

from ragauge.core.cache import digest
from ragauge.core.errors import InputError
from ragauge.core.sample import Chunk
from ragauge.documents import web
from ragauge.documents.document import Document, Unreadable
from ragauge.documents.feeds import looks_like_feed, read_feed
from ragauge.documents.html import read_html
from ragauge.documents.markdown import read_markdown
from ragauge.documents.pdf import read_pdf
from ragauge.documents.records import from_record, read_corpus
from ragauge.documents.word import read_word
from ragauge.store.cache import StoredCache
from ragauge.store.database import Store
from ragauge.store.snapshots import add_snapshot, last_snapshot

LARGEST_FILE = 500 * 2**20
PDF_READER_VERSION = 2
_READERS = {
    ".pdf": read_pdf,
    ".docx": read_word,
    **dict.fromkeys((".md", ".markdown", ".mdx", ".txt", ".text", ".rst"), read_markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), read_html),
}
_COLLECTION_READERS = {
    **dict.fromkeys((".jsonl", ".ndjson"), read_corpus),
    **dict.fromkeys((".rss", ".atom", ".xml"), read_feed),
}
_KINDS = "PDF, docx, Markdown, text, HTML, JSONL, RSS and Atom"
_CONTENT_TYPES = {"pdf": ".pdf", "html": ".html", "wordprocessingml": ".docx"}


@dataclass
class Library:
    """What was read. `notes` names each file that was left out, and each stale feed."""

    documents: list[Document] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def load_documents(sources: Any, store: Store | None = None) -> Library:
    """Read one source or many: files, folders, patterns, URLs, chunks or LangChain documents.

    A `store` caches the text of PDFs. Feeds' snapshots go to it, or else to the default store.
    """
    alone = isinstance(sources, str | os.PathLike | Mapping) or not hasattr(sources, "__iter__")
    loader = _Loader(store)
    for number, source in enumerate([sources] if alone else sources, 1):
        loader.add(source, number)
    if not loader.library.documents:
        causes = loader.library.notes or [f"ragauge reads {_KINDS}."]
        raise InputError("\n".join(["No document could be read.", *causes]))
    return loader.library


class _Loader:
    def __init__(self, store: Store | None) -> None:
        self.library = Library()
        self._store = store
        self._seen: set[str] = set()
        self._paths: dict[str, str] = {}

    def add(self, source: Any, number: int) -> None:
        if isinstance(source, Document):
            self._keep(source.source, [source])
        elif isinstance(source, Chunk) or not isinstance(source, str | os.PathLike):
            try:
                self._keep(f"chunk {number}", [from_record(source, f"chunk {number}")])
            except Unreadable as error:
                raise InputError(f"Chunk {number}: {error}.") from error
        elif (place := os.fspath(source)).startswith(("http://", "https://")):
            self._add_url(place)
        else:
            self._add_files(place)

    def _add_files(self, place: str) -> None:
        other_kinds = []
        for filesystem, path, name, by_name in _files(place):
            suffix = PurePosixPath(path).suffix.lower()
            if self._paths.setdefault(name, path) != path:
                name = path  # another folder has a file of the same name
            if not by_name and suffix not in _READERS and suffix not in _COLLECTION_READERS:
                other_kinds.append(name)
                continue
            try:
                if (filesystem.size(path) or 0) > LARGEST_FILE:
                    raise Unreadable(f"it is over {LARGEST_FILE >> 20} MB; split it")
                self._keep(name, self._parse(name, filesystem.cat_file(path), suffix))
            except (Unreadable, OSError) as error:
                cause = getattr(error, "strerror", None) or error
                self.library.notes.append(f"{name} is left out: {cause}.")
        if other_kinds:
            more = f" and {len(other_kinds) - 5} more" if len(other_kinds) > 5 else ""
            names = ", ".join(other_kinds[:5]) + more
            self.library.notes.append(f"Left out, since ragauge reads only {_KINDS}: {names}.")

    def _add_url(self, url: str) -> None:
        name = web.public_form(url)
        with nullcontext(self._store) if self._store else Store() as store:
            snapshot = last_snapshot(store, url)
            try:
                body, content_type = web.fetch(url, LARGEST_FILE)
                # What was a feed and now is a page is an outage notice, not a document.
                if not (snapshot or looks_like_feed(body)):
                    self._keep(name, self._parse(name, body, _suffix(name, content_type)))
                    return
                entries = read_feed(name, body)
                snapshot = add_snapshot(store, url, body)
            except Unreadable as error:
                if snapshot is None:
                    self.library.notes.append(f"{name} is left out: {error}.")
                    return
                age = web.describe_snapshot(snapshot)
                self.library.notes.append(f"{name} is down: {error}. Using {age}.")
                entries = read_feed(name, snapshot.body)
        stamp = {"snapshot": snapshot.digest[:12], "fetched": f"{snapshot.fetched:%FT%TZ}"}
        self._keep(name, [replace(entry, metadata=entry.metadata | stamp) for entry in entries])

    def _parse(self, name: str, data: bytes, suffix: str) -> list[Document]:
        if suffix == ".pdf" and self._store:
            cache = StoredCache(self._store)
            key = digest("pdf", PDF_READER_VERSION, hashlib.sha256(data).hexdigest())
            if (text := cache.get(key)) is None:
                cache.put(key, text := msgspec.json.encode(read_pdf(name, data)).decode())
            return [replace(msgspec.json.decode(text, type=Document), source=name)]
        if suffix in _READERS:
            return [_READERS[suffix](name, data)]
        if suffix in _COLLECTION_READERS or looks_like_feed(data):
            return _COLLECTION_READERS.get(suffix, read_feed)(name, data)
        raise Unreadable(f"ragauge reads {_KINDS}, and tells them by the file's extension")

    def _keep(self, name: str, documents: list[Document]) -> None:
        documents = [document for document in documents if document.text.strip()]
        if not documents:
            self.library.notes.append(f"{name} is left out: it has no text.")
        for document in documents:
            if (key := digest(document.source, document.id, document.text)) not in self._seen:
                self._seen.add(key)
                self.library.documents.append(document)
                if warning := document.metadata.get("warning"):
                    self.library.notes.append(f"{name}: {warning}.")


def _suffix(url: str, content_type: str) -> str:
    suffix = PurePosixPath(url).suffix.lower()
    declared = (known for word, known in _CONTENT_TYPES.items() if word in content_type)
    return next(declared, suffix if suffix in {*_READERS, *_COLLECTION_READERS} else ".txt")


def _files(place: str) -> Iterator[tuple[Any, str, str, bool]]:
    """Each file's filesystem, path and name, and whether the user named that very file.

    The name is the path inside the folder that was given, so rows are the same on any machine.
    """
    label = web.public_form(place) if "://" in place else place[:120]
    try:
        filesystem, root = fsspec.url_to_fs(place)
        if filesystem.isfile(root):
            yield filesystem, root, PurePosixPath(root).name, True
            return
        if filesystem.isdir(root):
            paths = filesystem.find(root)
        else:
            paths = [path for path in filesystem.glob(root) if filesystem.isfile(path)]
            if not paths:
                raise FileNotFoundError
            root = os.path.commonpath([str(PurePosixPath(path).parent) for path in paths])
    except FileNotFoundError as error:
        hint = " To pass text itself, wrap it: ragauge.Chunk(text)." if " " in place else ""
        raise InputError(f'"{label}" is not a file or a folder.{hint}') from error
    except (ImportError, ValueError, OSError) as error:
        raise InputError(f'"{label}" cannot be opened: {error}') from error
    for path in sorted(paths):
        name = path.removeprefix(root).lstrip("/")
        if not any(part.startswith((".", "~$")) for part in name.split("/")):
            yield filesystem, path, name, False
