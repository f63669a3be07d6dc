"""The live Markdown against a simple model, under calls, hand edits, stale saves and a crash at every step."""

import re
import shutil
import tempfile
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import apsw
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from byheart import Memory
from byheart.markdown import files
from byheart.store.sqlite import SQLite

TOPICS = st.sampled_from([None, "food", "work"])
PICK = st.integers(0, 99)
CRASH = st.none() | st.integers(0, 7)


class Crash(BaseException):
    pass


def read(content):
    """The comment, and each note's topic, of a file as this test writes them."""
    notes, topic = {}, None
    for line in content.splitlines():
        if line.startswith("## "):
            topic = line[3:]
        elif line.startswith("- "):
            notes.setdefault(line[2:], topic)
    comment = re.search(r"<!--.*-->", content)
    return comment and comment[0], notes


class Model:
    def __init__(self):
        self.active = {}  # text: (identity, topic)
        self.retired = set()
        self.bases = {}  # comment: what `active` was, as that copy last showed it
        self.history = []
        self.identities = count()

    @contextmanager
    def change(self):
        before = dict(self.active), set(self.retired)
        yield
        if self.active != before[0]:
            self.history.append(before)

    def add(self, text, topic):
        identity, old_topic = self.active.get(text) or (next(self.identities), None)
        self.active[text] = (identity, old_topic or topic)

    def remove(self, text):
        del self.active[text]
        self.retired.add(text)

    def merge(self, content):
        comment, typed = read(content)
        with self.change():
            if comment not in self.bases:
                for text in typed.keys() - self.active.keys() - self.retired:
                    self.add(text, typed[text])
                return
            base = self.bases[comment]
            current = {text for text in base if text in self.active and self.active[text][0] == base[text][0]}
            for text in base.keys() - typed.keys():
                del base[text]
                if text in current:
                    self.remove(text)
            for text, topic in typed.items():
                if text not in base:
                    self.add(text, topic)
                    self.active[text] = (self.active[text][0], topic or self.active[text][1])
                    base[text] = (self.active[text][0], topic)
                elif base[text][1] != topic:
                    base[text] = (base[text][0], topic)
                    if text in current:
                        self.active[text] = base[text]

    def topics(self):
        return {text: topic for text, (_, topic) in self.active.items()}


class LiveMarkdown(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.memory = Memory(self.home)
        self.path = self.memory.path("user")
        self.model = Model()
        self.merged = self.content()
        self.model.bases[read(self.merged)[0]] = {}
        self.buffers = [self.merged]
        self.texts = []

    def teardown(self):
        self.look(None)
        self.memory.close()
        shutil.rmtree(self.home)

    def content(self):
        return self.path.read_text() if self.path.exists() else ""

    def text(self, pick):
        """Mostly a new text; now and then one that has been used before."""
        if pick < len(self.texts) and pick % 3 == 0:
            return self.texts[pick]
        self.texts.append(f"Fact number {len(self.texts)}.")
        return self.texts[-1]

    def stored(self):
        """The active notes, read behind byheart's back so that looking repairs nothing."""
        with closing(apsw.Connection(str(self.path.with_name("memory.db")))) as db:
            return {text: rest for text, *rest in db.execute("SELECT text, id, topic FROM notes WHERE status='active'")}

    def call(self, action, expect=None, crash=None):
        """Run one call, perhaps dying at its `crash`th step, and move the model to match."""
        before, steps, commits = self.content(), count(), []
        transaction, replace = SQLite.transaction, files.replace

        def step():
            if next(steps) == crash:
                raise Crash

        @contextmanager
        def fragile_transaction(database, *, write, **options):
            with transaction(database, write=write, **options) as run:
                yield run
                if write:
                    step()
            if write:
                commits.append(True)
                step()

        def fragile_replace(*arguments):
            step()
            return replace(*arguments)

        done = False
        with (
            patch.object(SQLite, "transaction", fragile_transaction),
            patch.object(files, "replace", fragile_replace),
            suppress(Crash),
        ):
            action()
            done = True
        if before != self.merged and (commits or done):
            self.model.merge(before)
            self.merged = before
        stored = {text: topic for text, (_, topic) in self.stored().items()}
        earlier = dict(self.model.active)
        if expect and (done or stored != self.model.topics()):  # a write happens whole or not at all
            expect()
        assert stored == self.model.topics()
        if self.content() != before:
            self.merged = self.content()
            comment, shown = read(self.merged)
            # A call that died may have finished an earlier write's file, but not its own.
            state = self.model.active if done or shown == stored else earlier
            assert shown == {text: topic for text, (_, topic) in state.items()}
            self.model.bases[comment] = dict(state)
        elif done and expect and stored != read(before)[1]:
            raise AssertionError("a write left the file behind")
        if not done:
            self.memory.close()
            self.memory = Memory(self.home)

    def write(self, action, change, crash):
        def expect():
            with self.model.change():
                change()

        self.call(action, expect, crash)

    def target(self, pick):
        """A note that the call will find active, whatever the file's pending edits do."""
        pending = read(self.content())[1] if self.content() != self.merged else self.model.active
        safe = sorted(self.model.active.keys() & pending.keys())
        return (text := safe[pick % len(safe)], self.stored()[text][0]) if safe else (None, None)

    @rule(pick=PICK, topic=TOPICS, crash=CRASH)
    def remember(self, pick, topic, crash):
        text = self.text(pick)
        self.write(lambda: self.memory.remember(text, topic=topic), lambda: self.model.add(text, topic), crash)

    @rule(pick=PICK, crash=CRASH)
    def replace(self, pick, crash):
        old, id = self.target(pick)
        new = self.text(1)

        def change():
            self.model.add(new, self.model.active[old][1])
            self.model.remove(old)

        if old:
            self.write(lambda: self.memory.remember(new, replaces=id), change, crash)

    @rule(pick=PICK, crash=CRASH)
    def forget(self, pick, crash):
        text, id = self.target(pick)
        if text:
            self.write(lambda: self.memory.forget(id), lambda: self.model.remove(text), crash)

    @rule(pick=PICK, topic=TOPICS, crash=CRASH)
    def retopic(self, pick, topic, crash):
        text, id = self.target(pick)

        def change():
            self.model.active[text] = (self.model.active[text][0], topic)

        if text:
            self.write(lambda: self.memory.update(id, topic=topic), change, crash)

    @precondition(lambda self: self.model.history)
    @rule(crash=CRASH)
    def undo(self, crash):
        def expect():
            self.model.active, self.model.retired = self.model.history.pop()

        self.call(self.memory.undo, expect, crash)

    @rule(crash=CRASH)
    def look(self, crash):
        self.call(self.memory.notes, crash=crash)

    @rule()
    def open_in_an_editor(self):
        self.buffers.append(self.content())

    @rule(
        stale=st.none() | PICK,
        edits=st.lists(st.tuples(st.sampled_from(["add", "remove", "change", "move"]), PICK, PICK), max_size=3),
    )
    def save(self, stale, edits):
        lines = (self.content() if stale is None else self.buffers[stale % len(self.buffers)]).splitlines()
        for action, pick, place in edits:
            notes = [i for i, line in enumerate(lines) if line.startswith("- ")]
            if action == "add" or not notes:
                lines.insert(place % (len(lines) + 1), f"- {self.text(pick)}")
            elif action == "change":
                lines[notes[pick % len(notes)]] = f"- {self.text(1)}"
            else:
                line = lines.pop(notes[pick % len(notes)])
                if action == "move":
                    lines.insert(place % (len(lines) + 1), line)
        self.path.write_text("".join(line + "\n" for line in lines))
        if stale is not None:
            self.buffers[stale % len(self.buffers)] = self.content()

    @rule(how=st.sampled_from(["delete", "empty", "drop the comment"]))
    def spoil(self, how):
        self.path.write_text(re.sub(r"<!--.*-->", "", self.content()) if how == "drop the comment" else "")
        if how == "delete":
            self.path.unlink()


TestLiveMarkdown = LiveMarkdown.TestCase
TestLiveMarkdown.settings = settings(max_examples=80, stateful_step_count=30, deadline=None, derandomize=True)
