import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from byheart.common.entries import Entry, Filter, Source
from byheart.common.terms import encode_terms
from byheart.search.arrays import top
from byheart.search.embedders import DEFAULT_MODEL, load_embedder
from byheart.search.excerpt import excerpt
from byheart.search.index import Index
from byheart.search.query import Query
from byheart.search.vectors import encode_vectors

MODEL = load_embedder(DEFAULT_MODEL)
FACTS = json.loads((Path(__file__).parents[2] / "benchmarks" / "facts.json").read_text(encoding="utf-8"))
ALL = Filter(now=10**6)


def entries(texts, kind="note", start=0, embedder=MODEL, **facts):
    sources = [Source(kind, text) for text in texts]
    vectors = encode_vectors(embedder, sources) if embedder else [None] * len(texts)
    return [
        Entry(seq, kind, encode_terms(source), vector, **{"at": seq, "position": seq} | facts)
        for seq, (source, vector) in enumerate(zip(sources, vectors, strict=True), start)
    ]


def index_of(*groups):
    index = Index()
    for group in groups:
        index.add(group)
    return index


def found(index, text, filter=ALL, limit=10, embedder=MODEL):
    return [match.seq for match in index.search(Query(text, embedder), filter, limit)]


@pytest.fixture(scope="module")
def notes():
    return entries([note["text"] for note in FACTS["notes"]])


def test_notes_are_found_by_meaning_and_by_identifier(notes):
    index = index_of(notes)
    assert found(index, "any siblings?")[0] == 19
    assert found(index, "I am seeing ERR_QUOTA_4420 in the logs")[0] == 91
    (match,) = index.search(Query("OPS-1187", MODEL), ALL, 1)
    assert match.score == pytest.approx(sum(match.reasons.values()))
    assert match.reasons["identifier"] > 0


@pytest.mark.parametrize("text", ["", "  ", "?!", '"', "* ( ^", "\ud800", "\0", "volcano " * 100_000], ids=len)
def test_any_text_is_a_query_and_what_does_not_match_is_dropped(text):
    fact = ["Invoices are due within 14 days."]
    assert found(index_of(entries(fact), entries(fact, "turn", 1)), text) == []


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        (ALL, {0, 2, 4, 5}),
        (ALL._replace(project="api"), {0, 1, 2, 4, 5}),
        (ALL._replace(project="api", scope="project"), {1}),
        (ALL._replace(project="api", scope="user", kind="note"), {0, 2, 4}),
        (ALL._replace(kind="turn"), {5}),
        (ALL._replace(topics=frozenset({"drinks"})), {2}),
        (ALL._replace(tags=("b", "a")), {2}),
        (ALL._replace(tags=("a", "c")), set()),
        (ALL._replace(since=2, until=4), {2, 4}),
        (ALL._replace(as_of=3), {0, 2, 3}),
        (ALL._replace(as_of=4), {0, 2, 4}),
        (ALL._replace(loadable=True, kind="note"), {0, 2}),
    ],
)
def test_filters(filter, expected):
    facts = [{}, {"project": "api"}, {"topic": "Drinks", "tags": ("a", "b")}, {"active": False, "until": 4}]
    facts += [{"origin": "external"}, {"kind": "turn"}]
    index = index_of(entry._replace(**own) for entry, own in zip(entries(["tea"] * 6), facts, strict=True))
    assert set(found(index, "tea", filter)) == expected


def test_a_filter_applies_before_the_limit_and_the_shortlist():
    (crowd,) = entries(["The user drinks tea."], project="other")
    index = index_of([crowd._replace(seq=seq) for seq in range(3000)], entries(["Espresso, please."], start=3000))
    assert found(index, "favourite hot drink", limit=1) == [3000]
    assert found(index, "tea", ALL._replace(project="other"), 500, None) == list(range(2999, 2499, -1))


def test_entries_are_updated_in_place():
    (note,) = entries(["The user is allergic to peanuts."])
    index = index_of([note._replace(vectors=None)])
    assert (found(index, "peanut"), found(index, "foods to avoid")) == ([0], [])
    index.add([note._replace(terms=encode_terms(Source("note", "health")))])
    assert found(index, "foods to avoid") == found(index, "health", embedder=None) == [0]
    assert found(index, "peanut", embedder=None) == []
    index.add([note._replace(active=False)])
    assert (found(index, "peanut"), len(index)) == ([], 1)


def test_an_index_ranks_alike_however_it_was_built(notes):
    turns = [note._replace(seq=note.seq + 100, kind="turn", session=str(note.seq % 3)) for note in notes]
    whole = index_of(notes + turns)
    pieced = Index.unpack(index_of(*([entry] for entry in notes + turns[:50])).pack())
    with ThreadPoolExecutor(2) as pool:
        searches = [pool.submit(found, pieced, "pets") for _ in range(10)]
        for turn in turns[50:]:
            pieced.add([turn])
    assert all(search.result() for search in searches)
    for note in FACTS["notes"][::5]:
        assert found(pieced, note["question"]) == found(whole, note["question"])
    assert Index.unpack(whole.pack() | {"layout": b"0"}) is None


def test_an_answer_is_found_through_its_question_though_sessions_interleave():
    texts = ["Which city hosts the conference?", "Nice weather.", "Porto, I think."]
    turns = [turn._replace(session=name) for turn, name in zip(entries(texts, "turn"), "aba", strict=True)]
    assert set(found(index_of(turns), "conference city", embedder=None)) == {0, 2}


def test_the_speaker_and_the_date_decide_between_like_turns():
    may, june = (int(datetime(2023, month, 10).timestamp() * 1e6) for month in (5, 6))
    facts = [{"name": "Ann", "at": may}, {"name": "Ann", "at": june}, {"name": "Bo", "at": june}]
    turns = entries(["I went hiking."] * 3, "turn", position=0)
    index = index_of(turn._replace(session=str(turn.seq), **own) for turn, own in zip(turns, facts, strict=True))
    assert found(index, "Where did Bo hike?", Filter(june))[0] == 2
    assert found(index, "the hike in May 2023", Filter(june))[0] == 0
    assert found(index, "the hike a month ago", Filter(2 * june, as_of=june))[0] == 0


def test_the_end_of_a_long_turn_is_found_by_meaning_and_shown(notes):
    filler = "\n\n".join(f"Step {n} of the build compiled and linked without warnings. " * 6 for n in range(30))
    text = f"{filler}\n\nBy the way, my daughter cannot eat shellfish."
    index = index_of([note._replace(kind="turn") for note in notes[50:]], entries([text], "turn", 100, session="s"))
    match = index.search(Query("child's seafood allergy", MODEL), ALL, 1)[0]
    assert "shellfish" in excerpt(text, "child's seafood allergy", match.part, 300)


def test_rewordings_leave_room_for_other_facts():
    verbs = ["likes", "loves", "enjoys", "prefers", "adores", "is fond of", "favours", "is keen on", "fancies", "wants"]
    others = ["The user never drinks alcohol.", "The user has orange juice at breakfast."]
    index = index_of(entries([f"The user {verb} drinking green tea." for verb in verbs] + others))
    assert {10, 11} & set(found(index, "what tea does the user like drinking?")[:5])


def test_a_changed_fact_is_offered_for_replacing_and_else_comes_first(notes):
    offered = first = 0
    for pair in FACTS["changed"]:
        old, new = entries([pair["old"], pair["new"]], start=100)
        index = index_of([*notes, old])
        offered += 100 in [match.seq for match in index.similar(new.terms, new.vectors, ALL, 3)]
        index.add([new])
        first += [seq for seq in found(index, pair["question"]) if seq >= 100][:1] == [101]
    assert offered >= 32
    assert first >= 25


def test_a_like_note_does_not_overtake_the_one_that_was_asked_for():
    index = index_of(entries(["The staging cache listens on port 6380.", "The production cache listens on port 6381."]))
    assert found(index, "staging cache port") == [0, 1]


def test_a_note_comes_first_for_its_own_text():
    texts = [f"Worker {worker} saved note {number}." for worker in range(6) for number in range(6)]
    index = index_of(entries(texts))
    assert [found(index, text)[0] for text in texts] == list(range(len(texts)))


def test_without_vectors_more_of_the_words_rank_higher():
    texts = ["The staging cache, which " + "we talked about and " * 8 + "kept, listens on port 6380.", "A port."]
    assert found(index_of(entries(texts, embedder=None)), "staging cache port") == [0, 1]


def test_similar_falls_back_on_words():
    old, other, new = entries(["The API listens on port 8000.", "Tea.", "The API listens on port 9000."], embedder=None)
    assert [match.seq for match in index_of([old, other]).similar(new.terms, None, ALL, 3)] == [0]


class Cramped:
    """A user's own embedder, whose cosines all lie above 0.9."""

    name = "cramped"

    def embed(self, texts):
        return np.hstack([MODEL.embed(texts), np.full((len(texts), 1), 4)])


@pytest.mark.parametrize("embedder", [MODEL, Cramped()])
def test_only_notes_that_bear_on_a_message_are_loaded_at_any_scale(embedder):
    index = index_of(entries([note["text"] for note in FACTS["notes"][50:70]], embedder=embedder))
    assert index.bearing(Query("which type should the price column have?", embedder), ALL, 5)[0].seq == 3
    for message in ("what do pandas eat?", "ok, go ahead", ""):
        assert index.bearing(Query(message, embedder), ALL, 5) == []


def test_top_agrees_with_sorting():
    random = np.random.default_rng(0)
    for _ in range(200):
        values, count = random.integers(-2, random.integers(1, 500), random.integers(3000)), random.integers(1, 60)
        assert top(values, count).tolist() == sorted(i for i in values.argsort(kind="stable")[-count:] if values[i] > 0)
