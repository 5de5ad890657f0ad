"""Our reading of Arm's machine code, against objdump's and against the compiler's unwind information."""

import re

import pytest

import debian
from harness import LIBRARIES, TOOLS, run

pytestmark = pytest.mark.cpu("aarch64")

# As in enum mf_operation.
(OTHER, HINT, TRAP, CALL, CALL_REGISTER, JUMP, JUMP_REGISTER, BRANCH, RETURN, ADDRESS, CONSTANT, ADD, ADD_REGISTER,
 LOAD, STORE) = range(15)
SP, NO_REGISTER = 31, 33
FLOWS = {"bl": CALL, r"blr\w*": CALL_REGISTER, "b": JUMP, r"br(a\w+)?": JUMP_REGISTER, r"bc?\..*|[ct]bn?z": BRANCH,
         r"ret\w*": RETURN, "brk|udf": TRAP}
ONLY_READ = r"st(?!l?x).*|c?cm[pn]|cmpp|tst|bl?r.*|ret|[ct]bn?z|msr|prfu?m|dc|ic|gcsss1"
ADDRESSING = r"\[(\w+)(?:, #(-?\d+))?\](!|, #(-?\d+))?$"
LIBRARY_NAMES = debian.LOADERS["aarch64"], "libgcc_s.so.1"


def number(register):
    return SP if register in ("sp", "wsp") else int(register[1:]) if re.fullmatch(r"[xw]\d+", register) else NO_REGISTER


def immediate(text, shift="#0"):
    return int(text.lstrip("#"), 0) << int(shift.split("#")[1])


def written_by(mnemonic, text):
    operands = text.split(", ")
    if re.fullmatch(r"ld(a?xp|n?p|psw)|casp.*", mnemonic):
        results = operands[:2]
    elif re.fullmatch(r"(swp|ld(add|clr|eor|set|[su]m(ax|in))).*", mnemonic):
        results = operands[1:2]
    else:
        results = ["x0"] if mnemonic == "svc" else [] if re.fullmatch(ONLY_READ, mnemonic) else operands[:1]
    results += re.findall(r"\[(\w+)[^]]*\](?:!|, (?!#0$)[#x])", text)
    results += re.findall(r"(x\d+)\]?!", text)
    return {number(register) for register in results} - {NO_REGISTER}


def is_decoded_right(mnemonic, text, operation, first, second, base, value, writeback, written):
    operands = text.split(", ")
    flow = next((kind for pattern, kind in FLOWS.items() if re.fullmatch(pattern, mnemonic)), None)
    if (flow != (operation if TRAP <= operation <= RETURN else None)
            or sum(1 << each for each in written_by(mnemonic, text)) != written):
        return False
    if operation in (CALL, JUMP, BRANCH, ADDRESS):
        return value == int(operands[-1], 16)
    if operation in (CALL_REGISTER, JUMP_REGISTER):
        return base == number(operands[0])
    if operation == CONSTANT:
        return (value - immediate(*operands[1:])) % (1 << (32 if text[0] == "w" else 64)) == 0
    sign = -1 if mnemonic == "sub" else 1
    if operation == ADD:
        return (base, value) == (number(operands[1]), sign * immediate(*operands[2:] or ["0"]))
    if operation == ADD_REGISTER:
        return (base, second, value) == (number(operands[1]), number(operands[2]), sign)
    if operation in (LOAD, STORE) and (found := re.search(ADDRESSING, text)):
        words = [number(each) for each in operands if re.fullmatch(r"x\w+", each) and not re.match("ld.*s", mnemonic)]
        return ((operation == STORE, base, value, writeback, [first, second])
                == (mnemonic[0] == "s", number(found[1]), int(found[2] or 0),
                    int(found[4] or found[3] and found[2] or 0), [*words, NO_REGISTER, NO_REGISTER][:2]))
    # What a frame depends on must be understood in full.
    return not re.match(r"(ld|st)(u?r|p) x.*\[sp(, #|\])|(add|sub) sp, sp, #|mov (sp|x29), (sp|x29)",
                        f"{mnemonic} {text}")


def misread_instructions(library):
    listing = run("objdump", "--disassemble", library).stdout
    lines = re.findall(r"^ +(\w+):\t(\w{8}) \t(\w[\w.]*)\t?([^<\n/]*)", listing, re.M)
    distinct = list({line[1]: line for line in lines}.values())
    assert len(distinct) > 5000
    output = run(TOOLS / "aarch64_code", "decode", input="".join(f"{line[0]} {line[1]}\n" for line in distinct)).stdout
    return [(line, decoded) for line, decoded in zip(distinct, output.splitlines(), strict=True)
            if not is_decoded_right(line[2], line[3].strip(), *map(int, decoded.split()))]


@pytest.mark.parametrize("name", LIBRARY_NAMES)
def test_instructions_are_decoded_as_by_objdump(name):
    assert not misread_instructions(LIBRARIES / name)


def described_places(library):
    """The first and the last instruction of each row of unwind information, with the places that are right there.
    GCC may tell of a saved register some instructions late, so at the last one the next row's slots are right too."""
    tables = run("readelf", "--debug-dump=frames-interp,no-follow-links", library).stdout
    for start, end, heading, body in re.findall(r"pc=(\w+)\.\.(\w+)\n +LOC (.*)\n((?:\w.*\n)+)", tables):
        lines = re.sub(r" \(\w+\)", "", body).splitlines()
        rows = [dict(zip(["pc", *heading.split()], line.split())) for line in lines]
        for row, following in zip(rows, [*rows[1:], {"pc": end}]):
            first, last = int(row["pc"], 16), int(following["pc"], 16) - 4
            if first <= last:
                yield f"{start} {end} {first:x}", row, {}
            if first < last:
                yield f"{start} {end} {last:x}", row, following


def compare_rule(found, row, following):
    """None if the two count from different registers. A return address that is in its slot may be in x30 as well."""
    if not found or found["CFA"].split("+")[0] != row["CFA"].split("+")[0]:
        return None
    return found["CFA"] == row["CFA"] and all(
        place in (row.get(name), following.get(name)) or (name, place) == ("ra", "u") or (name != "ra" and place == "?")
        for name, place in found.items())


def compare_rules(library):
    places = list(described_places(library))
    output = run(TOOLS / "aarch64_code", "follow", library, input="".join(f"{where}\n" for where, *_ in places)).stdout
    rules = [dict(part.split("=") for part in line.split()) for line in output.splitlines()]
    return [(compare_rule(rule, row, following), where, rule, row)
            for rule, (where, row, following) in zip(rules, places, strict=True)]


@pytest.mark.parametrize("name", ["libz.so.1", "libm.so.6"])
def test_the_way_to_a_return_gives_the_compilers_rule(name):
    verdicts = compare_rules(LIBRARIES / name)
    assert not [each for each in verdicts if each[0] is False]
    assert sum(each[0] is True for each in verdicts) > max(1000, 0.9 * len(verdicts))
