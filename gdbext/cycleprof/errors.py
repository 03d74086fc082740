"""The one kind of failure that the extension raises itself."""


class UserError(Exception):
    """Its text is one line: the cause, and what to do next."""
