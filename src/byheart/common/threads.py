"""Do two things at once."""

import threading
from collections.abc import Callable
from typing import TypeVar

_A = TypeVar("_A")
_B = TypeVar("_B")


def together(aside: Callable[[], _A], here: Callable[[], _B]) -> tuple[_A, _B]:
    """Run `aside` on another thread and `here` on this one. It waits for both, even if one raises.

    An executor would not do: it refuses work once the main thread has ended, which is when programs save.
    """
    results: list[_A] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(aside())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run)
    try:
        thread.start()
    except RuntimeError:  # from Python 3.12, no thread starts during `atexit`
        return aside(), here()
    try:
        second = here()
    finally:
        thread.join()
    if errors:
        raise errors.pop()
    return results[0], second
