#!/bin/sh
# A preference is in the next run's system prompt.
# Options, such as --model, are passed on to each step.
set -eu
BYHEART_HOME=$(mktemp -d) && export BYHEART_HOME
trap 'rm -rf "$BYHEART_HOME"' EXIT

byheart ask "Remember that I prefer summaries under 100 words." "$@"
byheart ask "Summarise how a compiler works." "$@"
