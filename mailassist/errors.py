"""Failures that the user can act on, kept apart from bugs."""


class UserError(Exception):
    """Its text is one line that names the cause and, in words that suit any face, the remedy.

    A remedy that names a flag, a command or a button goes in `command` or `window`. The command line
    shows `str(error)`, and the window shows `in_window`.
    """

    def __init__(self, text: str, *, command: str = "", window: str = "") -> None:
        super().__init__(f"{text} {command}".rstrip())
        self.in_window = f"{text} {window}".rstrip()


class Damaged(UserError):
    """A part of the library cannot be read. A repair saves the rest."""

    def __init__(self, text: str) -> None:
        super().__init__(text, command="`mailassist repair` saves all that can be read.")


class Unwritable(UserError):
    """The library's disk is full or read-only. Reading still works."""
