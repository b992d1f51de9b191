"""The errors that users see without a traceback."""


class UserError(ValueError):
    """A mistake that the user can mend. The message names the file, the cause and the fix."""


class UnknownKindError(UserError):
    """The file is of no kind that tfcancer reads. In a study's folder, such files are passed over."""
