"""Salvo as it is installed for one Python: today's code, or a release."""

from typing import NamedTuple

from salvo.server.local import LocalReplica
from support import command


class Installation(NamedTuple):
    python: str

    @property
    def program(self):
        return [self.python, "-m", "salvo.cli"]

    def salvo(self, *arguments, **options):
        return command.salvo(*arguments, program=self.program, **options)

    def rows(self, *arguments):
        """What a command prints with --json."""
        return command.objects(self.salvo(*arguments, "--json"))

    def running(self, *arguments, **options):
        return command.running(*arguments, program=self.program, **options)

    def replica(self, *flags, **options):
        return LocalReplica(*flags, python=self.python, **options)
