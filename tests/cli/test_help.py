import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from salvo.cli.main import app
from support.command import commands, salvo

COMMANDS = dict(commands())


def help_of(path):
    """As an 80-column terminal shows it."""
    context = None
    for depth, name in enumerate(path, 1):
        command = COMMANDS[path[:depth]]
        context = command.context_class(command, context, name, terminal_width=78)
    return context.get_help()


def parse(words):
    """The words that name the command which `words` would run. Its options are read, and it is not run."""
    path = ("salvo",)
    while hasattr(COMMANDS[path], "commands"):
        path += (words[len(path)],)
    COMMANDS[path].make_context(path[-1], words[len(path) :])
    return path


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_each_help_has_an_example_of_its_own_command_that_parses(path):
    [example] = re.findall(r"Example: (.*)\n(?:\n|$)", help_of(path) + "\n")
    assert parse(shlex.split(example.partition(" > ")[0]))[: len(path)] == path


def test_no_summary_is_cut_short_and_every_option_is_explained():
    assert [
        line for path in COMMANDS for line in help_of(path).splitlines() if re.search(r"\w,?\.\.\.$", line)
    ] == []
    assert [
        (path, each.name) for path, command in COMMANDS.items() for each in command.params if not each.help
    ] == []


# Typer itself loads pydantic as soon as it reads a value, which it does on the way to a command.
@pytest.mark.parametrize(
    ("arguments", "by_typer"), [("--help", set()), ("--version", set()), ("play --help", {"pydantic"})]
)
def test_help_loads_no_heavy_library(arguments, by_typer):
    command = [sys.executable, "-X", "importtime", "-m", "salvo.cli", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    heavy = {
        "grpc",
        "google.protobuf",
        "pydantic",
        "rich",
        "redis",
        "numpy",
        "textual",
        "asyncio",
        "salvo.sdk",
    }
    assert loaded & heavy <= by_typer


def test_version():
    assert salvo("--version").stdout == f"salvo {version('salvo-arena')}\n"


def test_completion_installs_into_bash_and_completes_there(tmp_path):
    script = """
        salvo --install-completion && source ~/.bashrc
        COMP_WORDS=(salvo bot run my_bot.py --rules r) COMP_CWORD=5
        _salvo_completion salvo && echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "HOME": str(tmp_path), "PATH": path}
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "russian"


@pytest.mark.parametrize("shell", ["zsh", "fish"])
@pytest.mark.parametrize(
    ("typed", "offered", "not_offered"),
    [("salvo tour", "tournament", "ladder"), ("salvo admin season open --u", "--until", "--rules")],
)
def test_the_other_shells_are_answered(shell, typed, offered, not_offered):
    asked = {
        "_SALVO_COMPLETE": f"complete_{shell}",
        "_TYPER_COMPLETE_ARGS": typed,
        "_TYPER_COMPLETE_FISH_ACTION": "get-args",
    }
    answer = CliRunner().invoke(app, env=asked, prog_name="salvo", catch_exceptions=False).stdout
    assert offered in answer and not_offered not in answer
