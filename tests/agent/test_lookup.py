import pytest
from fake_secrets import key
from helpers import edit, files_holding

from byheart import ByheartWarning, InvalidInputError, Memory
from byheart.agent.docs import docs_tool
from byheart.search.embedders import DEFAULT_MODEL, OnnxEmbedder, load_embedder

RUST = "# Rust\n\n## Memory\n\nEach value has one owner,\nand is freed when it goes.\n\n## Tools\n\nCargo builds it.\n"


class Counting:
    name = DEFAULT_MODEL

    def __init__(self):
        self.texts = []

    def embed(self, texts):
        self.texts += texts
        return load_embedder(DEFAULT_MODEL).embed(texts)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs" / "food").mkdir(parents=True)
    (tmp_path / "docs" / "rust.md").write_text(RUST)
    (tmp_path / "docs" / "food" / "bread.txt").write_text("Bake the loaf for forty minutes.\n")
    return tmp_path / "docs"


def test_passages_are_found_by_meaning_and_cited(folder, home):
    lookup_info = docs_tool(folder, None)
    assert lookup_info("who owns a value in Rust?").startswith("rust.md:1-6 (Rust > Memory)\n# Rust\n")
    assert lookup_info("how long does bread stay in the oven") == "food/bread.txt:1\nBake the loaf for forty minutes."
    assert lookup_info("quantum chromodynamics").startswith("No passage")
    assert not home.exists()


def test_a_file_from_windows_reads_the_same(folder):
    clean = docs_tool(folder, None)("cargo")
    (folder / "rust.md").write_text(RUST, encoding="utf-8-sig", newline="\r\n")
    assert docs_tool(folder, None)("cargo") == clean


def test_only_what_changed_is_embedded_again_and_no_text_is_kept(folder, home):
    with Memory(home, embedder=Counting()) as memory:
        docs_tool(folder, memory)("cargo")
    edit(folder / "rust.md", "Cargo builds it.", "Clippy lints it.")
    with Memory(home, embedder=(embedder := Counting())) as memory:
        lookup_info = docs_tool(folder, memory)
        assert lookup_info("clippy").startswith("rust.md:8-10")
        assert embedder.texts == ["clippy", "## Tools\n\nClippy lints it."]
        (folder / "rust.md").unlink()
        assert "rust.md" not in lookup_info("clippy")
        [cache] = (memory.core.folder / "cache").iterdir()
        assert (cache.stat().st_mode & 0o777, cache.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        assert files_holding(home, "loaf") == []
        cache.write_text('[["cut short')
        assert "loaf" in docs_tool(folder, memory)("loaf")
        memory.erase_all()
        assert not cache.exists()


def test_words_are_enough_when_the_model_is_missing(folder, home, tmp_path):
    (folder / "trip.md").write_text("我下周去北京开会", encoding="utf-8")
    with Memory(home, embedder=OnnxEmbedder(tmp_path / "no-model")) as memory, pytest.warns(ByheartWarning):
        assert docs_tool(folder, memory)("北京").startswith("trip.md:1\n")


def test_the_home_and_links_out_are_not_searched(folder, tmp_path):
    (tmp_path / "outside.md").write_text("The walrus is outside.")
    (folder / "out.md").symlink_to(tmp_path / "outside.md")
    with Memory(folder / "mem") as memory:
        memory.remember("The walrus is remembered.")
        (folder / "in.md").symlink_to(memory.path())
        assert "walrus" not in docs_tool(folder, memory)("walrus") + docs_tool(folder, None, memory.home)("walrus")
        with pytest.raises(InvalidInputError, match="home"):
            docs_tool(memory.core.folder, memory)


def test_results_are_bounded_and_hold_no_part_of_a_secret(folder):
    (folder / "keys.md").write_text("".join(f"The walrus has {key(seed)}, {'and so on ' * 20}" for seed in range(40)))
    found = docs_tool(folder, None)("walrus")
    assert found.count("keys.md:1\n") == 5 and len(found) < 5000
    assert not any(key(seed)[at : at + 12] in found for seed in range(40) for at in (15, 90))


def test_a_file_that_cannot_be_read_is_named(folder):
    (folder / "old.txt").write_bytes("café".encode("latin-1"))
    found = docs_tool(folder, None)("cargo")
    assert found.startswith("rust.md:8-10") and "old.txt is not UTF-8" in found


def test_a_missing_folder_is_refused_and_an_empty_one_says_so(tmp_path):
    with pytest.raises(InvalidInputError, match="not a folder"):
        docs_tool(tmp_path / "missing", None)
    assert docs_tool(tmp_path, None)("anything").startswith("No text in any")
