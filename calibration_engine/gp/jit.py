"""How this package's loops are compiled by Numba, cached, and spread over the cores."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

# Sums may be reordered, so that loops use vector instructions. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "_nrt": False}
_SOURCES = ("jit", "special", "density", "transport", "moves", "likelihood")


def inner(function: F) -> F:
    """For compiled callers only. It can't allocate, and so is spared reference counting."""
    return cast(F, njit(**_INNER)(function))


def inlined(function: F) -> F:
    """An `inner` function of scalars, merged into the loop that calls it."""
    return cast(F, njit(forceinline=True, **_INNER)(function))


def compiled(function: F) -> F:
    """Callable from Python, free of the interpreter's lock, and kept on disk."""
    # Numba notices changes only to the function's own file, not to what it calls.
    function.__qualname__ += f"_{_version():08x}"
    dispatcher = njit(nogil=True, **_OPTIONS)(function)
    # Where neither the package nor the home folder is writable, each process compiles afresh.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(F, dispatcher)


@cache
def _version() -> int:
    folder = Path(__file__).parent
    return zlib.crc32(b"".join((folder / f"{name}.py").read_bytes() for name in _SOURCES))


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`. Items not yet started are dropped if the caller stops early."""
    return _pool(os.getpid()).map(work, items)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads don't survive a fork."""
    return ThreadPoolExecutor(min(4, os.cpu_count() or 1), "gp")
