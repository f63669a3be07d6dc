"""Correct notes in an editor."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from byheart.cli import output, views
from byheart.cli.base import Run, TextCommand, command, scope_option, text_of
from byheart.cli.output import Styled
from byheart.errors import InvalidInputError, SecretError
from byheart.memory import Memory
from byheart.records import Note, Saved, Scope

_RECENT = 1000  # changes to look through for those that the editor made


@command(cls=TextCommand)
@click.argument("id", required=False)
@click.argument("text", nargs=-1)
@scope_option("The scope whose file to open, or to move the note to.  [default: user, or the note's own]")
def edit(run: Run, id: str | None, text: tuple[str, ...], scope: Scope | None) -> None:
    """Edit a scope's Markdown, or the text of one note.

    The editor is $VISUAL, else $EDITOR. With an ID, the note is replaced by TEXT (- for standard input), or by what
    you make of it in the editor. Its old text is kept as a version.

    Examples:
      byheart edit
      byheart edit --scope project
      byheart edit ID "The user lives in Lisbon."
    """
    if not (text or run.at_terminal or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise InvalidInputError("There is no terminal to open an editor in. Use byheart edit ID TEXT, or set $EDITOR.")
    if id is None:
        _edit_file(run, scope or "user")
    else:
        _edit_note(run, id, text, scope)


def _edit_note(run: Run, id: str, words: tuple[str, ...], scope: Scope | None) -> None:
    old = run.memory.get(id)

    def save(text: str) -> Saved:
        return run.memory.remember(text, replaces=id, scope=scope, expires=old.expires, origin=run.origin)

    saved = save(text_of(words)) if words else in_editor(run, old.text, save)
    if run.json:
        output.as_json(saved)
    else:
        views.saved(saved, [id])


def in_editor(run: Run, text: str, save: Callable[[str], Saved]) -> Saved:
    """Save what a person makes of a text. If that is refused, they get it back to correct."""
    while True:
        with _editor_errors():
            text = click.edit(text, extension=".md", require_save=False) or ""
        try:
            return save(text)
        except (InvalidInputError, SecretError) as error:
            if not (text.strip() and run.at_terminal and click.confirm(f"{error} Edit it again?", True, err=True)):
                raise


@contextmanager
def _editor_errors() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InvalidInputError("The editor did not save UTF-8, so the note is unchanged. Set it to UTF-8.") from None
    except click.ClickException as error:
        raise InvalidInputError(f"{error.message}. Check $VISUAL or $EDITOR.") from None
    except ValueError as error:
        raise InvalidInputError(f"The editor cannot be started ({error}). Correct $VISUAL or $EDITOR.") from None


def _edit_file(run: Run, scope: Scope) -> None:
    memory = run.memory
    path = memory.path(scope)
    before = {note.id: note for note in memory.notes(scope=scope)}
    start = max((change.id for change in memory.changes(limit=1)), default=0)
    with _editor_errors():
        click.edit(filename=str(path))
    # Agents may have written meanwhile, and each save in the editor may be a change of its own.
    edits = [change.id for change in memory.changes(limit=_RECENT) if change.id > start and change.kind == "edit"]
    changes, earlier = _differences(memory, scope, before)
    if not edits:
        changes = {verb: [] for verb in changes}
    if run.json:
        return output.as_json({"path": path, **changes})
    for verb, notes in changes.items():
        if notes:
            where = views.scope_name(notes[0].project)
            output.say(Styled(verb.capitalize(), "good"), f" {output.count(len(notes), 'note')} in {where}.")
        for note in notes:
            views.note(note)
            if note.id in earlier:
                output.entry("was".rjust(len(note.id)), views.brief(earlier[note.id].text), style="dim")
    undo = ", then ".join(f"byheart undo {id}" for id in edits)
    return output.hint(f"To take this back: {undo}" if any(changes.values()) else "No note changed.")


def _differences(
    memory: Memory, scope: Scope, before: dict[str, Note]
) -> tuple[dict[str, list[Note]], dict[str, Note]]:
    """What a person added, changed and forgot; and by each new version's id, the note that it replaced."""
    after = {note.id: note for note in memory.notes(scope=scope)}
    gone = [memory.get(id) for id in before if id not in after]
    earlier = {memory.versions(note.id)[-1].id: note for note in gone if note.replaced_by}
    written = [note for id, note in after.items() if id not in before and note.origin == "person"]
    moved = [note for id, note in after.items() if before.get(id, note) != note]
    changes = {
        "added": [note for note in written if note.id not in earlier],
        "changed": [note for note in written if note.id in earlier] + moved,
        "forgotten": [note for note in gone if note.status == "forgotten"],
    }
    return changes, earlier
