"""Show an agent at work: its answer on stdout, and Think / Act / Observe on stderr."""

import re
import sys

import click

from byheart.agent import Answer, Event
from byheart.cli import output, views
from byheart.cli.output import Styled

_LABELS = {
    "think": Styled("Think    ", "bold"),
    "act": Styled("Act      ", "id"),
    "observe": Styled("Observe  ", "good"),
    "error": Styled("Observe  ", "bad"),
    "compact": Styled("Compact  ", "warn"),
}
_FENCES = re.compile(r"</?byheart-\w+>")


class Trace:
    """A terminal gets text as it streams in. A pipe gets only the answer, once it is known to be one."""

    def __init__(self, *, quiet: bool, json: bool) -> None:
        self._quiet, self._json = quiet, json
        self._streams = sys.stdout.isatty() and not json
        self._mid_line = False

    def __call__(self, event: Event) -> None:
        if event.kind == "text":
            if self._streams and event.text:
                click.echo(output.safe(event.text), nl=False)
                self._mid_line = not event.text.endswith("\n")
            return
        self.end_line()
        if event.kind == "warning":
            output.warn(event.text)
        elif event.kind == "step" and self._streams:
            self._line("think", f"step {event.text}")
        elif event.kind != "step" and event.text and not (event.kind == "think" and self._streams):
            self._line(event.kind, event.text)

    def answer(self, answer: Answer) -> None:
        self.end_line()
        if self._json:
            output.as_json(answer)
        elif not self._streams:
            output.document([answer.text, "\n"])
        tokens = f"{answer.usage.input_tokens:,} tokens in, {answer.usage.output_tokens:,} out"
        self.remark(
            views.details(output.count(answer.steps, "step"), tokens, answer.session and f"session {answer.session}")
        )

    def remark(self, text: str) -> None:
        if not self._quiet:
            output.say(Styled(text, "dim"), err=True)

    def end_line(self) -> None:
        if self._mid_line:
            click.echo()
        self._mid_line = False

    def _line(self, kind: str, text: str) -> None:
        if not self._quiet:
            output.say(_LABELS[kind], Styled(views.brief(_FENCES.sub("", text).strip(), 200), "dim"), err=True)
