from meanwhile.system.errors import MeanwhileError


class UnclearError(MeanwhileError, ValueError):
    """Words that have no one meaning. The message is the question to put to the user."""


class AmbiguousError(UnclearError):
    """The words were read, in two ways. Only the user can choose, so no model should retry."""
