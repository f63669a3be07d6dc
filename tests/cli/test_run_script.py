import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_failed_first_install_leaves_no_environment(tmp_path):
    (tmp_path / "scripts").mkdir()
    script = shutil.copy(Path(__file__).parents[2] / "scripts" / "run.py", tmp_path / "scripts")
    (tmp_path / "pyproject.toml").write_text("not TOML")
    done = subprocess.run([sys.executable, script, "demo"], capture_output=True, text=True)
    assert done.returncode != 0
    assert "Installing" in done.stdout
    assert not (tmp_path / ".venv").exists()
