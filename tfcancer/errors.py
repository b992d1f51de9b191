"""The one error that users see without a traceback."""


class UserError(ValueError):
    """A mistake that the user can mend. The message names the file, the cause and the fix."""
