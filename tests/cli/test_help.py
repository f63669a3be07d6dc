import re
import shlex
from pathlib import Path

from byheart.cli.app import COMMANDS

DOCS = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")
COMMON = {"--home", "--user", "--project", "--json", "--help"}


def pages(cli, names=tuple(COMMANDS), parent=()):
    """The help of every command that has no subcommands."""
    for name in names:
        page = cli(*parent, name, "--help")
        if children := re.findall(r"^  (\w+)", section(page, "Commands"), re.MULTILINE):
            yield from pages(cli, children, (*parent, name))
        else:
            yield page


def section(page, title):
    return page.partition(f"\n{title}:\n")[2].partition("\n\n")[0]


def options(page):
    declared = re.findall(r"^  (-.*?)(?:  |$)", section(page, "Options"), re.MULTILINE)
    return set(re.findall(r"--[\w-]+", " ".join(declared)))


def test_the_reference_has_every_command_and_option(cli):
    rows = re.findall(r"^\| `([a-z][^`]*)` \|([^|]*)\|", DOCS, re.MULTILINE)
    documented = {usage: set(re.findall(r"--[\w-]+", cell)) | COMMON for usage, cell in rows}
    real = {page.splitlines()[0].removeprefix("Usage: byheart ").replace(" [OPTIONS]", ""): page for page in pages(cli)}
    assert documented == {usage: options(page) for usage, page in real.items()}


def test_every_command_has_examples_that_use_real_options(cli):
    for page in pages(cli):
        examples = section(page, "Examples").splitlines()
        assert examples
        for example in examples:
            words = shlex.split(example)
            assert words[0] == "byheart"
            assert {word for word in words if word.startswith("--")} <= options(page)


def test_help_is_easy_to_come_by(cli):
    assert cli() == cli("-h") == cli("--help")
    assert cli("recall", "-h") == cli("recall", "--help")
    assert re.fullmatch(r"byheart \d\S+\n", cli("--version"))
