import pytest

from byheart import Memory


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A throwaway home, which is also the default one."""
    monkeypatch.setenv("BYHEART_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def memory(home):
    with Memory(home, project="shop") as opened:
        yield opened
