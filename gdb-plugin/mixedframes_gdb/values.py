"""Gives GDB the text of a Python value.

A frame filter has to give a gdb.Value, and GDB would quote a string, or hide it for not being a scalar. So we give a
number of a type that no program has, and a pretty-printer turns that number into the text.
"""

import itertools
from typing import Dict, Optional

import gdb

from .session import Session
from .target import Variable

MAX_TEXTS = 100_000
MAX_ARGUMENT_LENGTH = 60
TAG_NAME = "volatile void * volatile *"


def shorten(text: str) -> str:
    return text if len(text) <= MAX_ARGUMENT_LENGTH else text[:MAX_ARGUMENT_LENGTH] + "..."


class Printer:
    def __init__(self, text: str) -> None:
        self.text = text

    def to_string(self) -> str:
        return self.text


class Texts:
    name = "mixedframes"
    enabled = True

    def __init__(self) -> None:
        self.by_number: Dict[int, str] = {}
        self.numbers = itertools.count(1)

    def value_for(self, text: str) -> gdb.Value:
        number = next(self.numbers)
        self.by_number[number] = text
        self.by_number.pop(number - MAX_TEXTS, None)
        return gdb.Value(number).cast(gdb.lookup_type("void").volatile().pointer().volatile().pointer())

    def __call__(self, value: gdb.Value) -> Optional[Printer]:
        if value.type.code != gdb.TYPE_CODE_PTR or value.address is not None or str(value.type) != TAG_NAME:
            return None
        text = self.by_number.get(int(value))
        return None if text is None else Printer(text)


TEXTS = Texts()


class Name(str):
    """Stands for a gdb.Symbol. The command line accepts a plain string, but DAP needs `print_name`."""

    @property
    def print_name(self) -> str:
        return str(self)


class Symbol:
    """A variable, in the form that GDB expects of a frame decorator's arguments and locals."""

    def __init__(self, variable: Variable, is_shortened: bool) -> None:
        self.name = Name(variable.name)
        self.text = shorten(variable.value) if is_shortened else variable.value

    def symbol(self) -> str:
        return self.name

    def value(self) -> gdb.Value:
        return TEXTS.value_for(self.text)


def install(session: Session) -> None:
    def register() -> None:
        if session.is_on:
            gdb.pretty_printers.insert(0, TEXTS)
        elif TEXTS in gdb.pretty_printers:
            gdb.pretty_printers.remove(TEXTS)

    session.follow_switch(register)
