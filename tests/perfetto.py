"""Asks Perfetto's own trace processor about a trace, in SQL."""

import json
import subprocess

import matrix
from harness import SOURCE, TIMEOUT

# The numbers of its protocol, from Perfetto's trace_processor.proto.
MESSAGE, SEQUENCE, METHOD = 1, 1, 2
APPEND, FINISH, QUERY = 1, 2, 3
TRACE_DATA, QUERY_ARGUMENTS, APPEND_RESULT, QUERY_RESULT = 101, 103, 201, 203
SQL, ERROR, BATCH, TEXT_CELLS = 1, 2, 3, 5
HAS_LENGTH = 2


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7f | 0x80]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | HAS_LENGTH) + varint(len(value)) + value


def read_varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7f) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def fields(data, number, *inner):
    """The contents of each field of that number, or of the fields within it that `inner` leads to."""
    at = 0
    while at < len(data):
        key, at = read_varint(data, at)
        value, at = read_varint(data, at)
        if key & 7 == HAS_LENGTH:
            value, at = data[at:at + value], at + value
        if key >> 3 == number:
            yield from fields(value, *inner) if inner else [value]


def select(path, *queries):
    """A list of rows for each query, which is a pair of its columns and the rest of it, from after `from`."""
    statements = [f"select json_group_array(json_array({columns})) from {rest}" for columns, rest in queries]
    requests = [field(METHOD, APPEND) + field(TRACE_DATA, path.read_bytes()), field(METHOD, FINISH),
                *(field(METHOD, QUERY) + field(QUERY_ARGUMENTS, field(SQL, text.encode())) for text in statements)]
    stream = b"".join(field(MESSAGE, field(SEQUENCE, number) + request) for number, request in enumerate(requests))
    # Optimising the engine would take longer than all our queries.
    result = subprocess.run(["node", "--liftoff-only", SOURCE / "tests/tools/trace_processor.js", matrix.PERFETTO],
                            input=stream, capture_output=True, timeout=TIMEOUT)
    assert result.returncode == 0, result.stderr[-2000:].decode()
    errors = [error for kind in (APPEND_RESULT, QUERY_RESULT) for error in fields(result.stdout, MESSAGE, kind, ERROR)]
    assert not any(errors), errors
    return [json.loads(cell.rstrip(b"\0")) for cell in fields(result.stdout, MESSAGE, QUERY_RESULT, BATCH, TEXT_CELLS)]
