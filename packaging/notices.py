"""Prints the notices of the static programs: the libraries in them, with versions, sources and licences.

Usage: notices.py VERSION LICENSE ARCHIVE...

The facts are those of the Debian packages that hold the archives, so they are true of what was linked.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple

COMMON_LICENCES = Path("/usr/share/common-licenses")
# LGPL-3 is written as an addition to GPL-3. Not every package's notice names the texts that it rests on.
ALWAYS_SHOWN = {"LGPL-2.1", "LGPL-3", "GPL-3"}

INTRODUCTION = """\
pstack-mixed and poorman-sample of mixedframes {version} are linked statically with these libraries, as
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

Whoever gives you these programs has to make that source, and the sources above, available to you."""


class Source(NamedTuple):
    name: str
    version: str
    notice: str


def query(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout


def sources_of(archives: List[Path]) -> Dict[Source, List[str]]:
    """With the names of each source's archives."""
    owners = {}
    for line in query("--search", *(f"*/{archive.name}" for archive in archives)).splitlines():
        packages, _, path = line.partition(": ")
        owners[Path(path).resolve()] = packages.split(", ")[0]
    sources: Dict[Source, List[str]] = {}
    for archive in archives:
        if archive not in owners:
            sys.exit(f"notices.py: no package holds {archive}, so its version and licence are not known")
        name, version, package = query("--show", "--showformat=${source:Package} ${source:Version} ${Package}",
                                       owners[archive]).split()
        notice = Path("/usr/share/doc", package, "copyright").read_text("utf-8")
        sources.setdefault(Source(name, version, notice), []).append(archive.name)
    return sources


def section(title: str, text: str) -> str:
    return f"\n==== {title} ====\n\n{text.rstrip()}"


def notices(version: str, licence: Path, sources: Dict[Source, List[str]]) -> Iterator[str]:
    ordered = sorted(sources)
    yield INTRODUCTION.format(
        version=version,
        system=re.findall(r'^PRETTY_NAME="?([^"\n]*)', Path("/etc/os-release").read_text(), re.M)[0],
        table="\n".join(f"  {source.name} {source.version}: {' '.join(sources[source])}" for source in ordered),
        sources=" \\\n    ".join(sorted({f"{source.name}={source.version}" for source in ordered})))
    yield section("mixedframes", licence.read_text())
    yield from (section(f"{source.name} {source.version}", source.notice) for source in ordered)
    named = re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", "".join(source.notice for source in ordered))
    for path in sorted({(COMMON_LICENCES / name).resolve() for name in ALWAYS_SHOWN.union(named)}):
        if path.exists():
            yield section(str(path), path.read_text("utf-8"))


def main(version: str, licence: str, *archives: str) -> None:
    if not shutil.which("dpkg-query"):
        sys.exit("notices.py: the static programs are built on Debian or Ubuntu, whose packages give the notices")
    sources = sources_of(sorted({Path(archive).resolve() for archive in archives}))
    sys.stdout.buffer.write("\n".join([*notices(version, Path(licence), sources), ""]).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
