from byheart.search.excerpt import excerpt
from byheart.search.parts import LONGEST, spans

FILLER = "The meeting went on for a while and nothing was decided. " * 60


def test_parts_cover_any_text():
    for text in ("", "short", FILLER, "x" * 1000, "字。" * 700, "a\n\n" * 500):
        parts = [text[start:end] for start, end in spans(text)]
        assert "".join(parts) == text
        assert max(map(len, parts)) <= LONGEST


def test_a_short_text_is_whole():
    assert excerpt("all of it", "it", 0, 9) == "all of it"


def test_words_place_the_excerpt_when_meaning_does_not():
    assert "E_CONN_7731" in excerpt(f"{FILLER}We saw E_CONN_7731. {FILLER}", "what is e_conn_7731?", 0, 120)


def test_the_width_is_never_passed():
    assert all(len(excerpt(FILLER, "decided", 3, width)) <= width for width in range(400))
