"""A real working copy of one commit: Makefiles ask git questions, and networks live in submodules or LFS."""

import shutil
from functools import partial
from pathlib import Path

import pygit2
from pygit2.enums import CheckoutStrategy

from crucible.errors import SourceMissing
from crucible.layout import DataDir
from crucible.matches.spec import Build
from crucible.source.eviction import note_use
from crucible.source.mirror import open_repository
from crucible.source.transport import Remote

_PULL_IF_LFS = (
    "if git grep -qF filter=lfs -- '*.gitattributes'; then git lfs install --local --skip-repo && git lfs pull; fi"
)


def check_out(data_dir: DataDir, build: Build, folder: Path, remote: Remote) -> None:
    """Raises SourceMissing, or MachineError if a submodule or LFS file could not be fetched."""
    git_dir, mirror, commit = folder / ".git", data_dir.mirror(build.engine), build.commit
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
    git = partial(remote.git, git_dir=git_dir)
    attributes = (folder / entry.path for entry in repo.index if Path(entry.path).name == ".gitattributes")
    if any(b"filter=lfs" in path.read_bytes() for path in attributes):
        # Networks are large and hosts meter them, so checkouts share their downloads. Those are evicted like a build.
        downloads = data_dir.builds / f"lfs-{build.engine}"
        downloads.mkdir(parents=True, exist_ok=True)
        # With lfs.storage instead, a remote that is a local path would be searched there too.
        (git_dir / "lfs").symlink_to(downloads)
        git("lfs", "install", "--local", "--skip-repo")
        git("lfs", "pull")
        (git_dir / "lfs").unlink()
        note_use(downloads, has_grown=True)
    if (folder / ".gitmodules").is_file():
        git("submodule", "update", "--init", "--recursive")
        git("submodule", "--quiet", "foreach", "--recursive", _PULL_IF_LFS)
