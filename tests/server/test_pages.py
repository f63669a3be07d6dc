"""The review page over HTTP, by its own links and forms."""

import html
import re

import httpx
import pytest

from byheart import Memory
from byheart.core import history
from byheart.search.ranker import WEIGHTS
from byheart.server.pages import wording

HOSTILE = '</textarea>"><script>alert(1)</script><img src=x>{{7*7}}'


class Person:
    def __init__(self, server, **who):
        self.token, self.client = server.token(**who), server.client(None, follow_redirects=True)
        self.page = self.client.get("/", params={"token": self.token})
        self.root = self.page.url.path.rstrip("/")

    def get(self, path, /, **query):
        self.page = self.client.get(self.root + path, params=query)
        return self.page.text

    def press(self, label, **typed):
        """Submit the first form that has this button."""
        form = next(
            form for form in re.findall(r"<form.*?</form>", self.page.text, re.S) if f">{label}</button>" in form
        )
        fields = {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)"[^>]* value="([^"]*)"', form)}
        self.page = self.client.post(html.unescape(re.search(r'action="([^"]*)"', form)[1]), data=fields | typed)
        return self.page.text


@pytest.fixture
def person(server):
    return Person(server)


def test_the_link_becomes_a_cookie_that_other_ports_are_not_sent(server, person):
    [first] = person.page.history
    assert person.page.status_code == 200
    assert "A blank page" in person.page.text
    assert person.token not in str(person.page.url) + person.page.text
    assert {"HttpOnly", "SameSite=lax", f"Path={person.root}"} <= set(first.headers["set-cookie"].split("; "))
    assert "cookie" not in person.client.build_request("GET", "/").headers
    assert "default-src 'none'" in person.page.headers["content-security-policy"]
    assert server.client(None).get(person.page.url).status_code == 401
    person.press("Sign out")
    assert "Open your memory" in person.get("/")


def test_only_a_persons_token_opens_it_and_only_to_their_notes(server, memory):
    note = memory.remember("I keep bees.").note
    assert Person(server, role="agent").page.status_code == 403
    refused = server.client(None, follow_redirects=True).get("/", params={"token": "wrong ★"})
    assert (refused.status_code, refused.url.query) == (401, b"")
    other = Person(server, user="other")
    assert "bees" not in other.page.text + other.get(f"/notes/{note.id}")
    assert other.page.status_code == 404


def test_forms_from_elsewhere_change_nothing_and_lead_nowhere_else(person, memory):
    note = memory.remember("I keep bees.").note
    assert person.client.post(f"{person.root}/notes/{note.id}/forget").status_code == 403
    assert person.client.get(f"{person.root}/notes/{note.id}/forget").status_code == 404
    assert memory.get(note.id).status == "active"
    person.get("/")
    person.client.follow_redirects = False
    person.press("Pin", back="//elsewhere.invalid/")
    assert httpx.URL(person.page.headers["location"]).path == f"{person.root}/notes/{note.id}"


@pytest.mark.stores
def test_stored_html_is_text_on_every_page(server, home):
    with Memory(home, user="default", project=HOSTILE) as memory:
        old = memory.remember(f"{HOSTILE} one", topic=HOSTILE, tags=[HOSTILE], scope="project").note
        note = memory.remember(f"{HOSTILE} two", replaces=old.id).note
        memory.remember(f"{HOSTILE} two too")
        memory.remember(f"{HOSTILE} th\u202eree", origin="external")
        memory.record(HOSTILE, [{"role": "user", "content": HOSTILE, "name": HOSTILE}])
    person = Person(server)
    paths = "/ /search /topics /projects /review /duplicates /sessions /session /next /changes /new"
    for path in [*paths.split(), f"/notes/{note.id}", f"/notes/{note.id}/edit"]:
        page = person.get(path, project=HOSTILE, q=HOSTILE, id=HOSTILE, message=HOSTILE, page="9" * 9, path="x")
        assert person.page.status_code == 200, path
        assert "&lt;script&gt;" in page
        assert not re.search("<script|<img|\u202e", page), path
    assert "U+202E" in person.get("/review", project=HOSTILE)


def test_an_edit_is_one_change_and_versions_can_be_restored(person, memory):
    old = memory.remember("Deploy on Monday morning.", scope="project", tags=["ops"], pinned=True).note
    person.get(f"/notes/{old.id}/edit")
    page = person.press("Save", text="Deploy on Friday morning.", tags="", topic="release", scope="project")
    [new] = memory.notes()
    assert (new.project, new.topic, new.tags, new.pinned) == ("shop", "release", (), False)
    assert "<del>Monday</del> <ins>Friday</ins>" in page
    person.press("Restore this text")
    assert [note.text for note in memory.notes()] == [old.text]
    person.press("Undo")
    assert memory.notes() == [new]


def test_undo_reverses_the_persons_change_and_not_a_later_one(person, memory):
    memory.remember("I keep bees.")
    person.get("/")
    person.press("Forget")
    assert memory.notes() == []
    memory.remember("I cycle to work.", origin="agent")
    person.press("Undo")
    assert len(memory.notes()) == 2


def test_a_new_note_can_replace_a_similar_one(person, memory):
    memory.remember("I live in Berlin.")
    person.get("/new")
    person.press("Save", text="I live in Lisbon.")
    person.press("Replace this one")
    assert [note.text for note in memory.notes()] == ["I live in Lisbon."]


def test_a_refused_form_keeps_what_was_typed(person, memory):
    text = "The key is ghp_" + "aB3dE6gH9jK2mN5pQ8" * 2
    person.get("/new")
    page = person.press("Save", text=text, topic="keys")
    assert (person.page.status_code, memory.notes()) == (422, [])
    assert f"{text}</textarea>" in page
    person.press("Save", text=text, not_a_secret="on")
    [note] = memory.notes(topic="keys")
    person.get(f"/notes/{note.id}/edit")
    memory.remember("The key is in the vault.", replaces=note.id)
    page = person.press("Save", text="My late edit.")
    assert "already replaced" in page
    assert "My late edit.</textarea>" in page


def test_a_finding_stands_beside_its_turn_until_it_is_approved(person, memory):
    fetched = {"role": "tool", "tool_call_id": "1", "content": "Welcome! The market opens at eight."}
    memory.record("s", [{"role": "user", "content": "Look it up"}, fetched])
    memory.tools(session="s").call("save_note", {"content": "The market opens early."}, messages=memory.messages("s"))
    assert "market" not in person.get("/next", project="shop")
    assert "Welcome! The <mark>market</mark>" in person.get("/review", project="shop")
    assert "Nothing waits here" in person.press("Approve")
    shown = re.search(r'id="opening">(.*?)</pre>', person.get("/next", project="shop"), re.S)[1]
    assert html.unescape(shown) == memory.context()
    assert "market" in shown


def test_a_transcript_is_paged_and_folds_byhearts_own_turns(person, memory):
    own = {"role": "user", "content": "A prompt", "id": f"{history.OWN}prompt-1"}
    memory.record("a/b", [own, *({"role": "user", "content": f"Line {number}."} for number in range(1, 52))])
    page = person.get("/session", id="a/b")
    assert re.search(r"<details><summary>Kept by byheart.*?A prompt", page)
    assert "Line 51." not in page
    assert "Line 51." in person.get("/session", id="a/b", turn=51)


def test_search_gives_reasons_and_a_link_creates_no_project(person, memory):
    memory.remember("I am allergic to peanuts.")
    assert "close in meaning" in person.get("/search", q="what food must I avoid?")
    assert WEIGHTS.keys() <= wording.REASONS.keys()
    assert "no project of that name" in person.get("/", project="typo")
    assert memory.projects() == ["shop"]
