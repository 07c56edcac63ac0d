"""A real working copy of one commit: Makefiles ask git questions, and networks live in submodules or LFS."""

import shutil
from pathlib import Path

import pygit2
from pygit2.enums import CheckoutStrategy

from crucible.errors import SourceMissing
from crucible.source.mirror import open_repository
from crucible.source.transport import Remote


def check_out(mirror: Path, commit: str, folder: Path, remote: Remote) -> None:
    """Raises SourceMissing, or MachineError if a submodule or LFS file could not be fetched."""
    git_dir = folder / ".git"
    try:
        source = open_repository(mirror)
        pygit2.init_repository(folder, origin_url=remote.url)
        (git_dir / "objects/info/alternates").write_text(f"{mirror / 'objects'}\n")
        if source.is_shallow:
            shutil.copy(mirror / "shallow", git_dir)
        repo = open_repository(folder)
        # A user's autocrlf would break every shell script.
        repo.config["core.autocrlf"] = False
        for ref in source.references.iterator():
            if ref.raw_name.startswith(b"refs/tags/"):
                repo.references.create(ref.name, ref.target)
        target = repo[commit]
        repo.checkout_tree(target, strategy=CheckoutStrategy.FORCE)  # type: ignore[no-untyped-call]
        repo.set_head(target.id)
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        raise SourceMissing(f"Cannot check out {commit[:8]}: {error}") from error
    if (folder / ".gitmodules").is_file():
        remote.git("submodule", "update", "--init", "--recursive", git_dir=git_dir)
    attributes = (folder / entry.path for entry in repo.index if Path(entry.path).name == ".gitattributes")
    if any(b"filter=lfs" in path.read_bytes() for path in attributes):
        remote.git("lfs", "install", "--local", "--skip-repo", git_dir=git_dir)
        remote.git("lfs", "pull", git_dir=git_dir)
