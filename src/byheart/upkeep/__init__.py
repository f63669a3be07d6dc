"""Looking after a memory as a whole: browsing, reviewing, consolidating, moving and erasing."""
