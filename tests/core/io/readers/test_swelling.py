"""Small files that hold much: refused truly or opened, in a process with little memory."""

import gzip
import io
import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS")]
CHILD = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2)
import neuroweft as nw
try:
    print(nw.load(sys.argv[1], **eval(sys.argv[2])).data.shape)
except nw.InputError as error:
    print(error)
"""
PIECE = bytes(16_000_000)


def outcome(path, **choices):
    command = [sys.executable, "-c", CHILD, path, repr(choices)]
    said = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    assert "damaged" not in said
    return said


def deflated(head, pieces):
    """A whole raw deflate stream of a head and zeros. Flushed blocks can simply be repeated."""
    packer = zlib.compressobj(wbits=-15)
    start = packer.compress(head) + packer.flush(zlib.Z_FULL_FLUSH)
    block = packer.compress(PIECE) + packer.flush(zlib.Z_FULL_FLUSH)
    return start + block * pieces + packer.flush()


def npz(path, arrays, pieces):
    head = io.BytesIO()
    shape = pieces, 2, len(PIECE) // 16
    np.lib.format.write_array_header_1_0(
        head, {"descr": "<f8", "fortran_order": False, "shape": shape}
    )
    checksum = zlib.crc32(head.getvalue())
    for _ in range(pieces):
        checksum = zlib.crc32(PIECE, checksum)
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(arrays):
            archive.writestr(f"a{number}.npy", deflated(head.getvalue(), pieces))
            member = archive.infolist()[-1]  # the directory is written last, and is what counts
            member.compress_type, member.CRC = zipfile.ZIP_DEFLATED, checksum
            member.file_size = head.tell() + pieces * len(PIECE)
    return path


def test_npz(tmp_path):
    assert "limit of 4 GB" in outcome(npz(tmp_path / "a.npz", 6, 50))
    assert "memory" in outcome(npz(tmp_path / "b.npz", 1, 120))
    assert outcome(npz(tmp_path / "c.npz", 1, 2), axes=("trial", "channel", "time")).startswith(
        "(2,"
    )


def test_compressed_mat(tmp_path):
    size, parts = 50 * len(PIECE), []
    checksum = None
    for name in b"abcdef":
        head = struct.pack("<10I", 14, size + 48, 6, 8, 6, 0, 5, 8, 1000, size // 8000)
        head += struct.pack("<4I", 1 << 16 | 1, name, 9, size)
        low, high = zlib.adler32(head) & 0xFFFF, zlib.adler32(head) >> 16
        checksum = struct.pack(">HH", (high + low * size) % 65521, low)
        packed = b"\x78\x9c" + deflated(head, 50) + checksum
        parts.append(struct.pack("<II", 15, len(packed)) + packed)
    header = b"MATLAB 5.0".ljust(124) + b"\0\1IM"
    (tmp_path / "a.mat").write_bytes(header + b"".join(parts))
    assert "limit of 4 GB" in outcome(tmp_path / "a.mat")
    (tmp_path / "b.mat").write_bytes(header + b"".join(parts[:3]))
    assert "memory" in outcome(tmp_path / "b.mat")


def test_many_sparse_matrices(tmp_path):
    from scipy import io, sparse

    matrices = np.fromiter([sparse.eye(3_000, 10_000, format="csc")] * 20, object)
    io.savemat(tmp_path / "a.mat", {"c": matrices}, do_compression=True)
    assert "memory" in outcome(tmp_path / "a.mat")


def test_hdf5(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for number in range(150):
            file.create_dataset(f"trial{number}", (4, 1_000_000), float, compression="gzip")
    assert "limit of 4 GB" in outcome(tmp_path / "a.h5")
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file.create_dataset("words", (50_000,), "S100000", compression="gzip")
    assert "limit of 4 GB" in outcome(tmp_path / "b.h5")
    with h5py.File(tmp_path / "c.h5", "w") as file:
        file["small"] = np.ones((20, 3, 50))
        for name in "movie", "other movie":
            file.create_dataset(name, (1000, 600, 600), float, compression="gzip")
    assert outcome(tmp_path / "c.h5", variable="small") == "(20, 3, 50)\n"


def test_r(tmp_path):
    start = b"X\n" + struct.pack(">3I", 2, 0x40000, 0x20300)
    head = start + struct.pack(">2I", 14, 300 * len(PIECE) // 8)
    (tmp_path / "a.rds").write_bytes(gzip.compress(head) + gzip.compress(PIECE) * 300)
    assert "limit" in outcome(tmp_path / "a.rds")
