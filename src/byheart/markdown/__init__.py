"""Reading and writing notes as Markdown. Nothing here knows of the database."""
