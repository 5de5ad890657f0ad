"""Prints the notices of the static programs: the libraries in them, with versions, sources and licences.

Usage: notices.py VERSION CPU LICENSE ARCHIVE...

The facts are those of the Debian packages that hold the archives, so they are true of what was linked. An archive
in a sysroot is looked up in that root's own records.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple

DATABASE = "var/lib/dpkg"
COMMON_LICENCES = Path("/usr/share/common-licenses")
# LGPL-3 is written as an addition to GPL-3. Not every package's notice names the texts that it rests on.
ALWAYS_SHOWN = {"LGPL-2.1", "LGPL-3", "GPL-3"}

INTRODUCTION = """\
pstack-mixed and poorman-sample of mixedframes {version} for {cpu} are linked statically with these libraries, as
{system} packages them:

{table}

glibc, elfutils and libiberty are used under the GNU Lesser General Public License, and libgcc under the GCC Runtime
Library Exception. Where a library offers a BSD licence as a choice, it is used under that. The built-in locale is
glibc's, and the descriptions of terminals are those of ncurses.

Sources. On that system, this fetches the exact source of each library, with the distribution's changes:

  apt-get source \\
    {sources}

Versions that have since been replaced are kept at https://snapshot.debian.org/package/NAME/VERSION/ for Debian, and at
https://launchpad.net/ubuntu/+source/NAME/VERSION for Ubuntu.

Relinking. You may change these libraries, link the programs with your versions, and reverse engineer the programs to
debug such changes. Build and install your version of a package, and run this in the source of mixedframes {version}:

  ./configure && make static

On a machine with another CPU, give configure the option --host={cpu}-linux-gnu.

Whoever gives you these programs has to make that source, and the sources above, available to you."""


class Source(NamedTuple):
    name: str
    version: str
    notice: str
    system: str
    built_by: str  # NAME=VERSION of the source package that holds the rules of the build


def query(root: Path, *arguments: str) -> str:
    return subprocess.run(["dpkg-query", f"--admindir={root / DATABASE}", *arguments], capture_output=True,
                          text=True).stdout


def root_of(archive: Path) -> Path:
    return next((root for root in archive.parents if (root / DATABASE / "status").exists()), Path("/"))


def find_owners(root: Path, archives: List[Path]) -> Dict[Path, str]:
    owners = {}
    for line in query(root, "--search", *(f"*/{archive.name}" for archive in archives)).splitlines():
        packages, _, path = line.partition(": ")
        owners[(root / path.lstrip("/")).resolve()] = packages.split(", ")[0]
    return owners


def source_of(root: Path, owner: str) -> Source:
    fields = "${Package}|${Version}|${source:Package}|${source:Version}|${Built-Using}"
    package, own_version, name, version, built_using = query(root, "--show", f"--showformat={fields}", owner).split("|")
    built_by = f"{name}={version}"
    # A cross compiler's library is built by a package of rules, from the source whose version its own continues.
    for used_name, used_version in re.findall(r"([^ ,]+) \(= (\S+)\)", built_using):
        if own_version.startswith(f"{used_version}cross"):
            name, version = used_name, used_version
    try:
        notice = (root / "usr/share/doc" / package / "copyright").read_text("utf-8")
        release = (root / "etc/os-release").read_text()
    except OSError as error:
        sys.exit(f"notices.py: cannot read {error.filename}, which the notice of {package} needs: {error.strerror}")
    return Source(name, version, notice, re.findall(r'^PRETTY_NAME="?([^"\n]*)', release, re.M)[0], built_by)


def sources_of(archives: List[Path]) -> Dict[Source, List[str]]:
    """With the names of each source's archives."""
    owners = {root: find_owners(root, archives) for root in set(map(root_of, archives))}
    sources: Dict[Source, List[str]] = {}
    for archive in archives:
        root = root_of(archive)
        if archive not in owners[root]:
            sys.exit(f"notices.py: no package holds {archive}, so its version and licence are not known")
        sources.setdefault(source_of(root, owners[root][archive]), []).append(archive.name)
    return sources


def section(title: str, text: str) -> str:
    return f"\n==== {title} ====\n\n{text.rstrip()}"


def notices(version: str, cpu: str, licence: Path, sources: Dict[Source, List[str]]) -> Iterator[str]:
    ordered = sorted(sources)
    to_fetch = {wanted for source in ordered for wanted in (f"{source.name}={source.version}", source.built_by)}
    yield INTRODUCTION.format(
        version=version,
        cpu=cpu,
        system=" or ".join(sorted({source.system for source in ordered})),
        table="\n".join(f"  {source.name} {source.version}: {' '.join(sources[source])}" for source in ordered),
        sources=" \\\n    ".join(sorted(to_fetch)))
    yield section("mixedframes", licence.read_text())
    yield from (section(f"{source.name} {source.version}", source.notice) for source in ordered)
    named = re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", "".join(source.notice for source in ordered))
    for path in sorted({(COMMON_LICENCES / name).resolve() for name in ALWAYS_SHOWN.union(named)}):
        if path.exists():
            yield section(str(path), path.read_text("utf-8"))


def main(version: str, cpu: str, licence: str, *archives: str) -> None:
    if not shutil.which("dpkg-query"):
        sys.exit("notices.py: the static programs are built on Debian or Ubuntu, whose packages give the notices")
    sources = sources_of(sorted({Path(archive).resolve() for archive in archives}))
    sys.stdout.buffer.write("\n".join([*notices(version, cpu, Path(licence), sources), ""]).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
