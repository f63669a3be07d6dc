"""Keep secrets out of messages, before they are stored or sent."""

from byheart.common import messages
from byheart.common.messages import Message
from byheart.guard import notes, secrets


def redacted(message: Message) -> Message:
    notes.refuse_secrets("A message's id or role", message.id, message.role)  # a marker would make ids collide
    name = message.name and secrets.redact(message.name)
    return message._replace(body=messages.map_text(message.body, _redacted), name=name)


def _redacted(field: str, text: str) -> str:
    hidden = secrets.redact(text)
    return "[redacted: a secret]" if hidden == text and secrets.is_secret_field(field, text) else hidden
