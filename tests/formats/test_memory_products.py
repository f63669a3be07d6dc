import pytest
from exports import write, write_lines

from byheart import InvalidInputError, formats

ENTITIES = [
    {"type": "entity", "name": "Ann", "entityType": "TEAM_LEAD", "observations": ["Likes tea", 7]},
    {"type": "entity", "name": "Ann", "entityType": "person", "observations": ["Lives in Oslo"]},
    {"type": "entity", "name": "Acme", "entityType": "company", "observations": []},
]
RELATIONS = [{"type": "relation", "from": "Ann", "to": "Nowhere Inc", "relationType": "works_at"}]


def test_a_graph_gives_notes_that_stand_alone_in_either_layout(tmp_path):
    lines = write_lines(tmp_path / "memory.json", ENTITIES + RELATIONS)
    whole = write(tmp_path / "graph.json", {"entities": ENTITIES, "relations": RELATIONS})
    for path in (lines, whole):
        tea, number, *rest = formats.read(path).items
        assert [(fact.topic, fact.text) for fact in (tea, *rest)] == [
            ("Ann", "Ann (team lead): Likes tea"),
            ("Ann", "Ann (person): Lives in Oslo"),
            ("Acme", "Acme (company)"),
            ("Ann", "Ann works at Nowhere Inc"),
        ]
        assert number.where.endswith("1, observation 2")


def test_a_broken_graph_is_refused_whole(tmp_path):
    path = write_lines(tmp_path / "memory.jsonl", ENTITIES)
    path.write_text(path.read_text()[:-5])
    with pytest.raises(InvalidInputError, match="broken JSON at line 3"):
        formats.read(path)


def result(text, **more):
    return {"id": "1", "memory": text, "created_at": "2024-07-20T01:23:45.123456-07:00", "user_id": "ann", **more}


def test_mem0_keeps_dates_labels_and_expiry(memory, tmp_path):
    results = [
        result("Likes tea", categories=["food", "habits"], metadata={"source": "chat"}),
        result("On leave", expiration_date="2090-06-15", metadata=None),
        result("In Rome", expiration_date="2024-08-01"),
        result("Undated", created_at="last week"),
    ]
    relations = [{"source": "ann", "relationship": "lives_in", "target": "oslo"}]
    path = write(tmp_path / "m.json", {"results": results, "relations": relations, "next": "page 2"})
    report = memory.adopt(formats.read(path).items)
    tea, leave, oslo = report.notes
    assert (tea.topic, tea.tags) == ("food", ("habits", "source:chat"))
    assert (tea.at.isoformat(), leave.expires.year) == ("2024-07-20T08:23:45.123456+00:00", 2090)
    assert oslo.text == "ann lives in oslo"
    assert [item.where for item in report.skipped] == ["result 3", "result 4", "next"]


def test_several_users_are_never_poured_into_one(tmp_path):
    rows = [result("Likes tea"), result("Likes rum", user_id=7), result("Be brief", user_id=None, agent_id="bot")]
    path = write(tmp_path / "m.json", rows)
    with pytest.raises(InvalidInputError, match=r"several users: 7 \(1\), agent:bot \(1\), ann \(1\)"):
        formats.read(path)
    with pytest.raises(InvalidInputError, match="no such user"):
        formats.read(path, from_user="bob")
    assert [fact.text for fact in formats.read(path, from_user="7").items] == ["Likes rum"]


def test_picking_a_user_where_none_is_named_is_an_error(tmp_path):
    with pytest.raises(InvalidInputError, match="does not say whose"):
        formats.read(write(tmp_path / "m.json", ["Likes tea"]), from_user="ann")
