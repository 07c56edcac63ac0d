"""What lists can be asked for."""

from typing import Annotated

from fastapi import Query

from crucible.store.studies import State

MAX_LIST = 200
MAX_COMMITS = 1000

Limit = Annotated[int, Query(ge=1, le=MAX_LIST, description="How many, counted back from the newest.")]
Offset = Annotated[int, Query(ge=0, le=10**9, description="How many of the newest to pass over.")]
Page = Annotated[int, Query(ge=1, le=10**7)]
Words = Annotated[str, Query(max_length=200)]
Stage = Annotated[int | None, Query(ge=1, le=1000, description="Default: the latest.")]


def states_of(word: str) -> tuple[State, ...]:
    return tuple(state for state in State if word in ("", state))
