import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byheart.markdown.document import Document, Item, Revision, extended, swapped

PIECES = ["\n", "\n\n", " ", "  ", "\t", "- ", "* ", "1. ", "# ", "## ", "#", "\\", "```", "~~~", "<!--", "-->", "---",
          "===", "|", ">", ":", "word", "é", "\u2028", "\x0c", "<!-- byheart revision 1.ab -->"]  # fmt: skip
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).map(str.strip).filter(bool)
ITEMS = st.builds(Item, TEXTS, st.none() | TEXTS.map(lambda text: " ".join(text.split())))
LINES = st.integers(0, 30).map("- Fact {}.".format) | st.sampled_from(["", "## Work", "## Food", "* Fact 1.", *PIECES])
REVISION = Revision(7, "abc")


def notes(content):
    return [(block.topic, block.text) for block in Document(content.encode()).notes]


def read_back(data):
    document = Document(bytes(data))
    assert document.revisions == [REVISION]
    return sorted((block.topic or "", block.text.split()) for block in document.notes)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(ITEMS, max_size=4), st.lists(ITEMS, max_size=3))
def test_no_text_can_forge_a_heading_a_bullet_or_a_comment(first, later):
    data, ends = Document(b"").rewritten({}, first).encoded(REVISION)
    assert read_back(data) == sorted((item.topic or "", item.text.split()) for item in first)
    assert data.count(b"<!--") == 1
    if ends and (result := extended(data, ends, later, REVISION)):
        whole, whole_ends = Document(data).rewritten({}, later).encoded(REVISION)
        assert (b"".join(result[0]), result[1]) == (whole, whole_ends)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.lists(LINES, max_size=8), st.sampled_from(["\n", "\r\n"]), st.none() | TEXTS)
def test_swapping_a_line_gives_what_rewriting_the_file_would(lines, newline, new):
    data, ends = Document(newline.join(lines).encode()).rewritten({}, []).encoded(REVISION)
    document = Document(data)
    for block in document.notes if ends else ():
        if result := swapped(data, ends, block.text, new):
            assert result == document.rewritten({block.start: new}, []).encoded(REVISION)


@pytest.mark.parametrize(("old", "new", "after"), [("a", None, "b c"), ("b", "é", "a é c"), ("c", None, "a b")])
def test_a_line_of_a_plain_list_is_swapped_without_reading_the_file(old, new, after):
    data, ends = Document(b"## Food\n- a\n- b\n- c").encoded(REVISION)
    assert [block.text for block in Document(swapped(data, ends, old, new)[0]).notes] == after.split()


@pytest.mark.parametrize("marker", ["- ", "* ", "+ ", "1. ", "12) ", "• ", "-\t", "  - ", ""])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_kind_of_list_reads_alike(marker, newline):
    content = "\ufeff" + newline.join(["## Food ", f"{marker}likes tea  ", f"{marker}Keeps kosher."])
    assert notes(content) == [("Food", "likes tea"), ("Food", "Keeps kosher.")]


def test_a_wrapped_sentence_is_one_note():
    wrapped = "Releases are cut from the main branch every second week, by the\nOperations team."
    assert notes(f"{wrapped}\nA second fact.") == [(None, wrapped), (None, "A second fact.")]


def test_words_after_a_comment_are_not_lost():
    assert notes("<!-- a remark -->\n<!-- why --> Likes tea.") == [(None, "<!-- why --> Likes tea.")]


def test_code_and_nested_lists_stay_with_their_note():
    content = "- Build:\n  - fast\n\n  ```\n  make\n  ```\n- Test\n```\npytest\n```\n"
    assert notes(content) == [(None, "Build:\n- fast\n\n```\nmake\n```"), (None, "Test\n```\npytest\n```")]


def test_front_matter_may_follow_blank_lines_and_the_revision_comment():
    assert notes(f"\n{REVISION.comment()}\n---\nname: x\n---\n- a") == [(None, "a")]


def test_a_note_added_above_an_indented_heading_does_not_swallow_it():
    document = Document(b" a\n  ## Work\n- b").rewritten({}, [Item("c", None)])
    assert [(block.topic, block.text) for block in document.notes] == [(None, "a"), (None, "c"), ("Work", "b")]


def test_only_a_lone_top_heading_is_a_title():
    assert notes("# Notes\n- a\n## Work\n- b") == [(None, "a"), ("Work", "b")]
    assert notes("# Home\n- a\n\nWork\n====\n- b") == [("Home", "a"), ("Work", "b")]


def test_a_topic_that_is_left_at_the_top_does_not_become_the_title():
    result = Document(b"- Old\n# food\n- Likes tea\n").rewritten({0: None}, [])
    assert [(block.topic, block.text) for block in result.notes] == [("food", "Likes tea")]


def test_a_pasted_byte_order_mark_is_no_part_of_a_note():
    assert notes("- Likes tea\ufeff\n\ufeff- Likes jam\n") == [(None, "Likes tea"), (None, "Likes jam")]
