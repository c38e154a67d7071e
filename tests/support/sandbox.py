"""Tests of hosted bots on a system that may have no sandbox. There they check the refusal instead."""

import functools

import pytest

from salvo.host.sandbox import NoSandbox, prove


@functools.cache
def has_sandbox():
    """Whether the system has what the sandbox needs. A sandbox that is there but broken fails the test."""
    try:
        prove()
    except NoSandbox as refusal:
        if any(lack in str(refusal) for lack in ("needs Linux", "libseccomp cannot be loaded")):
            return False
        raise
    return True


def needs_sandbox(test):
    """A test's outermost decorator. Without a sandbox, a check of the refusal takes the test's place."""
    if has_sandbox():
        return test

    def refused():
        with pytest.raises(NoSandbox, match="this system has no sandbox for bots: "):
            prove()

    return refused
