"""Small disks, and damage to a node's files."""

import contextlib
import errno
import os
import subprocess

MIB = 1 << 20


class SmallDisk:
    """A tmpfs for a node's data. Only the test run's own mount namespace sees it."""

    def __init__(self, node, size_bytes):
        self._folder = node.data
        self._size_bytes = size_bytes

    def __enter__(self):
        self._folder.mkdir()
        options = f"size={self._size_bytes},mode=700"
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "none", self._folder], check=True)
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self._folder], check=True)

    def free_bytes(self):
        status = os.statvfs(self._folder)
        return status.f_bavail * status.f_frsize

    def fill(self):
        """Takes every free block, as another program might."""
        with open(self._folder / "ballast", "ab", buffering=0) as ballast:
            try:
                while True:
                    ballast.write(bytes(MIB))
            except OSError as error:
                assert error.errno == errno.ENOSPC

    def relieve(self):
        (self._folder / "ballast").unlink()

    def grow(self, size_bytes):
        subprocess.run(["mount", "-o", f"remount,size={size_bytes}", self._folder], check=True)


def data_files(node, pattern="*"):
    return sorted(path for path in (node.data / node.name).rglob(pattern) if path.is_file())


def bytes_used(node):
    total = 0
    for path in data_files(node):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_blocks * 512
    return total


def files_with(node, text):
    found = []
    for path in data_files(node):
        with contextlib.suppress(FileNotFoundError):
            found += [path] if text in path.read_bytes() else []
    return found


def overwrite(path, position, replacement):
    with open(path, "r+b") as file:
        file.seek(position)
        file.write(replacement)


def damage(node, text, whole_block=False):
    """Changes the first byte of `text`, or zeroes its disk block, in each file that has it."""
    paths = files_with(node, text)
    assert paths, f"no file has {text!r}"
    for path in paths:
        position = path.read_bytes().index(text)
        if whole_block:
            overwrite(path, position - position % 4096, bytes(4096))
        else:
            overwrite(path, position, bytes([text[0] ^ 0xFF]))
