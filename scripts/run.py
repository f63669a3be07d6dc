"""Set up .venv with nothing but Python, then run the demo or the tests.

python3 scripts/run.py demo
python3 scripts/run.py test [pytest's options]
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(program, *arguments, **options):
    if code := subprocess.run([program, *arguments], **options).returncode:
        sys.exit(code)


def install(requirement):
    """Install the project, unless this requirement was installed from the same pyproject.toml."""
    stamp = VENV / f"installed{requirement}"
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv ...", flush=True)
    new = not VENV.exists()
    try:
        # Not venv.create, which copies the interpreter: some builds work only through a link.
        run(sys.executable, "-m", "venv", VENV)
        run(BIN / "python", "-m", "pip", "install", "--quiet", "--editable", requirement, cwd=ROOT)
    except BaseException:
        if new:  # or a second try with another Python would still run this one
            shutil.rmtree(VENV, ignore_errors=True)
        raise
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
            run(BIN / "byheart", *arguments, cwd=home, env=os.environ | {"BYHEART_HOME": home})
        print("\n$ cat default/user.md")
        print(Path(home, "default", "user.md").read_text(encoding="utf-8"), end="")


def test(*options):
    install(".[dev]")
    run(BIN / "pytest", "--numprocesses", "auto", "-ra", *options, cwd=ROOT)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("byheart needs Python 3.11 or later.")
    if sys.argv[1:] == ["demo"]:
        demo()
    elif sys.argv[1:2] == ["test"]:
        test(*sys.argv[2:])
    else:
        sys.exit(__doc__)
