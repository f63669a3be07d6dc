"""Made-up files in the shapes that other products write."""

import json
import zipfile

JUNE_2023 = 1686830400.5


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return path


def write_zip(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, value in files.items():
            archive.writestr(name, json.dumps(value))
    return path


def gpt_message(role, *parts, **more):
    content = {"content_type": "text", "parts": list(parts)}
    return {"author": {"role": role}, "create_time": JUNE_2023, "content": content, "recipient": "all", **more}


def gpt_chat(id, *messages):
    nodes = {"n0": {"message": None, "parent": None}}
    nodes |= {f"n{n}": {"message": message, "parent": f"n{n - 1}"} for n, message in enumerate(messages, 1)}
    return {
        "title": "A chat",
        "create_time": JUNE_2023,
        "mapping": nodes,
        "current_node": f"n{len(messages)}",
        "id": id,
    }


def claude_message(sender, text, **more):
    blocks = [{"type": "text", "text": text}]
    return {"sender": sender, "text": text, "content": blocks, "created_at": "2024-03-05T10:00:00.000000Z", **more}


def claude_chat(id, *messages, account="a1"):
    numbered = [{"uuid": f"m{n}", **message} for n, message in enumerate(messages)]
    return {"uuid": id, "name": "A chat", "account": {"uuid": account}, "chat_messages": numbered}


def code_row(uuid, role, content, **more):
    row = {"type": role, "uuid": uuid, "sessionId": "s1", "timestamp": "2025-02-03T12:00:00.000Z", "cwd": "/gone/app"}
    return row | {"message": {"id": "msg_1", "role": role, "content": content}} | more
