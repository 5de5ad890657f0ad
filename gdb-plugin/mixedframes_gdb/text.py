"""Makes text from the inferior harmless to print."""

import os
from typing import Optional

import gdb


def is_printable(text: str) -> bool:
    try:
        if not text.isascii():
            text.encode(gdb.host_charset())
        return text.isprintable()
    except (UnicodeError, LookupError):
        return False


def escape(text: str) -> str:
    return text if is_printable(text) else "".join(
        character if is_printable(character) else
        "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))
        for character in text)


def text_of(text: Optional[bytes]) -> str:
    return escape(os.fsdecode(text or b""))
