"""Files kept by their content, so that a machine is sent each only once however many builds share it."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from crucible.layout import DataDir
from crucible.matches.spec import Binary, Build
from crucible.source.checkout import check_out
from crucible.source.eviction import bytes_under
from crucible.source.transport import Remote

_PARCEL_BYTES = 4 << 20
_MAX_BYTES = 10e9
_OBJECTS = ".git/objects"


class Item(NamedTuple):
    path: str
    kind: str
    """One of: folder, link, file, program."""
    content: str = ""
    """A link's target, or a file's digest."""


class Piece(NamedTuple):
    digest: str
    offset: int
    data: bytes
    is_last: bool


Manifest = tuple[Item, ...]


def digests(manifest: Manifest) -> list[str]:
    return sorted({item.content for item in manifest if item.kind in ("file", "program")})


@dataclass(frozen=True)
class Depot:
    folder: Path

    def pack(self, data_dir: DataDir, program: Build | Binary, remote: Remote | None) -> Manifest:
        """A real checkout, with its history, submodules and LFS files. Raises CrucibleError."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            root = Path(scratch)
            if isinstance(program, Binary):
                shutil.copy(program.path, root)
                return tuple(self._add(root, root))
            assert remote is not None
            check_out(data_dir, program, root, remote)
            shutil.rmtree(root / _OBJECTS)
            shutil.copytree(data_dir.mirror(program.engine) / "objects", root / _OBJECTS, copy_function=os.link)
            return tuple(self._add(root, root))

    def empty_if_full(self) -> bool:
        """Whatever is still needed is sent again."""
        is_full = bytes_under(self.folder) > _MAX_BYTES
        if is_full:
            shutil.rmtree(self.folder, ignore_errors=True)
        return is_full

    def missing(self, wanted: Iterable[str]) -> list[str]:
        return [digest for digest in wanted if not (self.folder / digest).exists()]

    def parcels(self, wanted: Iterable[str]) -> Iterator[list[Piece]]:
        parcel, size = [], 0
        for digest in wanted:
            with (self.folder / digest).open("rb") as file:
                is_last = False
                while not is_last:
                    offset, data = file.tell(), file.read(_PARCEL_BYTES)
                    is_last, size = len(data) < _PARCEL_BYTES, size + len(data)
                    parcel.append(Piece(digest, offset, data, is_last))
                    if size >= _PARCEL_BYTES:
                        yield parcel
                        parcel, size = [], 0
        if parcel:
            yield parcel

    def receive(self, parcel: list[Piece]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for piece in parcel:
            partial = self.folder / f"{piece.digest}.{os.getpid()}"
            with partial.open("r+b" if piece.offset else "wb") as file:
                file.seek(piece.offset)
                file.write(piece.data)
            if piece.is_last:
                partial.replace(self.folder / _digest(partial))

    def unpack(self, manifest: Manifest, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        for item in manifest:
            path = root / item.path
            if item.kind == "folder":
                path.mkdir()
            elif item.kind == "link":
                path.symlink_to(item.content)
            elif item.path.startswith(_OBJECTS):
                path.hardlink_to(self.folder / item.content)  # Git never rewrites an object.
            else:
                shutil.copyfile(self.folder / item.content, path)
                path.chmod(0o755 if item.kind == "program" else 0o644)

    def _add(self, root: Path, folder: Path) -> Iterator[Item]:
        for path in sorted(folder.iterdir()):
            name = str(path.relative_to(root))
            if path.is_symlink():
                yield Item(name, "link", str(path.readlink()))
            elif path.is_dir():
                yield Item(name, "folder")
                yield from self._add(root, path)
            else:
                item = Item(name, "program" if path.stat().st_mode & 0o100 else "file", _digest(path))
                path.replace(self.folder / item.content)
                yield item


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
