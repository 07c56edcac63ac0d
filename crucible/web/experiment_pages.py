"""The pages of experiments and their games."""

from collections.abc import Iterator
from typing import Annotated

import chess
import chess.svg
from fastapi import APIRouter, HTTPException, Path, Request
from fastapi.responses import RedirectResponse, Response, StreamingResponse

from crucible.matches.spec import Build
from crucible.matches.tally import ARMS
from crucible.play.pgn import score_text
from crucible.play.replay import plies, replay
from crucible.report.curves import llr_curve
from crucible.report.experiment import ExperimentView
from crucible.report.experiment_page import ExperimentReport, history
from crucible.report.faults import evidence
from crucible.report.games import experiment_pgn, game_json, played_games
from crucible.report.result import Result
from crucible.report.view import View
from crucible.source.builds import BuildFolder
from crucible.store.matches import StoredGame
from crucible.store.studies import Search, State
from crucible.studies.records import EXPERIMENT
from crucible.web import charts
from crucible.web.backend import Backend, Shared
from crucible.web.queries import Offset, Page, Stage, Words, states_of
from crucible.web.render import ROWS, Pager, page_of, render

router = APIRouter(include_in_schema=False)

Number = Annotated[int, Path(ge=1, le=10**10)]
_GAME_ROWS = 10
_LOG_CHARACTERS = 20_000
_PAIRS_IN_A_CHUNK = 25
_BOARD_COLOURS = {
    "square light": "#e9e4d8",
    "square dark": "#8ca2ad",
    "square light lastmove": "#e3dd8b",
    "square dark lastmove": "#a9b06a",
}


@router.get("/")
def experiments(
    request: Request, backend: Shared, q: Words = "", state: Words = "", scope: Words = "", page: Page = 1
) -> Response:
    search = Search(
        (EXPERIMENT,), ROWS, (page - 1) * ROWS, scope == "all", q.strip(), states_of(state), open_first=True
    )
    views, total = backend.views(search)
    asked = {"q": q, "state": state, "scope": scope}
    return render(
        request, "experiments.html", views=views, pager=Pager(request, page, total), asked=asked, states=State
    )


@router.get("/experiments/{which}")
def experiment(request: Request, backend: Shared, which: str, stage: Stage = None, page: Page = 1) -> Response:
    view = backend.view(which, View)
    if not isinstance(view, ExperimentReport):
        return RedirectResponse(page_of(view))
    store, result = backend.store, view.stage(stage)
    key, version = result.stage and result.stage.match_id, tuple(result.tally.pentanomial)
    curve = backend.curves.get(key, version, lambda: llr_curve(backend.store, result))
    pushes = history(view)[-ROWS:]
    return render(
        request,
        "experiment.html",
        section="/",
        view=view,
        result=result,
        stage=stage or len(view.stages),
        llr_chart=charts.llr_chart(result, curve),
        pairs_chart=charts.pairs_chart(result),
        pushes_chart=charts.pushes_chart(pushes),
        pushes=pushes,
        faults=evidence(store, result),
        judgement=backend.judgement(view.study),
        logs=_build_logs(backend, view),
        games=[game_json(each) for each in played_games(store, result, (page - 1) * _GAME_ROWS, _GAME_ROWS)],
        pager=Pager(request, page, result.tally.games, _GAME_ROWS),
    )


@router.get("/experiments/{which}/patch")
def patch(backend: Shared, which: str) -> Response:
    study = backend.view(which, View).study
    if (judgement := backend.judgement(study)) is None:
        raise HTTPException(404, "There is no decision on this, and so no patch.")
    return Response(judgement.patch(), headers=_download(f"crucible-{study.id}.patch"), media_type="text/x-patch")


@router.get("/experiments/{which}/games.pgn")
def pgn(backend: Shared, which: str, stage: Stage = None, game: Offset = 0) -> Response:
    view = backend.view(which, ExperimentView)
    result, headers = view.stage(stage), _download(f"crucible-{view.study.id}{f'-{game}' if game else ''}.pgn")
    if game:
        stored = _game(backend, result, game)
        pair = list(experiment_pgn(backend.store, view, result, range(stored.number, stored.number + 1)))
        return Response(pair[not stored.dev_is_white], headers=headers, media_type="application/x-chess-pgn")

    def chunks() -> Iterator[str]:
        # Each chunk may be asked for on another thread.
        for start in range(0, result.tally.pairs, _PAIRS_IN_A_CHUNK):
            pairs = range(start, min(start + _PAIRS_IN_A_CHUNK, result.tally.pairs))
            yield "".join(experiment_pgn(backend.store, view, result, pairs))

    return StreamingResponse(chunks(), headers=headers, media_type="application/x-chess-pgn")


@router.get("/experiments/{which}/games/{number}")
def game(request: Request, backend: Shared, which: str, number: Number, stage: Stage = None) -> Response:
    view = backend.view(which, ExperimentView)
    result = view.stage(stage)
    stored, moves, scores = _game(backend, result, number), [], []
    for n, (board, ply) in enumerate(replay(stored.opening, stored.game, _is_chess960(result)), 1):
        label = f"{board.fullmove_number}." if board.turn else f"{board.fullmove_number}…" * (n == 1)
        note = "book" if ply.milliseconds is None else f"{score_text(ply.score, ply.depth)}{ply.milliseconds} ms"
        moves.append((label, board.san(ply.move), note))
        scores.append((n, board.turn, ply.score))
    dev, base = f"dev ({view.request.dev_ref})", f"base ({view.request.base_ref})"
    names = (dev, base) if stored.dev_is_white else (base, dev)
    return render(
        request,
        "game.html",
        section="/",
        view=view,
        stage=stage or len(view.stages),
        games=result.tally.games,
        game=game_json(stored),
        names=names,
        moves=moves,
        chart=charts.evaluation_chart(scores, names),
    )


@router.get("/experiments/{which}/games/{number}/board.svg")
def board_picture(backend: Shared, which: str, number: Number, ply: Offset = 0, stage: Stage = None) -> Response:
    result = backend.view(which, ExperimentView).stage(stage)
    stored, last = _game(backend, result, number), None
    board = chess.Board(stored.opening.fen, chess960=_is_chess960(result))
    for each in plies(stored.opening, stored.game)[:ply]:
        board.push(last := each.move)
    check = board.king(board.turn) if board.is_check() else None
    picture = chess.svg.board(board, lastmove=last, check=check, colors=_BOARD_COLOURS)
    return Response(str(picture), media_type="image/svg+xml")


@router.get("/experiments/{branch:path}")
def by_branch(backend: Shared, branch: str) -> Response:
    return RedirectResponse(page_of(backend.view(branch, View)))


def _game(backend: Backend, result: Result, number: int) -> StoredGame:
    if found := played_games(backend.store, result, number - 1, 1):
        return found[0]
    raise HTTPException(404, f"There is no game {number}.")


def _is_chess960(result: Result) -> bool:
    return result.spec is not None and result.spec.bar.rules.chess960


def _build_logs(backend: Backend, view: ExperimentView) -> dict[str, str]:
    builds = {name: arm.program for name, arm in zip(ARMS, view.progress.arms or (), strict=False)}
    logs = {name: BuildFolder(backend.data_dir, each).log for name, each in builds.items() if isinstance(each, Build)}
    return {name: log.read_text(encoding="utf-8")[-_LOG_CHARACTERS:] for name, log in logs.items() if log.exists()}


def _download(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
