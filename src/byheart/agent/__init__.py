"""A small agent that remembers."""
