"""Pages of notes, topics and the review queue, on both stores."""

import pytest
from helpers import texts

from byheart.upkeep import browsing, review
from byheart.upkeep.browsing import Window

pytestmark = pytest.mark.stores


def test_pages_hold_each_note_once_with_the_pinned_first(memory):
    memory.remember_many([{"text": f"Note {number}", "pinned": number == 1} for number in range(5)])
    pages = [browsing.notes(memory.core, Window(number, 2)) for number in (1, 2, 99)]
    assert [texts(page.items) for page in pages] == [["Note 1", "Note 4"], ["Note 3", "Note 2"], ["Note 0"]]
    assert (pages[-1].total, pages[-1].window.number) == (5, 3)


def test_topics_that_differ_in_case_are_one(memory):
    memory.remember_many([{"text": "Tea", "topic": "Café"}, {"text": "Cake", "topic": "CAFÉ"}, "Rain"])
    cafe, untitled = browsing.topics(memory.core)
    assert texts(browsing.notes(memory.core, Window(1, 9), topic=cafe).items) == ["Cake", "Tea"]
    assert texts(browsing.notes(memory.core, Window(1, 9), topic=untitled).items) == ["Rain"]


def test_the_queue_is_paged_and_counted_for_each_project(memory):
    memory.remember_many([{"text": f"Claim {n}", "origin": "external", "scope": "project"} for n in range(3)])
    assert browsing.projects(memory.core) == [("", 0, 0), ("shop", 3, 3)]
    page = review.awaiting(memory.core, Window(2, 2))
    assert ([item.note.text for item in page.items], page.total) == (["Claim 2"], 3)
