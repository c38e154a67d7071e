"""`salvo.sdk`, a line to each promise. An option has a line of its own, so adding one changes no other."""

import inspect
import re
from enum import Enum
from functools import cached_property
from types import NoneType, UnionType
from typing import ForwardRef, Union, get_args, get_origin

from salvo import sdk
from salvo.sdk import env, house

INTERNAL = {"Rules.sea", "Update.state"}
MADE_BY_USERS = {"Cell", "Client", "Rules", "Runner", "Ship", "ShipClass", "TimeControl"}


def written(annotation):
    """A type as the source writes it, in the same words on every version of Python."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return " | ".join(map(written, arguments))
    if origin:
        return f"{written(origin)}{written(list(arguments))}"
    if isinstance(annotation, list):
        return f"[{', '.join(map(written, annotation))}]"
    if isinstance(annotation, ForwardRef):
        return annotation.__forward_arg__
    if getattr(annotation, "__module__", "").startswith("salvo."):
        assert annotation.__name__ in sdk.__all__, f"{annotation} is in a public signature, but not exported"
    return {NoneType: "None", ...: "..."}.get(annotation) or getattr(annotation, "__name__", str(annotation))


def call_lines(name, function):
    signature = inspect.signature(function)
    required, options = [], []
    for place, it in enumerate((it for it in signature.parameters.values() if it.name != "self"), 1):
        by_name = it.kind is it.KEYWORD_ONLY
        typed = f"{'*' * (it.kind is it.VAR_POSITIONAL)}{it.name}: {written(it.annotation)}"
        if it.default is it.empty:
            required.append(f"{typed} (by name)" if by_name else typed)
        else:
            default = repr(it.default) if isinstance(it.default, str | int | float | NoneType) else "..."
            options.append(f"{name} option {'by name' if by_name else place}, {typed} = {default}")
    returns = "" if inspect.isclass(function) else f" -> {written(signature.return_annotation)}"
    awaited = " (async)" if inspect.iscoroutinefunction(function) else ""
    abstract = " (abstract)" if getattr(function, "__isabstractmethod__", False) else ""
    return [f"{name}({', '.join(required)}){returns}{awaited}{abstract}", *options]


def member_lines(name, kind):
    fields = inspect.get_annotations(kind)
    assigned = re.findall(r"self\.(\w+) = ", inspect.getsource(kind))
    for member in sorted({*vars(kind), *fields, *assigned}):
        path, value = f"{name}.{member}", getattr(kind, member, None)
        if path in INTERNAL or (member.startswith("_") and member not in ("__aenter__", "__aexit__")):
            continue
        if path == "Event.fact":  # Later versions may add kinds.
            yield from (f"{path} may be {written(fact)}" for fact in get_args(fields[member]))
        elif member in fields:
            yield f"{path}: {written(fields[member])}"
        elif isinstance(value, property | cached_property):
            getter = value.fget if isinstance(value, property) else value.func
            yield f"{path}: {written(inspect.signature(getter).return_annotation)}"
        elif callable(value):
            yield from call_lines(path, value)
        else:
            yield path


def name_lines(name, value):
    if get_origin(value):
        yield f"{name} = {written(value)}"
    elif issubclass(value, Enum):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in value)
    else:
        yield f"class {name}{'(Exception)' * issubclass(value, Exception)}"
        if name in MADE_BY_USERS:
            yield from call_lines(name, value)
        yield from member_lines(name, value)


def test_the_sdk_keeps_its_names_and_signatures(snapshot):
    lines = [line for name in sorted(sdk.__all__) for line in name_lines(name, getattr(sdk, name))]
    lines += [f"house.{name}" for name in house.__all__ if getattr(house, name)]
    lines += [f"house.BOTS[{name!r}] = house.{bot.__name__}" for name, bot in house.BOTS.items()]
    lines += [line for name in env.__all__ for line in call_lines(f"env.{name}", getattr(env, name))]
    snapshot("python_names.txt", lines)
