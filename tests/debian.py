"""Unpacks the packages of another release of Debian into a directory.

apt fetches them, and checks their signatures against the host's copy of Debian's keys. It keeps its state in a
temporary directory, and no package's install script is run, so the host is left as it was.
"""

import io
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

SUITES = {"11": "bullseye", "12": "bookworm", "13": "trixie", "sid": "sid"}
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
MIRROR_VARIABLE = "MIXEDFRAMES_DEBIAN_MIRROR"
CPU = platform.machine()
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
LOADERS = {"x86_64": "ld-linux-x86-64.so.2", "aarch64": "ld-linux-aarch64.so.1"}


class Unavailable(Exception):
    pass


def libraries(cpu=CPU):
    return f"usr/lib/{cpu}-linux-gnu"


def find_mirror():
    if mirror := os.environ.get(MIRROR_VARIABLE):
        return mirror
    listed = subprocess.run(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"],
                            stdout=subprocess.PIPE, text=True).stdout.split()
    if not listed:
        raise Unavailable(f"apt knows no mirror of Debian; name one in {MIRROR_VARIABLE}")
    return listed[0]


def apt_get(state, *arguments, directory=None):
    options = {"Dir::State": state, "Dir::State::status": state / "status", "Dir::Cache": state,
               "Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": state / "none",
               "Dir::Etc::Preferences": state / "none/preferences", "Dir::Etc::PreferencesParts": state / "none",
               "APT::Install-Recommends": "false", "APT::Update::Error-Mode": "any", "Acquire::Languages": "none",
               "Acquire::Retries": 3}
    settings = [word for name, value in options.items() for word in ("-o", f"{name}={value}")]
    result = subprocess.run(["apt-get", "-qq", "-c", state / "apt.conf", *settings, *arguments], cwd=directory,
                            capture_output=True, text=True)
    if result.returncode:
        raise Unavailable(result.stderr.strip())


def read_index(state, kind, suite, cpu=CPU):
    """`kind` is deb or deb-src."""
    if not shutil.which("apt-get") or not KEYRING.exists():
        raise Unavailable("apt-get and the package debian-archive-keyring are needed")
    state.chmod(0o755)  # apt downloads as a user of its own
    for directory in "lists/partial", "archives/partial", "none":
        (state / directory).mkdir(parents=True)
    (state / "status").touch()
    # The host's hooks would act on the host's own state.
    cleared = "Update::Pre-Invoke", "Update::Post-Invoke", "Update::Post-Invoke-Success", "Architectures"
    (state / "apt.conf").write_text("".join(f"#clear APT::{name};\n" for name in cleared)
                                    + f'APT::Architecture "{ARCHITECTURES[cpu]}";\n'
                                    + f'APT::Architectures {{ "{ARCHITECTURES[cpu]}"; }};\n')
    (state / "sources.list").write_text(f"{kind} [signed-by={KEYRING}] {find_mirror()} {suite} main\n")
    apt_get(state, "update")


def record(package, root):
    """In dpkg's database of the root, as installed."""
    def ask(*words):
        return subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout
    database = root / "var/lib/dpkg"
    (database / "info").mkdir(parents=True, exist_ok=True)
    with open(database / "status", "ab") as status:
        status.write(ask("dpkg-deb", "--field", package) + b"Status: install ok installed\n\n")
    with tarfile.open(fileobj=io.BytesIO(ask("dpkg-deb", "--fsys-tarfile", package))) as files:
        paths = "".join(f"{name.removeprefix('.') or '/.'}\n" for name in files.getnames())
    (database / f"info/{package.name.partition('_')[0]}.list").write_text(paths)


def unpack(release, packages, root, cpu, with_records):
    """With all that they depend on."""
    with tempfile.TemporaryDirectory() as name:
        state = Path(name)
        read_index(state, "deb", SUITES[release], cpu)
        apt_get(state, "--download-only", "install", *packages)
        for directory in "bin", "sbin", "lib", "lib64":
            (root / "usr" / directory).mkdir(parents=True)
            (root / directory).symlink_to(f"usr/{directory}")
        for package in sorted(state.glob("archives/*.deb")):
            files = subprocess.run(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE, check=True).stdout
            subprocess.run(["tar", "-x", "-C", root, "--keep-directory-symlink", "--no-same-owner",
                            "--no-same-permissions", "--exclude=./usr/share/man",
                            *([] if with_records else ["--exclude=./usr/share/doc"])], input=files, check=True)
            if with_records:
                record(package, root)


def unpack_sources(release, packages, directory):
    with tempfile.TemporaryDirectory() as state:
        read_index(Path(state), "deb-src", SUITES[release])
        apt_get(Path(state), "source", *packages, directory=directory)


def provide(root, release, packages, finish, cpu=CPU, with_records=False):
    """Unpacks into `root` and calls `finish` on it, unless that was done before. False if it cannot be had.

    The records are what `make static` reads: dpkg's database, and each package's notice.
    """
    marker = root / ".complete"
    if marker.exists() and marker.read_text().split() == list(packages):
        return True
    print(f"unpacking Debian {release} into {root}", flush=True)
    shutil.rmtree(root, ignore_errors=True)
    try:
        unpack(release, packages, root, cpu, with_records)
    except Unavailable as error:
        print(f"could not fetch Debian {release}: {error}", file=sys.stderr)
        return False
    finish(root)
    marker.write_text("\n".join(packages))
    return True
