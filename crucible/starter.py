"""A first crucible.toml, guessed from the engine's repository."""

import glob
import json
import re
from pathlib import Path

import pygit2

from crucible.config import Config
from crucible.config.load import validate
from crucible.errors import InputError
from crucible.source.transport import Remote

_PLACEHOLDER_REPO = "https://github.com/you/your-engine"
_MAKE_TARGET = re.compile(
    r"(?m)^[ \t]*(?:EXE|TARGET|BINARY|BIN|NAME|OUT)[ \t]*[:?]?=[ \t]*([\w./+-]+)(?<!\.exe)[ \t\r]*$"
)
_CARGO_NAME = re.compile(r'(?m)^name\s*=\s*"([\w-]+)"')
_CMAKE_TARGET = re.compile(r"(?i)add_executable\s*\(\s*([\w.+-]+)")

_REST = """
# These are the defaults. Edits take effect while the daemon runs.
[testing]
# time_control = "10+0.1"
# sprt = { elo0 = 0, elo1 = 5 }
# max_games = 100000
# poll_interval_seconds = 60
"""


def write_starter(path: Path, chosen: dict[str, object]) -> dict[str, str]:
    """Write the config, and return its engine entry without any credentials. Raises InputError."""
    if path.exists():
        raise InputError(f"{path} exists already. Edit it, or give --config another path.")
    repo = str(chosen.get("repo", ""))
    place = Path(repo).expanduser() if repo else Path.cwd()
    found = pygit2.discover_repository(place) if place.is_dir() else None
    local = pygit2.Repository(found) if found else None
    if repo:
        repo = str(place.absolute()) if place.exists() else repo
    elif local:
        origin = next((remote.url for remote in local.remotes if remote.name == "origin"), None)
        repo = origin or (local.workdir or local.path).rstrip("/")
    repo = repo or _PLACEHOLDER_REPO
    name = str(chosen.get("name") or re.split(r"[/:]", repo.rstrip("/"))[-1].removesuffix(".git") or "engine")
    build_cmd, binary_path = _guess_recipe(Path(local.workdir), name) if local and local.workdir else ("make", name)
    entry = {
        "name": name,
        "repo": repo,
        "build_cmd": str(chosen.get("build_cmd", build_cmd)),
        "binary_path": str(chosen.get("binary_path", binary_path)),
    }
    validate(Config, {"engines": [entry]}, path.parent, "The options have a mistake")
    path.parent.mkdir(parents=True, exist_ok=True)
    if has_secret := Remote(repo).url != repo:
        _keep_private(path)
    path.write_text(engine_table(entry) + _REST, encoding="utf-8")
    note = {"note": "It holds the URL's credentials, so only you can read it and git ignores it."} if has_secret else {}
    return entry | {"repo": Remote(repo).url} | note


def _keep_private(path: Path) -> None:
    path.touch(mode=0o600)
    if found := pygit2.discover_repository(path.absolute().parent):
        excludes = Path(found, "info/exclude")
        excludes.parent.mkdir(exist_ok=True)
        with excludes.open("a", encoding="utf-8") as file:
            file.write(f"\n{glob.escape(path.name)}\n")


def engine_table(entry: dict[str, str]) -> str:
    # A JSON string is a TOML string.
    return "[[engines]]\n" + "".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entry.items()
    )


def _guess_recipe(root: Path, name: str) -> tuple[str, str]:
    def target(file: str, pattern: re.Pattern[str]) -> str:
        found = pattern.search((root / file).read_text(encoding="utf-8", errors="replace"))
        return found[1] if found else name

    if (root / "Cargo.toml").is_file():
        return "cargo build --release", f"target/release/{target('Cargo.toml', _CARGO_NAME)}"
    for file in ("Makefile", "makefile", "src/Makefile", "src/makefile"):
        if (root / file).is_file():
            folder = Path(file).parent
            return "make" if not folder.name else f"make -C {folder}", str(folder / target(file, _MAKE_TARGET))
    if (root / "CMakeLists.txt").is_file():
        command = "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build"
        return command, f"build/{target('CMakeLists.txt', _CMAKE_TARGET)}"
    return "make", name
