"""Finding, naming, pausing, resuming and cancelling a study of any kind."""

import unicodedata
from dataclasses import replace

from crucible.errors import InputError
from crucible.store import Store
from crucible.store.studies import ACTIVE, OPEN, State, Study

MAX_NAME_CHARACTERS = 100
_BIDI_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def find_study(store: Store, text: str, engine: str | None = None) -> Study:
    """The study with that number, or the latest experiment on that branch. Raises InputError."""
    number = text.removeprefix("#")
    if number.isascii() and number.isdecimal() and len(number) < 18 and (study := store.studies.get(int(number))):
        return study
    on_branch = store.studies.of_branch(text.removeprefix("origin/"), engine) if text.isprintable() else []
    if len({study.engine for study in on_branch}) > 1:
        raise InputError(f"Several engines have a branch {text}. Give --engine, or the experiment's number.")
    if not on_branch:
        raise InputError(f"There is no experiment or branch {text[:100]!r}. `crucible experiments --all` lists them.")
    return max(on_branch, key=lambda study: (study.is_current, study.id))


def clean_name(text: str) -> str | None:
    """None stands for the default name. Raises InputError."""
    name = text.strip()
    if any(unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or c in _BIDI_CONTROLS for c in name):
        raise InputError("A name must be one line of text, with no control characters.")
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"A name may have {MAX_NAME_CHARACTERS} characters, and this one has {len(name)}.")
    return name or None


def pause(store: Store, study: Study) -> Study:
    return _move(store, study, OPEN, State.PAUSED)


def resume(store: Store, study: Study) -> Study:
    return study if study.state in ACTIVE else _move(store, study, (State.PAUSED,), State.QUEUED)


def cancel(store: Store, study: Study) -> Study:
    return _move(store, study, (*OPEN, State.CANCELLED), State.CANCELLED, "Cancelled on request.")


def _move(store: Store, study: Study, allowed: tuple[State, ...], state: State, reason: str = "") -> Study:
    with store.database.transaction():
        latest = store.studies.get(study.id) or study
        if latest.state not in allowed:
            raise InputError(f"#{study.id} is already {latest.state}. `crucible requeue {study.id}` runs it again.")
        if latest.state == state:
            return latest
        return store.studies.update(latest, replace(latest, state=state, reason=reason)) or latest


def retire(store: Store, study: Study, state: State, reason: str) -> Study | None:
    """Make a study history. If it is still open, it ends in the given state."""
    ended = replace(study, state=state, reason=reason) if study.state in OPEN else study
    return store.studies.update(study, replace(ended, is_current=False))
