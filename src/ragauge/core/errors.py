"""Errors that a user can act on. Each message names the place, the cause and the cure."""


class RagaugeError(Exception):
    """The command line prints these without a traceback, and exits with `exit_status`."""

    exit_status = 2


class InputError(RagaugeError, ValueError):
    """Bad usage or bad input."""


class StoreError(RagaugeError):
    """The store cannot be opened, read or written."""


class ModelError(RagaugeError):
    """A model cannot be used at all: missing weights, a bad key, an unknown name, no credit."""


class RunStopped(RagaugeError):
    """The run ended early, as at its budget. Finished work is kept, and a rerun picks it up."""

    exit_status = 3


class MissingExtra(RagaugeError, ImportError):
    """A feature needs packages that the core install leaves out."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} needs the '{extra}' extra: pip install 'ragauge[{extra}]'")


def describe_exception(error: BaseException) -> str:
    """One line for an exception from a user's code, fit to be a failed score's reason."""
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
