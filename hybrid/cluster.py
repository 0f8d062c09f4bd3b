"""A joblib backend for a Dask cluster.

joblib's own waits for ever once a worker dies with data that it scattered there, and runs
everything in this process when the cluster has a single thread.
"""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, InvalidStateError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from joblib.parallel import ParallelBackendBase

from hybrid.errors import HybridError, require
from hybrid.notes import note

CONNECT_SECONDS = 10
WATCH_SECONDS = 5


class ClusterBackend(ParallelBackendBase):
    """Takes batches of one call, whose arguments may be what `share` returned."""

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__(nesting_level=0)
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._threads = sum(client.nthreads().values())
        self._pending: set[Future] = set()
        self._lost = False

    def share(self, value: Any) -> Any:
        """A handle that tasks receive as `value`. The scheduler can make it again if it is lost."""
        with warnings.catch_warnings(action="ignore"):  # Of its size; it advises scattering.
            return self._client.submit(partial(_same, value), pure=False)

    def watch(self, stop: threading.Event) -> None:
        """Fail the tasks of a scheduler that has gone. If it was shut down, Dask never does."""
        while not stop.wait(WATCH_SECONDS):
            try:
                self._client.nthreads()
            except Exception:  # A closed client, connection and event loop each have their own.
                self._lost = True
                for future in self._pending.copy():
                    with suppress(InvalidStateError):
                        future.set_exception(BrokenExecutor())

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(2, self._threads)

    def submit(self, func: Any, callback: Callable[[Future], None]) -> Future:
        [(function, arguments, _)] = func.items
        try:
            future = self._executor.submit(function, *arguments)
        except Exception as error:  # Raised in a callback, as this may be, it would go unseen.
            future = Future()
            future.set_exception(BrokenExecutor(error))
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> list[Any]:
        from distributed import KilledWorker

        try:
            return [future.result()]
        except (KilledWorker, CancelledError, BrokenExecutor) as error:
            if self._lost or self._client.status != "running":
                raise HybridError(
                    "The Dask scheduler has gone. What is in the cache is kept, so another run "
                    "goes on from there."
                ) from error
            raise BrokenExecutor(error) from error
        except Exception as error:
            # The scheduler unpickles each task too, and says so only in words.
            if isinstance(error, ImportError) or "deserialization" in str(error):
                raise HybridError(
                    "The cluster cannot load this work. Its scheduler and workers need the same "
                    "versions of Python, Hybrid and its libraries as this machine."
                ) from error
            raise


@contextmanager
def connect(scheduler: str) -> Iterator[ClusterBackend]:
    """A backend for the cluster at this address."""
    distributed = require("distributed", "cluster", "--scheduler")
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        try:
            with warnings.catch_warnings(action="ignore"):
                client = distributed.Client(
                    scheduler, timeout=CONNECT_SECONDS, set_as_default=False
                )
        except (OSError, ValueError) as error:
            raise HybridError(f"{scheduler}: no Dask scheduler answers here: {error}") from error
        with client:
            if not client.nthreads():
                note(f"{scheduler} has no workers yet. Waiting for one.")
                client.wait_for_workers(1)
            backend, stop = ClusterBackend(client), threading.Event()
            threading.Thread(target=backend.watch, args=(stop,), daemon=True).start()
            try:
                yield backend
            finally:
                stop.set()
    finally:
        logger.setLevel(level)


def _same(value: Any) -> Any:
    return value
