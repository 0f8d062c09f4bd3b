"""Results on disk, under keys made from the content of all that decides them."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diskcache
import PIL
import platformdirs

from hybrid.notes import note

REVISION = 2
"""Raised when the same image and model would give another result, so that old entries lapse."""
SIZE_LIMIT = 4 * 2**30


def cache_folder() -> Path | None:
    """$HYBRID_CACHE, or else the platform's place for caches; None where it is set to "off"."""
    chosen = os.environ.get("HYBRID_CACHE")
    if chosen == "off":
        return None
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("hybrid")


def key(*contents: bytes) -> bytes:
    """The key for a result. Each content must be of fixed length, or delimit itself."""
    return hashlib.sha256(
        b"\0".join((f"{REVISION} {PIL.__version__}".encode(), *contents))
    ).digest()


class Cache:
    """Bytes under keys. A cache that cannot be used is reported once, and work goes on."""

    def __init__(self, enabled: bool = True) -> None:
        self._folder = cache_folder() if enabled else None
        self._store: diskcache.Cache | None = None
        self._written = False
        if self._folder:
            with self._guarded():
                # Culling at each write would double its cost, so `close` does it.
                self._store = diskcache.Cache(
                    self._folder / "results", disk=_Bytes, size_limit=SIZE_LIMIT, cull_limit=0
                )

    def __bool__(self) -> bool:
        return self._store is not None

    def get(self, key: bytes) -> bytes | None:
        """The value under a key, if there is one."""
        if self._store is not None:
            with self._guarded():
                return self._store.get(key)
        return None

    def update(self, entries: Iterable[tuple[bytes, bytes]]) -> None:
        """Store some values in one transaction."""
        if self._store is not None:
            with self._guarded(), self._store.transact():
                for key, value in entries:
                    self._written = self._store.set(key, value)

    def close(self) -> None:
        """Drop the oldest entries beyond the size limit, and let go of the files."""
        if self._store is not None:
            with self._guarded(), self._store as store:
                if self._written:
                    store.cull()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, diskcache.Timeout) as error:
            self._store = None
            note(f"going on without the cache in {self._folder}: {error}. It is safe to delete.")


class _Bytes(diskcache.Disk):
    """diskcache unpickles whatever an entry tells it to, and that could run code."""

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode not in (diskcache.core.MODE_RAW, diskcache.core.MODE_BINARY):
            return None
        return super().fetch(mode, filename, value, read)
