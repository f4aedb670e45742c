"""The ways in which one request can come to nothing while the run goes on."""


class ReplyFailed(Exception):
    """No usable reply came. The message is fit to be a failed score's reason."""


class Pending(ReplyFailed):
    """The request was only noted, for a batch file or a dry run."""


class TooLong(ReplyFailed):
    """The prompt or its reply does not fit the model. A smaller request may succeed."""


class CutOff(TooLong):
    """The reply stopped at the output limit."""


class Rejected(ReplyFailed):
    """The server will not take the request as it stands."""
