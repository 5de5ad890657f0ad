"""Finds the part of an expression that is C's, and has GDB evaluate that part without running or changing anything."""

import re
from typing import Iterator, NamedTuple, Optional

import gdb

from . import cpu
from .facts import ask
from .pointers import points_to_object
from .session import Session
from .target import Target

QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
ASSIGNMENT = re.compile(r"\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)")
INNERMOST_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")
# After one of these, a step would apply only to the last operand.
BINARY_OPERATOR = re.compile(r"[?+/%^|<,]|-(?!>)")
CALL_SETTING = "may-call-functions"


class Root(NamedTuple):
    """What the first `length` bytes of an expression give."""
    address: int
    length: int


def refuse_assignment(expression: str) -> None:
    """No setting of GDB's protects a running program's registers, so an assignment must be found in the text."""
    found = ASSIGNMENT.search(QUOTED.sub("''", ask(f"macro expand {expression}")))
    if found:
        raise gdb.GdbError(f'"{found[0]}" would assign, and "mixed print" changes nothing.')


def evaluate(expression: str) -> gdb.Value:
    """The settings stop what the text does not show, such as an overloaded operator."""
    try:
        with gdb.with_parameter(CALL_SETTING, False), gdb.with_parameter("may-write-memory", False):
            return gdb.parse_and_eval(expression)
    except gdb.error as error:
        if CALL_SETTING in str(error):
            raise gdb.GdbError(f"{expression} calls a function, and the program's code is never run.") from None
        raise


def has_binary_operator(expression: str) -> bool:
    outside, count = QUOTED.sub("", expression), 1
    while count:
        outside, count = INNERMOST_BRACKETS.subn("", outside)
    return bool(BINARY_OPERATOR.search(outside))


def path_starts(session: Session, expression: bytes) -> Iterator[int]:
    start = 0
    while start < len(expression):
        start = session.functions.mf_host_find_path(expression, start + 1)
        if start == len(expression) or not has_binary_operator(expression[:start].decode()):
            yield start


def address_in(session: Session, target: Target, value: gdb.Value) -> Optional[int]:
    """A number or another pointer counts only if an object is there."""
    if value.type.strip_typedefs().code == gdb.TYPE_CODE_REF:
        value = value.referenced_value()
    if value.type.strip_typedefs().code not in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_INT):
        return None
    address = int(value) & cpu.WORD_MASK
    return address if points_to_object(session, value.type) or target.value(address) is not None else None


def find_root(session: Session, target: Target, expression: str) -> Root:
    """The longest start of the expression that gives an object in C. A subscript of an object is Python's, though.
    Raises gdb.error if there is none."""
    refuse_assignment(expression)
    encoded = expression.encode()
    root = None
    for start in path_starts(session, encoded):
        head = encoded[:start].decode()
        try:
            value = evaluate(head)
            if points_to_object(session, value.type) and value.is_optimized_out:
                raise gdb.GdbError(f"{head} has been optimized out.")
            address = address_in(session, target, value)
        except gdb.error:
            if root:
                break
            raise
        if address is not None:
            root = Root(address, start)
            if encoded[start:].lstrip().startswith(b"[") and target.value(address) is not None:
                break
    if not root:
        raise gdb.error(f"{expression}, of type {value.type}, does not point to a live Python object.")
    return root
