"""Optional dependencies: a missing one names its install command."""

from collections.abc import Iterator
from contextlib import contextmanager

from byheart.errors import MissingExtraError


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Wraps the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'This needs {error.name}, which is not installed. In byheart\'s clone, run: pip install ".[{extra}]"'
        ) from None
