import pytest

from byheart import formats
from byheart.common.drafts import MAX_NOTE
from byheart.formats.markdown_notes import notes
from byheart.upkeep.transfer import Fact, Skipped

WRAPPED = """The billing service retries a failed payment three times in a day.
After that it writes to the customer and marks the invoice as overdue in the
ledger."""
PLAIN = "The billing service retries a failed payment three times in a day.\nThe user likes short answers."


def texts(markdown):
    return [item.text for item in notes(markdown) if isinstance(item, Fact)]


@pytest.mark.parametrize("marker", ["- ", "* ", "+ ", "1. ", ""])
def test_every_kind_of_list_reads_alike(marker, tmp_path):
    lines = ["\ufeff## Tools", f"{marker}Use uv.", f"{marker}Use ruff.", "", "Never:", f"{marker}pip", f"{marker}npm"]
    (tmp_path / "a").write_bytes("\r\n".join(lines).encode())
    assert [(item.topic, item.text) for item in formats.read(tmp_path / "a").items] == [
        ("Tools", "Use uv."),
        ("Tools", "Use ruff."),
        ("Tools", "Never:\n- pip\n- npm"),
    ]


@pytest.mark.parametrize(
    "markdown",
    [
        WRAPPED,
        "Run this:\n\n```sh\nmake\n\n# then\nmake test\n```",
        "In the check\n\n```\na && b\n```\n\nthe last command decides.",
        "Deploy on Mondays.\n\n**Why:** support is fully staffed.",
        "**Frontend**\n- React\n- Vite",
    ],
)
def test_what_belongs_together_is_one_note(markdown):
    assert texts(markdown + "\n\nSomething else.") == [markdown, "Something else."]


def test_plain_lines_stay_apart():
    assert texts(PLAIN) == PLAIN.split("\n")


def test_a_nested_list_stays_with_its_note():
    assert texts("- Build\n  - fast\n- Test") == ["Build\n- fast", "Test"]


def test_each_item_of_a_long_list_gets_the_lead_in():
    rules = [f"touch the table number {n} without a backup" for n in range(30)]
    assert texts("**Never:**\n\n" + "\n".join(f"- {rule}" for rule in rules)) == [f"**Never:** {r}" for r in rules]


def test_topics_are_the_nearest_two_headings():
    found = notes("# Shop\nA.\n## Code\nB.\n### **Style**\nC.\n#### Names:\nD.\n## Ops\nE.")
    assert [item.topic for item in found] == ["Shop", "Code", "Code > Style", "Style > Names", "Ops"]


def test_the_same_line_under_two_headings_is_two_notes():
    assert texts("## API\n- Run make.\n## Web\n- Run make.") == ["Run make.", "Web: Run make."]


def test_a_table_gives_a_note_a_row():
    table = "Ports:\n\n| Service | Port |\n|---|--:|\n| api | 80 |\n| a \\| b | |"
    assert texts(table) == ["Ports: Service: api; Port: 80", "Ports: Service: a | b"]


def test_a_described_file_is_one_note():
    found = notes('---\nname: deploys\ndescription: "When to deploy"\n---\n\nMondays.\n\nNever at night.\n')
    assert found == [Fact("When to deploy\n\nMondays.\n\nNever at night.", "line 1", "deploys")]


def test_what_is_left_out_is_reported():
    found = notes(
        "---\nglobs: x\n---\n[Root](../a.md) > **here**\n\n<!-- hm -->\n- [Setup](#setup)\n\n"
        "![logo](a.png)\n## Empty\n## Links\n- [Runbook](https://example.com/run)"
    )
    assert [item.where for item in found if isinstance(item, Skipped)] == [f"line {n}" for n in (1, 4, 6, 7, 9, 10)]
    assert found[-1] == Fact("[Runbook](https://example.com/run)", "line 12", "Links")


def test_long_code_is_split_under_its_lead_in():
    code = [f"step_{n} --verbose" for n in range(1000)]
    parts = [text.split("\n") for text in texts("\n".join(["Run:", "```sh", *code, "```"]))]
    assert len(parts) > 2
    assert all(part[:2] == ["Run:", "```sh"] and part[-1] == "```" for part in parts)
    assert [line for part in parts for line in part[2:-1]] == code


def test_a_text_with_nowhere_to_break_still_fits():
    parts = texts("字" * 20_000)
    assert max(map(len, parts)) <= MAX_NOTE and "".join(parts) == "字" * 20_000


def test_questions_find_the_notes(memory):
    memory.adopt(
        notes("## Tests\nRun this:\n```\nmake check\n```\n## Stack\n**Frontend**\n- React\n\n**Data**\n- Redis")
    )
    assert "make check" in memory.recall("how do I run the tests?")[0].text
    assert "React" in memory.recall("which frontend framework?")[0].text


def test_a_table_needs_no_outer_bars():
    assert texts("Name | Role\n--- | ---\nAna | Lead\nBo | Ops\nDone.") == [
        "Name: Ana; Role: Lead",
        "Name: Bo; Role: Ops",
        "Done.",
    ]


def test_trailing_spaces_and_colour_codes_change_nothing():
    clean = f"## Billing\n{WRAPPED}\n\n**Run**\n- make"
    assert notes("\n".join(f"\x1b[32m{line}\x1b[0m  " for line in clean.split("\n"))) == notes(clean)


@pytest.mark.parametrize(
    "above",
    ["## Git\nNever do any of the following.\n", "# Never do these\n## Git", "## Never do\n### Git\n#### Branches"],
)
def test_a_prohibition_stays_with_what_it_forbids(above):
    [fact] = notes(f"{above}\n- Force-push to main")
    assert "Never" in f"{fact.topic} {fact.text}" and fact.text.endswith("Force-push to main")
