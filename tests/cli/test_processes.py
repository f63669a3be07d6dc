import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

BYHEART = [sys.executable, "-m", "byheart"]


def byheart(*args, stdin=b"", stdout=subprocess.PIPE, **env):
    return subprocess.run([*BYHEART, *args], input=stdin, stdout=stdout, stderr=subprocess.PIPE, env=os.environ | env)


def test_one_process_remembers_and_another_recalls_by_meaning(cli):
    cli.save("The project deploys on Fridays.")
    assert byheart("remember", "The user is allergic to peanuts.").returncode == 0
    cli.save("The user prefers tabs to spaces.")
    found = byheart("recall", "which foods should I avoid?", "--json")
    assert (found.returncode, found.stderr) == (0, b"")
    assert json.loads(found.stdout)[0]["text"] == "The user is allergic to peanuts."


def test_without_the_model_a_save_warns_once_and_doctor_embeds_it_later(cli, tmp_path):
    saved = byheart("remember", "Likes tea.", "--json", BYHEART_MODEL_DIR=str(tmp_path))
    assert (saved.returncode, json.loads(saved.stdout)["note"]["text"]) == (0, "Likes tea.")
    assert re.fullmatch(rb"warning: .*\n", saved.stderr)
    checked = byheart("doctor", "--json", BYHEART_MODEL_DIR=str(tmp_path))
    health = json.loads(checked.stdout)
    assert (checked.returncode, health["model_works"], health["unembedded"]) == (1, False, 1)
    assert cli.json("doctor")["unembedded"] == 0


@pytest.mark.parametrize("command", ["--help", "list", "context"])
def test_light_commands_import_no_heavy_library(cli, command):
    cli.save("Likes tea.")
    result = byheart(command, PYTHONPROFILEIMPORTTIME="1")
    imported = set(re.findall(r"\| +(\w+)", result.stderr.decode()))
    assert result.returncode == 0
    assert "click" in imported
    assert not imported & {"numpy", "onnxruntime", "tokenizers", "huggingface_hub"}


@pytest.mark.parametrize("env", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}])
def test_text_survives_any_locale(env):
    result = byheart("remember", "-", stdin="Đà Nẵng ★".encode(), **env)
    assert (result.returncode, result.stderr) == (0, b"")
    assert "Đà Nẵng ★" in result.stdout.decode()


@pytest.mark.parametrize("command", ["list", "export"])
def test_a_closed_pipe_is_silent(command):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = byheart(command, stdout=pipe)
    assert (result.returncode, result.stderr) == (1, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_line(memory):
    memory.remember_many(f"{number} {'-' * 5000}" for number in range(5))  # so that it fails halfway through
    with Path("/dev/full").open("wb") as full:
        result = byheart("export", stdout=full)
    assert result.returncode == 1
    assert re.fullmatch(rb"error: .*No space left.*\n", result.stderr)


def test_ctrl_c_leaves_no_traceback():
    with subprocess.Popen(
        [*BYHEART, "remember", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    ) as process:
        process.stdin.write(b"x" * 500_000)  # more than a pipe holds, so this returns once the command is reading
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert (process.returncode, errors.strip()) == (130, b"error: Interrupted.")
