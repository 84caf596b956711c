"""Orders a call after the earlier work on its arrays, and before the later work."""

from collections.abc import Callable
from typing import Any, TypeVar

from ._arrays import UNKNOWN_STREAM
from ._library import check, library

T = TypeVar("T")


def run_on(stream: int, call: Callable[..., T], *arguments: Any) -> T:
    """C code in the same thread keeps the stream that it had set."""
    callers_stream = library.gm_get_stream() or 0
    wanted = 0 if stream == UNKNOWN_STREAM else stream
    if wanted == callers_stream:
        return call(*arguments)
    try:
        library.gm_set_stream(wanted)
        return call(*arguments)
    finally:
        library.gm_set_stream(callers_stream)


def run_in_order(
    streams: tuple[int | None, ...], call: Callable[..., None], *arguments: Any
) -> None:
    """Queues the call if its GPU arrays share a stream. Otherwise it waits before and after."""
    distinct = {stream for stream in streams if stream is not None}
    chosen = distinct.pop()
    if not distinct and chosen != UNKNOWN_STREAM:
        run_on(chosen, call, *arguments)
        return
    for stream in distinct:
        run_on(stream, _wait)
    run_on(chosen, call, *arguments)
    run_on(chosen, _wait)


def _wait() -> None:
    check(library.gm_synchronize())
