"""The exceptions that end a command. Each message is one line: the cause, then the fix."""

from __future__ import annotations


class LabError(Exception):
    """A person is needed: a login, a broken baseline, a damaged journal."""

    exit_code = 1


class UsageError(LabError):
    """Bad arguments, config or input."""

    exit_code = 2


class Unreadable(Exception):
    """A program's output holds no usable result. The experiment is a `crash`."""


class Outage(Exception):
    """The machinery failed, not the change: wait and try again, with no verdict."""


class Cancelled(BaseException):
    """The run was stopped or paused while this work was in flight."""
