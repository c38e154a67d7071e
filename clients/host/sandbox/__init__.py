"""The kernel's sandbox around a bot. It needs no privileges, and importing it works on any system."""

from salvo.host.sandbox.command import Limits, NoSandbox, confined, environment
from salvo.host.sandbox.explanations import explain
from salvo.host.sandbox.proof import prove

__all__ = ["Limits", "NoSandbox", "confined", "environment", "explain", "prove"]
