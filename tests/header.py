"""What a copy of mixedframes.h declares, by the compiler's account."""

import collections
import functools
import json
import re
import tempfile
from pathlib import Path

from harness import SCRATCH, run

Field = collections.namedtuple("Field", "offset size type")
# Fields by struct and name; bytes by struct; values of enumerators and macros; types of functions.
Header = collections.namedtuple("Header", "fields sizes constants functions")


def evaluate(path, expressions):
    """The value of each integer expression, in a C program that includes the header."""
    probe = Path(tempfile.mkdtemp(dir=SCRATCH)) / "probe"
    statements = "".join(f'printf("%lld\\n", (long long)({expression}));\n' for expression in expressions)
    probe.with_suffix(".c").write_text(f"#include <stdio.h>\nint main(void) {{\n{statements}}}\n")
    run("clang", "-include", path, "-o", probe, probe.with_suffix(".c"))
    return dict(zip(expressions, map(int, run(probe).stdout.split())))


def children(node, kind):
    return [child for child in node.get("inner", []) if child["kind"] == kind]


@functools.cache
def read_header(path):
    """Types are spelled without typedefs and `const`, on which the binary interface does not depend."""
    unit = json.loads(run("clang", "-fsyntax-only", "-Xclang", "-ast-dump=json", "-xc", path).stdout)
    typedefs = {node["name"]: node["type"].get("desugaredQualType", node["type"]["qualType"])
                for node in children(unit, "TypedefDecl")}
    typedefs["_Bool"] = "bool"

    def type_of(node):
        spelled = re.sub(r"\w+", lambda word: typedefs.get(word[0], word[0]), node["type"]["qualType"])
        return re.sub(r"\bconst\b ?", "", spelled)

    def ours(kind):
        return [node for node in children(unit, kind) if node.get("name", "").startswith("mf_")]

    types = {(struct["name"], field["name"]): type_of(field)
             for struct in ours("RecordDecl") for field in children(struct, "FieldDecl")}
    offsets = {(struct, name): f"offsetof(struct {struct}, {name})" for struct, name in types}
    widths = {(struct, name): f"sizeof ((struct {struct} *)0)->{name}" for struct, name in types}
    sizes = {struct: f"sizeof(struct {struct})" for struct, _ in types}
    constants = [node["name"] for enum in children(unit, "EnumDecl") for node in children(enum, "EnumConstantDecl")]
    constants += re.findall(r"^#define (MF_\w+) [^\"\n]+$", run("clang", "-E", "-dM", "-xc", path).stdout, re.M)
    values = evaluate(path, [*offsets.values(), *widths.values(), *sizes.values(), *constants])
    return Header({key: Field(values[offsets[key]], values[widths[key]], types[key]) for key in types},
                  {struct: values[expression] for struct, expression in sizes.items()},
                  {name: values[name] for name in constants},
                  {node["name"]: type_of(node) for node in ours("FunctionDecl")})
