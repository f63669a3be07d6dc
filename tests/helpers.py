"""Small things that many tests need."""

import subprocess
import sys

from byheart.store import schema


def texts(found):
    return [item.text for item in found]


def edit(path, old, new):
    content = path.read_text(encoding="utf-8")
    assert old in content
    path.write_text(content.replace(old, new), encoding="utf-8")


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def python(code, *arguments, **options):
    """Start another process."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", **options)


def run_python(code, *arguments, **options):
    with python(code, *arguments, **options) as process:
        output = process.communicate()[0]
    assert process.returncode == 0
    return output


def files_holding(home, text):
    """Every file under the home, or table of its server, that has these bytes anywhere in it, in any case."""
    wanted = (text.encode() if isinstance(text, str) else text).lower()
    if isinstance(home, str):
        return [table for table, content in _tables(home) if wanted in content.lower()]
    return [path.name for path in home.rglob("*") if path.is_file() and wanted in _read(path).lower()]


def _read(path):
    # In another process: closing a file here would drop the locks that SQLite holds on it for this one.
    code = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
    return subprocess.run([sys.executable, "-IS", "-c", code, path], capture_output=True, check=True).stdout


def _tables(url):
    import psycopg

    with psycopg.connect(url) as connection:
        for table in schema.TABLES:
            values = (value for row in connection.execute(f"SELECT * FROM byheart.{table}") for value in row)
            yield table, b" ".join(value if isinstance(value, bytes) else str(value).encode() for value in values)


def markdown(memory, scope="user"):
    """A scope's file or, where there are no files, the trusted notes that it would list."""
    if memory.core.folder:
        return memory.path(scope).read_text(encoding="utf-8")
    return "\n".join(note.text for note in memory.notes(scope=scope) if note.origin != "external")
