"""Set up .venv with nothing but Python, then run the demo or the tests.

python3 scripts/run.py demo
python3 scripts/run.py test [pytest's options]
"""

import os
import shlex
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")


def run(program, *arguments, **options):
    if code := subprocess.run([BIN / program, *arguments], **options).returncode:
        sys.exit(code)


def install(requirement):
    """Install the project, unless this requirement was installed from the same pyproject.toml."""
    stamp = ROOT / ".venv" / f"installed{requirement}"
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv ...", flush=True)
    venv.create(ROOT / ".venv", with_pip=True)
    run("python", "-m", "pip", "install", "--quiet", "--editable", requirement, cwd=ROOT)
    stamp.write_bytes(wanted)


def demo():
    install(".")
    with tempfile.TemporaryDirectory() as home:
        for arguments in (
            ["remember", "The user is allergic to peanuts.", "--topic", "health"],
            ["remember", "Answers should stay under 100 words.", "--topic", "style"],
            ["recall", "which foods should I avoid?"],
        ):
            print("\n$ byheart", shlex.join(arguments), flush=True)
            run("byheart", *arguments, cwd=home, env=os.environ | {"BYHEART_HOME": home})
        print("\n$ cat default/user.md")
        print(Path(home, "default", "user.md").read_text(encoding="utf-8"), end="")


def test(*options):
    install(".[dev]")
    run("pytest", "--numprocesses", "auto", "-ra", *options, cwd=ROOT)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("byheart needs Python 3.11 or later.")
    if sys.argv[1:] == ["demo"]:
        demo()
    elif sys.argv[1:2] == ["test"]:
        test(*sys.argv[2:])
    else:
        sys.exit(__doc__)
