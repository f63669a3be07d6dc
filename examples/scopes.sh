#!/bin/sh
# A preference follows the user everywhere, while a convention stays in its project.
# Options, such as --model, are passed on to each step.
set -eu
BYHEART_HOME=$(mktemp -d) && export BYHEART_HOME
trap 'rm -rf "$BYHEART_HOME"' EXIT

byheart ask --project shop "Remember that I like short answers, and that in this project we use uv." "$@"
byheart ask --project shop "How do I add a dependency?" "$@"
byheart ask --project blog "How do I add a dependency?" "$@"
