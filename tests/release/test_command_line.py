"""Scripts rely on every command, argument, flag, default and variable. `make baseline` records new ones."""

from enum import EnumType
from typing import Literal, get_args, get_origin

from salvo.server.settings import Settings
from support.command import commands


def choices(parameter):
    kind = parameter.type_descriptor.annotation
    if isinstance(kind, EnumType):
        return [each.value for each in kind]
    return get_args(kind) if get_origin(kind) is Literal else ()


def promises(name, command):
    """A command's first line holds all that it requires, so that requiring more is a change."""
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each not in arguments]
    required = [
        each.metavar if each in arguments else each.opts[0] for each in command.params if each.required
    ]
    yield " ".join([name, *required])
    for place, argument in enumerate(arguments, 1):
        yield f"{name}: argument {place} is {argument.metavar.strip('[]')}{'...' * (argument.nargs == -1)}"
    for option in options:
        variable, allowed, default = option.envvar, choices(option), option.default
        if name == "salvo serve":  # Its variables, choices and defaults are those of Settings.
            field = Settings.model_fields[option.name]
            variable = Settings.model_config["env_prefix"] + option.name.upper()
            allowed = [
                word
                for kind in (field.annotation, *get_args(field.annotation))
                if get_origin(kind) is Literal
                for word in get_args(kind)
            ]
            default = None if field.default_factory else field.default
        flag = f"{name}: {option.opts[0]}"
        yield flag if option.is_flag else f"{flag} {option.metavar or 'CHOICE'}"
        yield from (f"{flag} is also {other}" for other in [*option.opts[1:], *option.secondary_opts])
        yield from (f"{flag} takes {choice}" for choice in allowed)
        if default not in (None, "") and default is not False:
            yield f"{flag} defaults to {default}"
        if variable:
            yield f"{flag} reads {variable}"


def test_the_command_line_keeps_its_promises(snapshot):
    lines = [line for path, command in sorted(commands()) for line in promises(" ".join(path), command)]
    snapshot("command_line.txt", lines)


def test_each_variable_of_the_server_has_its_flag():
    flags = {each.opts[0] for each in dict(commands())["salvo", "serve"].params}
    assert flags == {"--" + name.replace("_", "-") for name in Settings.model_fields}
