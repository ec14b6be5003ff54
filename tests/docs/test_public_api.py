"""Programs written against a release must keep working, so its names and signatures are on record.

Add a line to tests/data/public_api.txt for each new name, and extend a line for a new optional
argument. A name may move to a base class. Any other edit to that file is a break.
"""

import ast
import inspect
import re
import subprocess
import sys
from inspect import Parameter

import pytest
from public_api import MODULES, call_form, exports, public_base
from support import DATA

RECORD = DATA / "public_api.txt"


def entries():
    for module in MODULES:
        for entry in exports(module):
            yield f"{module}.{entry.name}", entry
            for member in entry.members:
                yield f"{module}.{entry.name}.{member.name}", member


def command_lines():
    for command in ("", "view", "simulate"):
        arguments = [sys.executable, "-m", "drawcall_rapier", *command.split(), "--help"]
        text = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
        for flag in sorted(set(re.findall(r"--[a-z-]+", text))):
            yield " ".join(["drawcall", *command.split(), flag])


def current_lines():
    for path, entry in entries():
        yield path.removesuffix(entry.name) + call_form(entry)
        if inspect.isclass(entry.value):
            bases = [public_base(entry.value), *entry.value.__bases__]
            for base in dict.fromkeys(filter(None, bases)):
                if base is bases[0] or (base.__module__ == "builtins" and base is not object):
                    yield f"{path} is a {base.__name__}"
    yield from command_lines()


def parameters_of(line):
    """The positional parameters, and the keyword-only ones, each with its default or None."""
    arguments = ast.parse(f"def f({line.partition('(')[2]}: pass").body[0].args
    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + arguments.defaults
    positional, keywords = (
        [(name.arg, default and ast.dump(default)) for name, default in zip(*pair, strict=True)]
        for pair in ((arguments.args, defaults), (arguments.kwonlyargs, arguments.kw_defaults))
    )
    return positional + [("*", None)] * bool(arguments.vararg), keywords


def accepts_all_calls_of(new, old):
    if "(" not in new or "(" not in old:
        return new == old
    (positional, keywords), (old_positional, old_keywords) = map(parameters_of, (new, old))
    rest = {*positional[len(old_positional) :], *keywords}
    return (
        positional[: len(old_positional)] == old_positional
        and rest >= set(old_keywords)
        and all(default is not None for _, default in rest - set(old_keywords))
    )


@pytest.fixture(scope="module")
def current():
    return {line.partition("(")[0]: line for line in current_lines()}


def test_nothing_on_record_is_broken(current):
    broken = [
        line
        for line in RECORD.read_text(encoding="utf-8").splitlines()
        if not accepts_all_calls_of(current.get(line.partition("(")[0], ""), line)
    ]
    assert broken == []


def test_everything_public_is_on_record(current):
    recorded = set(RECORD.read_text(encoding="utf-8").splitlines())
    assert [line for line in current.values() if line not in recorded] == []


@pytest.mark.parametrize(
    ("new", "compatible"),
    [
        ("f(a, b=1, c=2, *, d=3, e=4)", True),
        ("f(a, b=1, d=3)", True),
        ("f(b=1, *, d=3)", False),
        ("f(a, b=2, *, d=3)", False),
        ("f(a, renamed=1, *, d=3)", False),
        ("f(a, *, b=1, d=3)", False),
        ("f(a, b=1)", False),
        ("f(a, b=1, *, d=3, required)", False),
        ("f", False),
    ],
)
def test_a_break_is_told_from_an_addition(new, compatible):
    assert accepts_all_calls_of(new, "f(a, b=1, *, d=3)") is compatible


def test_every_public_name_has_a_docstring():
    # pyrr's swizzles, such as `xy` and `m41`, explain themselves.
    documentable = [
        (path, entry.value)
        for path, entry in entries()
        if callable(entry.value) or type(entry.value) is property
    ]
    assert [path for path, value in documentable if not value.__doc__] == []


def test_no_public_call_swallows_unknown_keywords():
    for path, entry in entries():
        kinds = [parameter.kind for parameter in entry.parameters or ()]
        assert Parameter.VAR_KEYWORD not in kinds, path
