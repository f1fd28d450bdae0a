"""Failures that the user can act on, kept apart from bugs."""


class UserError(Exception):
    """Its text is one line that names the cause and the remedy."""
