"""Prints this interpreter's entry for the table in remote/runtime/cpython/opcodes.c, whose header explains it."""

import dis
import opcode
import sys

ROW = 64
VERSION = sys.version_info[:2]
LETTERS = {
    "EXTENDED_ARG": "x", "FOR_ITER": "i", "SEND": "i", "JUMP_FORWARD": "F", "JUMP_ABSOLUTE": "A", "JUMP_BACKWARD": "B",
    "JUMP_BACKWARD_NO_INTERRUPT": "B", "RETURN_VALUE": "r", "RETURN_CONST": "r", "YIELD_VALUE": "y", "YIELD_FROM": "d",
    "RAISE_VARARGS": "t", "RERAISE": "T", "END_ASYNC_FOR": "e", "CLEANUP_THROW": "e", "RESUME": "q", "END_FOR": "q",
    "END_SEND": "q", "GEN_START": "q", "ENTER_EXECUTOR": "j", "INSTRUMENTED_LINE": "m",
    "INSTRUMENTED_INSTRUCTION": "m", "CACHE": "-", "RESERVED": "-",
}
if VERSION == (3, 9):
    LETTERS["WITH_EXCEPT_START"] = "q"  # it has the last line of the block, whichever line has raised


def plain_form(name):
    if name.startswith("INSTRUMENTED_") and name not in LETTERS:
        return name[len("INSTRUMENTED_"):]
    return getattr(dis, "deoptmap", {}).get(name, name)


def letter(name):
    number = opcode.opmap.get(name)
    if name in LETTERS:
        return LETTERS[name]
    if number in opcode.hasjabs:
        return "a"
    if number in opcode.hasjrel:
        return "h" if name.startswith("SETUP_") else "b" if "BACKWARD" in name else "f"
    return "."


def caches(name):
    entries = getattr(opcode, "_inline_cache_entries", {})
    return entries[opcode.opmap[name]] if isinstance(entries, list) else entries.get(name, 0)


def entry():
    names = {number: plain_form(name) for name, number in getattr(dis, "_all_opmap", opcode.opmap).items()}
    kinds = "".join(letter(names[number]) if number in names else "-" for number in range(256))
    sizes = "".join(chr(ord("0") + caches(names[number])) if number in names else "0" for number in range(256))
    tables = [kinds, sizes] if VERSION >= (3, 11) else [kinds]
    ending = "" if len(tables) > 1 else ", NULL"
    rows = ",\n".join("\n".join(f'\t  "{table[at:at + ROW]}"' for at in range(0, 256, ROW)) for table in tables)
    return f"\t{{ MF_PYTHON{VERSION},\n{rows}{ending} }},"


print(entry())
