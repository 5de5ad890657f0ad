"""Packs the static programs as a wheel, which pip installs by putting them on the PATH.

Usage: wheel.py VERSION CPU DIRECTORY LICENSE NOTICES PROGRAM...
"""

import base64
import hashlib
import stat
import sys
import zipfile
from pathlib import Path

# The programs need no C library, so they suit both families.
FAMILIES = ["manylinux_2_17", "manylinux2014", "musllinux_1_1"]
# So that pip for Python 2.7 takes the wheel too.
PYTHONS = ["py2", "py3"]

METADATA = """\
Metadata-Version: 2.1
Name: mixedframes
Version: {version}
Summary: Python, C and JIT frames of a running process in one stack: pstack-mixed and poorman-sample
License: MIT, with statically linked libraries under the LGPL and other licences; see NOTICES
"""


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def main(version: str, cpu: str, directory: str, licence: str, notices: str, *programs: str) -> None:
    release = f"mixedframes-{version}"
    about = f"{release}.dist-info"
    platforms = [f"{family}_{cpu}" for family in FAMILIES]
    tags = "".join(f"Tag: {python}-none-{name}\n" for python in PYTHONS for name in platforms)
    scripts = {f"{release}.data/scripts/{Path(path).name}": Path(path).read_bytes() for path in programs}
    files = {
        **scripts,
        **{f"{about}/licenses/{Path(path).name}": Path(path).read_bytes() for path in (licence, notices)},
        f"{about}/METADATA": METADATA.format(version=version).encode(),
        f"{about}/WHEEL": f"Wheel-Version: 1.0\nGenerator: mixedframes\nRoot-Is-Purelib: false\n{tags}".encode(),
    }
    files[f"{about}/RECORD"] = "".join([*map(record_line, files, files.values()), f"{about}/RECORD,,\n"]).encode()
    path = Path(directory, f"{release}-{'.'.join(PYTHONS)}-none-{'.'.join(platforms)}.whl")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            # The upper half holds the Unix mode. pip makes a file executable only if the mode also calls it regular.
            entry.external_attr = (stat.S_IFREG | (0o755 if name in scripts else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    print(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
