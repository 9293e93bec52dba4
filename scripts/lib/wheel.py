"""Writes a wheel whose only content is the binary, which pip puts on PATH."""

import base64
import hashlib
import struct
import sys
import zipfile
from pathlib import Path

ELF_MACHINES = {0x3E: "x86_64", 0xB7: "aarch64"}
MACH_PLATFORMS = {0x0100000C: "macosx_11_0_arm64", 0x01000007: "macosx_10_12_x86_64"}
PT_INTERP = 3


def platforms(binary):
    """The tags of the systems on which the binary is sure to run."""
    if binary.startswith(b"\xcf\xfa\xed\xfe"):
        return [MACH_PLATFORMS[struct.unpack_from("<I", binary, 4)[0]]]
    if not binary.startswith(b"\x7fELF"):
        sys.exit("wheel: the binary is for neither Linux nor macOS")
    arch = ELF_MACHINES[struct.unpack_from("<H", binary, 18)[0]]
    (table,), (size, count) = struct.unpack_from("<Q", binary, 32), struct.unpack_from("<HH", binary, 54)
    segments = [struct.unpack_from("<I", binary, table + index * size)[0] for index in range(count)]
    # One that needs this machine's C library gets the tag that promises nothing.
    if PT_INTERP in segments:
        return [f"linux_{arch}"]
    return [f"manylinux2014_{arch}", f"manylinux_2_17_{arch}", f"musllinux_1_1_{arch}"]


def record_line(name, content):
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def main(binary, version, licence, notices, out):
    binary = Path(binary).read_bytes()
    # Python spells 1.0.0-rc.1 as 1.0.0rc1.
    release, _, candidate = version.partition("-")
    version = release + candidate.replace(".", "")
    tags = platforms(binary)
    program, info = f"slicegate-{version}.data/scripts/slicegate", f"slicegate-{version}.dist-info"
    files = {
        program: binary,
        f"{info}/licenses/LICENSE": Path(licence).read_bytes(),
        f"{info}/licenses/THIRD-PARTY-LICENSES.txt": Path(notices).read_bytes(),
        f"{info}/METADATA": (
            f"Metadata-Version: 2.1\nName: slicegate\nVersion: {version}\n"
            "Summary: Checks TPU workloads for Kubernetes\nLicense: Apache-2.0\n"
        ).encode(),
        f"{info}/WHEEL": (
            "Wheel-Version: 1.0\nGenerator: slicegate\nRoot-Is-Purelib: false\n"
            + "".join(f"Tag: py3-none-{tag}\n" for tag in tags)
        ).encode(),
    }
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    path = Path(out) / f"slicegate-{version}-py3-none-{'.'.join(tags)}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name == program else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    print(path)


main(*sys.argv[1:])
