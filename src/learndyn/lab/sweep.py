"""Sweeps: independent points, computed on a pool of processes and cached as they finish."""

import hashlib
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import loky
import psutil
from threadpoolctl import threadpool_limits

from learndyn.base.checks import Array
from learndyn.base.devices import repeatable, resolve_precision
from learndyn.base.errors import LearndynError
from learndyn.base.progress import LONG_SECONDS, announce, duration, progress_bar
from learndyn.lab.cache import CacheEntry, source_digest
from learndyn.lab.results import Result, ResultFile
from learndyn.lab.settings import Settings

_POOL_SECONDS = 6.0  # Less work than this is done before workers would have started.


@dataclass(frozen=True)
class Point:
    """One call ``compute(settings, **arguments)``, with a rough cost in seconds on one core."""

    compute: Callable[..., Result]
    settings: Settings
    arguments: Mapping[str, Any]
    seconds: float = 1.0

    def key(self) -> str | None:
        """Hash all that decides the result. None means that the code cannot be hashed.

        The settings name the data sets, and the loaders accept only one content for each name.
        """
        module = self.compute.__module__
        code = [source_digest(package) for package in ("learndyn", module.partition(".")[0])]
        if None in code:
            return None
        call = [module, self.compute.__qualname__, self.settings.model_dump(mode="json")]
        return hashlib.sha256(json.dumps([code, call, repr(self.arguments)]).encode()).hexdigest()

    def evaluate(self) -> ResultFile:
        """Compute the point here and now, on one thread, with no cache."""
        wall = time.perf_counter()
        cpu = time.process_time()
        device = getattr(self.settings, "device", "cpu")
        with _one_thread(), repeatable(device) as machine:
            result = self.compute(self.settings, **self.arguments)
        header = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
        if resolve_precision(getattr(self.settings, "precision", "full"), device) == "bfloat16":
            machine += ", trained in bfloat16"
        return ResultFile(header | {"hardware": machine}, result.arrays(), {})


def run_sweep(
    label: str, points: Sequence[Point], jobs: int | None = None, executor: Executor | None = None
) -> list[ResultFile]:
    """Return each point's result, in order, computing those that the cache lacks.

    They go to ``executor`` if there is one, or else to ``jobs`` processes (default: one for each
    core). Every point runs on one thread, so the results do not depend on the number of workers.
    """
    keys = [point.key() for point in points]
    cached = {i: CacheEntry(key).read() for i, key in enumerate(keys) if key}
    done = {i: result for i, result in cached.items() if result}
    pending = [i for i in range(len(points)) if i not in done]
    work = sum(points[i].seconds for i in pending)
    if executor is not None:
        workers = max(1, min(getattr(executor, "workers", 1), len(pending)))
    else:
        workers = min(jobs or loky.cpu_count(), len(pending)) if work >= _POOL_SECONDS else 1
    if work >= LONG_SECONDS:
        announce(
            f"{label}: {len(pending)} of {len(points)} points to compute, "
            f"roughly {duration(work / workers)} on {workers} core(s)."
        )
    counts: dict[str, Any] = {"total": len(points), "initial": len(done), "unit": "point"}
    with ExitStack() as stack:
        bar = stack.enter_context(progress_bar(label, brief=work < LONG_SECONDS, **counts))
        elsewhere = executor is not None
        if executor is None and workers > 1:
            executor = stack.enter_context(process_pool(workers))
        if executor is None:
            finished = ((i, _finish(points[i], keys[i])) for i in pending)
        else:
            futures = {executor.submit(_finish, points[i], keys[i]): i for i in pending}
            finished = ((futures[future], future.result()) for future in as_completed(futures))
        for i, result in finished:
            if elsewhere and (key := keys[i]):  # Its worker may have a cache of its own.
                CacheEntry(key).write(result)
            done[i] = result
            bar.update()
    return [done[i] for i in range(len(points))]


def shared(compute: Callable[[Any], Result], settings: Settings) -> Mapping[str, Array]:
    """Return the arrays of a step that several points need, such as a trained network.

    It is cached like a point, so the first to ask computes it and any other waits.
    """
    point = Point(compute, settings, {})
    return _finish(point, point.key()).arrays


def _finish(point: Point, key: str | None) -> ResultFile:
    if point.key() != key:
        raise LearndynError(
            "The source code has changed since this run began, so a worker has other code. "
            "Start the run again; in Jupyter, restart the kernel."
        )
    if key is None:
        return point.evaluate()
    entry = CacheEntry(key)
    with entry.claimed():
        if not (result := entry.read()):  # Another run may have finished it while we waited.
            result = point.evaluate()
            entry.write(result)
    return result


@contextmanager
def _one_thread() -> Iterator[None]:
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        yield


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Open a pool whose workers end with this process, and whose death is explained."""
    pool = loky.ProcessPoolExecutor(workers, initializer=_end_with, initargs=(os.getpid(),))
    try:
        yield pool
    except loky.BrokenProcessPool as error:
        raise LearndynError(
            "A worker died, most likely for lack of memory. Finished points are kept: "
            "start the run again with fewer jobs."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    """Make this worker exit when its parent does, even if the parent is killed outright."""

    def watch() -> None:
        process = psutil.Process(parent)
        while process.is_running() and os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
