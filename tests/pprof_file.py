"""Reads and writes pprof files by docs/pprof.proto, so that a test can change one field. A message is a dict."""

import gzip
import re
import struct

from harness import SOURCE

VARINT, FIXED64, BYTES = 0, 1, 2
# For each message and field's name: its number, its type, and whether it is repeated.
SCHEMA = {message: {name: (int(number), kind, bool(repeated))
                    for repeated, kind, name, number in re.findall(r"^  (repeated )?(\w+) (\w+) = (\d+)", body, re.M)}
          for message, body in re.findall(r"(?s)message (\w+) \{(.*?)\n\}", (SOURCE / "docs/pprof.proto").read_text())}


def read_varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7f) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def decode_values(data, kind):
    if kind in SCHEMA:
        return [decode(data, kind)]
    if kind == "string":
        return [data.decode()]
    at, values = 0, []
    while at < len(data):
        value, at = read_varint(data, at)
        values.append(value)
    return values


def decode(data, message="Profile"):
    """Skips fields that the schema lacks."""
    fields = {number: (name, kind, repeated) for name, (number, kind, repeated) in SCHEMA[message].items()}
    result = {name: [] if repeated else 0 for name, _, repeated in fields.values()}
    at = 0
    while at < len(data):
        key, at = read_varint(data, at)
        name, kind, repeated = fields.get(key >> 3, (None, None, True))
        if key & 7 == FIXED64:
            values, at = struct.unpack_from("<d", data, at), at + 8
        else:
            value, at = read_varint(data, at)
            values, at = ([value], at) if key & 7 == VARINT else (decode_values(data[at:at + value], kind), at + value)
        if name:
            result[name] = result[name] + values if repeated else values[0]
    return result


def encode_field(number, kind, value):
    if kind == "double":
        return varint(number << 3 | FIXED64) + struct.pack("<d", value)
    if kind != "string" and kind not in SCHEMA:
        return varint(number << 3 | VARINT) + varint(value)
    data = value.encode() if kind == "string" else encode(value, kind)
    return varint(number << 3 | BYTES) + varint(len(data)) + data


def encode(values, message="Profile"):
    return b"".join(encode_field(number, kind, value)
                    for name, (number, kind, repeated) in SCHEMA[message].items() if values.get(name)
                    for value in (values[name] if repeated else [values[name]]))


def load(path):
    return decode(gzip.decompress(path.read_bytes()))


def save(path, profile):
    path.write_bytes(gzip.compress(encode(profile), 1))
    return path


def add_text(profile, text):
    """Gives the value by which our own fields refer to it."""
    profile["strings"].append(text)
    return len(profile["strings"])
