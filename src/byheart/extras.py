"""Parts of byheart that need a package which the base install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager

from byheart.errors import ByheartError


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Wrap the imports that an extra provides, so that a missing one names its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ByheartError(f"This needs the {error.name} package. Run: pip install 'byheart[{extra}]'") from None
