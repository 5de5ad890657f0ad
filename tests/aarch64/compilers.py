"""The host's compilers for Arm, and the host's side of compile-on-host."""

import os
import re
import subprocess

import debian
from supplies import CPU, INTERPRETERS_IN_GUEST, MUSL, MUSL_TRIPLET

TRIPLET = f"{CPU}-linux-gnu"


def root_flags(root):
    """-B and -isystem put the root's C library before the one that comes with the compiler."""
    return [f"--sysroot={root}", f"-B{root / debian.libraries(CPU)}", "-isystem", f"{root}/usr/include/{TRIPLET}",
            "-isystem", f"{root}/usr/include"]


def link_flags(root):
    return [f"-L{root / debian.libraries(CPU)}", f"-Wl,-rpath-link,{root / debian.libraries(CPU)}"]


def command_for(name):
    if name.startswith("clang"):
        return [name, f"--target={TRIPLET}", "-Qunused-arguments"]
    return [f"{TRIPLET}-{'gcc' if name == 'cc' else name}"]


def musl_gcc(directory):
    """Debian's musl-gcc is gcc with a file of specs, whose paths we must change."""
    specs = (MUSL / "lib/musl-gcc.specs").read_text()
    specs = specs.replace(" /lib/ld-musl", f" {INTERPRETERS_IN_GUEST / MUSL.name}/lib/ld-musl")
    (directory / "specs").write_text(re.sub(f"/usr/(lib|include)/{MUSL_TRIPLET}", rf"{MUSL}/\1", specs))
    return [*command_for("gcc"), f"-specs={directory}/specs"]


def answer(request, root, places, flags):
    """`places` has the host's directory for each of the guest's."""
    places = {**places, "/usr": root / "usr", "/tmp": request / "tmp"}
    name, *words = os.fsdecode((request / "words").read_bytes()).split("\0")[:-1]
    pattern = re.compile(f"^(-[IL])?({'|'.join(places)})(?=/|$)")
    for word in words:
        if word.startswith("/tmp/"):
            (request / word.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
    words = [pattern.sub(lambda found: f"{found[1] or ''}{places[found[2]]}", word) for word in words]
    guests_paths = [f"-ffile-prefix-map={here}={there}" for there, here in places.items()]
    command = ([*musl_gcc(request), *guests_paths, *words] if name == "musl-gcc" else
               [*command_for(name), *root_flags(root), *flags, *guests_paths, *words, *link_flags(root)])
    with open(request / "output", "wb") as output, open(request / "errors", "wb") as errors:
        status = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors).returncode
    (request / "words").unlink()
    (request / "part").write_text(str(status))
    (request / "part").rename(request / "status")
