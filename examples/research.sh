#!/bin/sh
# What one process looked up, a later one recalls.
# Options, such as --model, are passed on to each step.
set -eu
BYHEART_HOME=$(mktemp -d) && export BYHEART_HOME
trap 'rm -rf "$BYHEART_HOME"' EXIT
documents=$(dirname "$0")/documents

byheart ask "Look up Python's history and save the findings." --docs "$documents" "$@"
byheart ask "Look up Rust's memory management and save the findings." --docs "$documents" "$@"
byheart ask "What do you remember about Python?" --docs "$documents" "$@"
