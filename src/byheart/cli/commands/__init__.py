"""The commands. To add one, write a function with `base.command`, and name it in `app.COMMANDS`."""
