"""One way to spread work: in this process, over cores, or over a Dask cluster."""

import io
import logging
import pickle
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, redirect_stderr
from typing import Any, TypeVar

from hybrid.errors import HybridError, require
from hybrid.notes import note

T = TypeVar("T")
R = TypeVar("R")

ATTEMPTS = 3
"""Workers may be lost this many times in a row, with no task finishing, before we give up."""
CONNECT_SECONDS = 10


def spread(
    function: Callable[[T], R], tasks: Sequence[T], *, jobs: int = 1, scheduler: str | None = None
) -> Iterator[R]:
    """Yield `function(task)` for each task, in order.

    `jobs` is a number of processes, or -1 for one a core; `scheduler` is a Dask scheduler's
    address. Each worker unpickles `function` once, so it may carry a model, and a task should be
    a chunk of work worth some milliseconds. The tasks of a lost worker are run again.
    """
    if jobs == 0:
        raise HybridError("--jobs is a number of processes, or -1 for one on each core.")
    if not scheduler and (jobs == 1 or len(tasks) <= 1):
        # joblib would do just this, after an import that costs more than explaining an image.
        yield from map(function, tasks)
        return
    if not tasks:
        return
    import joblib

    parcel = _pack(function)
    token = uuid.uuid4().bytes  # Workers outlive a call, and the files behind a model may change.
    done = failures = 0
    with _backend(jobs, scheduler) as (settings, losses):
        while done < len(tasks):
            calls = (joblib.delayed(_run)(token, parcel, task) for task in tasks[done:])
            with joblib.parallel_config(**settings):
                pool = joblib.Parallel(return_as="generator", batch_size=1)
            results = None
            try:
                results = pool(calls)
                for result in results:
                    if isinstance(result, HybridError):
                        raise result
                    done, failures = done + 1, 0
                    yield result
            except losses as error:
                if (failures := failures + 1) == ATTEMPTS:
                    raise HybridError(
                        f"Workers were lost {ATTEMPTS} times in a row, perhaps for want of memory. "
                        "Run it again, with fewer of them; what is in the cache is kept."
                    ) from error
            finally:
                with warnings.catch_warnings(action="ignore"):  # Of tasks that are left undone.
                    if results is not None:
                        results.close()


def chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """`items` in runs of `size`, to serve as tasks."""
    return [items[start : start + size] for start in range(0, len(items), size)]


@contextmanager
def _backend(
    jobs: int, scheduler: str | None
) -> Iterator[tuple[dict[str, Any], tuple[type[BaseException], ...]]]:
    """joblib's settings, and the errors that mean a lost worker."""
    if not scheduler:
        yield {"backend": "loky", "n_jobs": jobs}, (BrokenExecutor,)
        return
    distributed = require("distributed", "cluster", "--scheduler")
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        try:
            with warnings.catch_warnings(action="ignore"):
                client = distributed.Client(scheduler, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise HybridError(f"{scheduler}: no Dask scheduler answers here: {error}") from error
        with client:
            if not client.nthreads():
                note(f"{scheduler} has no workers yet. Waiting for one.")
                client.wait_for_workers(1)
            # With a count of 1, joblib would run the tasks here.
            count = max(2, sum(client.nthreads().values()))
            settings = {"backend": "dask", "client": client, "n_jobs": count}
            yield settings, (distributed.KilledWorker, CancelledError)
    finally:
        logger.setLevel(level)


def _pack(function: Callable[..., Any]) -> Any:
    """As an array, which joblib hands to each worker once however many tasks share it."""
    import cloudpickle
    import numpy as np

    try:
        return np.frombuffer(cloudpickle.dumps(function), np.uint8)
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError) as error:
        raise HybridError(
            f"This model or detector cannot be sent to another process: {error}. "
            "Name it as file.py:name, or use one job."
        ) from error


_UNPACKED: dict[bytes, Callable[..., Any]] = {}
_LOCK = threading.Lock()


def _run(token: bytes, parcel: Any, task: Any) -> Any:
    # Neither Prolog nor a module's train/eval switch may be shared by a Dask worker's threads.
    with _LOCK:
        try:
            if token not in _UNPACKED:
                _UNPACKED.clear()
                with redirect_stderr(
                    io.StringIO()
                ):  # Its notes were given when it was first loaded.
                    _UNPACKED[token] = pickle.loads(parcel)
            return _UNPACKED[token](task)
        except HybridError as error:
            return error
