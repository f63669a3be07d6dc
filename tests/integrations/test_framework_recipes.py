"""Each recipe of docs/frameworks.md runs as it is written, in a process of its own, and stores what it was told."""

import os
import re
from pathlib import Path

import pytest
import scripted
from helpers import run_python
from scripted import Say, Scripted

from byheart import Memory

PAGE = (Path(__file__).parents[2] / "docs" / "frameworks.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## ([^\n]*)\n\n```python\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))
CALLS = {
    "memory": {"command": "create", "path": "/memories/user.md", "file_text": "I like tea."},
    "save_note": {"content": "I like tea."},
}


def save(request):
    return Say(calls=[(name, given) for name, given in CALLS.items() if name in request.tools])


@pytest.mark.slow
@pytest.mark.parametrize("title", RECIPES)
def test_the_recipe_runs(title, monkeypatch):
    if "OpenAI" in title:
        monkeypatch.setattr(scripted, "_whole", lambda events, *_: events[-1]["response"])
    with Scripted(save, "Done.") as server:
        settings = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}
        for api in ("anthropic", "openai"):
            settings |= {f"{api.upper()}_BASE_URL": server.url(api), f"{api.upper()}_API_KEY": "none"}
        assert run_python(RECIPES[title], env=os.environ | settings).strip()
    with Memory(user="ann" if title == "LangGraph" else "default") as memory:
        assert ["I like tea." in hit.text for hit in memory.recall("tea", kind="note")] == [True]


def test_no_recipe_is_missed():
    assert len(RECIPES) == PAGE.count("```python") > 0


@pytest.mark.parametrize(
    ("module", "package"),
    [("anthropic",) * 2, ("langgraph",) * 2, ("openai_agents", "agents"), ("pydantic_ai",) * 2],
)
def test_a_missing_extra_names_its_install_command(module, package):
    code = f"""import sys, byheart
sys.modules[{package!r}] = None
try:
    import byheart.integrations.{module}
except byheart.MissingExtraError as error:
    print(error)"""
    assert f'pip install ".[{module.replace("_", "-")}]"' in run_python(code)
