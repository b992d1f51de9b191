"""Files of no kind that tfcancer reads."""

from tfcancer.errors import UserError


class UnknownKindError(UserError):
    """The file is of no kind that tfcancer reads. In a study's folder, such files are passed over."""
