"""The manual's Python examples run as they are written, and its links hold."""

import re
from pathlib import Path

import pytest
from scripted import Say, Scripted

ROOT = Path(__file__).parent.parent


def run_examples(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})


@pytest.mark.parametrize("page", ["README", "docs/library", "docs/tools", "docs/import-export", "docs/service"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "AGENTS.md").write_text("- Use uv.\n")
    run_examples(f"{page}.md")


def test_the_agents_example_runs(monkeypatch):
    with Scripted(Say(calls=[("stock", {"item": "tea"})]), "Twelve.") as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url("anthropic"))
        monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
        run_examples("docs/agent.md")
    assert "12" in str(server.requests[1].results)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (file, anchor)
