"""The smallest symbol file that makes GDB know a source file: one DWARF unit with a name, and no code or symbols."""

import os
import struct

from . import cpu

ELF_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
SECTION_HEADER = struct.Struct("<IIQQQQIIQQ")
IDENTITY = b"\x7fELF\x02\x01\x01"  # 64 bits, little-endian, version 1
ET_DYN, EV_CURRENT = 3, 1
SHT_PROGBITS, SHT_STRTAB = 1, 3
SHF_ALLOC_AND_EXECINSTR = 6
DWARF_VERSION, ADDRESS_SIZE = 4, 8
DW_TAG_COMPILE_UNIT, DW_CHILDREN_NO, DW_AT_NAME, DW_FORM_STRING = 0x11, 0, 0x03, 0x08
ABBREVIATION = 1


def naming(source: str) -> bytes:
    unit = struct.pack("<HIBB", DWARF_VERSION, 0, ADDRESS_SIZE, ABBREVIATION) + os.fsencode(source) + b"\0"
    # Two zeros end the attributes, and a third the table.
    abbreviations = bytes([ABBREVIATION, DW_TAG_COMPILE_UNIT, DW_CHILDREN_NO, DW_AT_NAME, DW_FORM_STRING, 0, 0, 0])
    names = b"\0.text\0.debug_info\0.debug_abbrev\0.shstrtab\0"
    sections = [(b".text", SHT_PROGBITS, SHF_ALLOC_AND_EXECINSTR, b""),  # GDB warns of a file without one
                (b".debug_info", SHT_PROGBITS, 0, struct.pack("<I", len(unit)) + unit),
                (b".debug_abbrev", SHT_PROGBITS, 0, abbreviations),
                (b".shstrtab", SHT_STRTAB, 0, names)]
    contents, table = b"", bytes(SECTION_HEADER.size)
    for name, kind, flags, data in sections:
        offset = ELF_HEADER.size + len(contents)
        table += SECTION_HEADER.pack(names.index(name), kind, flags, 0, offset, len(data), 0, 0, 1, 0)
        contents += data
    return ELF_HEADER.pack(IDENTITY, ET_DYN, cpu.ELF_MACHINE, EV_CURRENT, 0, 0, ELF_HEADER.size + len(contents), 0,
                           ELF_HEADER.size, 0, 0, SECTION_HEADER.size, len(sections) + 1,
                           len(sections)) + contents + table
