"""One way to spread work: in this process, over cores, or over a Dask cluster."""

import io
import pickle
import threading
import uuid
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import nullcontext, redirect_stderr
from functools import partial
from typing import Any, TypeVar

from hybrid.errors import HybridError

T = TypeVar("T")
R = TypeVar("R")

ATTEMPTS = 3
"""Workers may be lost this many times in a row, with no task finishing, before we give up."""


def spread(
    function: Callable[[T], R], tasks: Sequence[T], *, jobs: int = 1, scheduler: str | None = None
) -> Generator[R, None, None]:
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

    from hybrid.cluster import connect

    token = uuid.uuid4().bytes  # Workers outlive a call, and the files behind a model may change.
    parcel = _pack(function)
    done = failures = 0
    with connect(scheduler) if scheduler else nullcontext() as cluster:
        parcel = cluster.share(parcel) if cluster else parcel
        while done < len(tasks):
            pool = joblib.Parallel(jobs, cluster or "loky", return_as="generator", batch_size=1)
            calls = (joblib.delayed(partial(_run, token, task))(parcel) for task in tasks[done:])
            results = None
            try:
                for result in (results := pool(calls)):
                    if isinstance(result, HybridError):
                        raise result
                    done, failures = done + 1, 0
                    yield result
            except BrokenExecutor as error:
                if (failures := failures + 1) == ATTEMPTS:
                    raise HybridError(
                        f"The workers were lost {ATTEMPTS} times in a row. If memory ran out, use "
                        "fewer. What is in the cache is kept, so another run goes on from there."
                    ) from error
            finally:
                if results is not None:
                    with warnings.catch_warnings(action="ignore"):  # Of tasks left undone.
                        results.close()


def chunks(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """`items` in runs of `size`, to serve as tasks."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def _pack(function: Callable[..., Any]) -> Any:
    """As an array, which joblib maps into each process once, however many tasks share it."""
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


def _run(token: bytes, task: Any, parcel: Any) -> Any:
    # Neither Prolog nor a module's train/eval switch may be shared by a Dask worker's threads.
    with _LOCK:
        try:
            if token not in _UNPACKED:
                _UNPACKED.clear()
                _UNPACKED[token] = _unpack(parcel)
            return _UNPACKED[token](task)
        except HybridError as error:
            return error


def _unpack(parcel: Any) -> Callable[..., Any]:
    try:
        with redirect_stderr(io.StringIO()):  # Its notes were given when it was first loaded.
            return pickle.loads(parcel)
    except (ImportError, AttributeError) as error:
        raise HybridError(
            f"A worker cannot load this model or detector: {error}. "
            "Give it the same packages, or name your code as file.py:name."
        ) from error
