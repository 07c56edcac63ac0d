"""Figures for plotly.js. It reads labels as a kind of HTML, so whatever users wrote is escaped."""

from collections.abc import Sequence
from html import escape

from crucible.play.record import MAX_CP, NO_SCORE
from crucible.report.experiment import ExperimentView
from crucible.report.hunt import HuntView
from crucible.report.result import Json, Result
from crucible.report.timeline import Entry
from crucible.report.tune import TuneView

# Okabe and Ito's colours, which hold on light and dark and for most colour blindness.
_BLUE, _GREEN, _RED, _AMBER, _GREY = "#3d8fd1", "#009e73", "#d55e00", "#e69f00", "#8a8f98"
_BAND = "rgba(61,143,209,0.2)"
_TAGS_LABELLED = 12
_PARAMETERS_DRAWN = 30
_PAWNS_SHOWN = 8


def llr_chart(result: Result, curve: tuple[list[int], list[float]]) -> Json | None:
    if not (result.figures.sprt and curve[0]):
        return None
    bounds = list(zip(result.figures.sprt.bounds, ("H0", "H1"), (_RED, _GREEN), ("top", "bottom"), strict=True))
    across = {"xref": "paper", "x0": 0, "x1": 1, "type": "line"}
    line = {"x": curve[0], "y": curve[1], "mode": "lines", "line": {"color": _BLUE}}
    return _figure(
        [{**line, "hovertemplate": "LLR %{y:.2f} after %{x} games<extra></extra>"}],
        "Games",
        "LLR",
        shapes=[{**across, "y0": y, "y1": y, "line": {"color": colour, "dash": "dash"}} for y, _, colour, _ in bounds],
        annotations=[
            {"xref": "paper", "x": 0, "y": y, "yanchor": side, "text": f"{name} at {y:.2f}", "showarrow": False}
            for y, name, _, side in bounds
        ],
    )


def pairs_chart(result: Result) -> Json | None:
    counts = result.tally.pentanomial
    bars = {"type": "bar", "x": ["LL", "LD", "DD or WL", "DW", "WW"], "y": counts, "text": counts, "hoverinfo": "skip"}
    style = {"marker": {"color": [_RED, _RED, _GREY, _GREEN, _GREEN]}, "textposition": "outside", "cliponaxis": False}
    return _figure([bars | style], "Dev's result in a pair", "Pairs") if result.tally.pairs else None


def pushes_chart(history: Sequence[ExperimentView]) -> Json | None:
    rated = [(view, view.result.figures.estimate) for view in history if view.result.figures.estimate.elo is not None]
    points = {
        "x": [f"#{view.study.id} {view.study.subject[:7]}" for view, _ in rated],
        "y": [estimate.elo for _, estimate in rated],
        "error_y": {"array": [estimate.elo_error for _, estimate in rated], "color": _BLUE},
        "text": [f"{_text(view.request.title)}<br>{view.result.figures.elo_text}" for view, _ in rated],
        "customdata": [f"/experiments/{view.study.id}" for view, _ in rated],
    }
    style = {"mode": "markers", "marker": {"color": _BLUE, "size": 9}, "hoverinfo": "text"}
    return _figure([points | style], "Pushed commit", "Elo", from_zero=True) if rated else None


def timeline_chart(study_id: int, entries: Sequence[Entry]) -> Json | None:
    rated = [(n, entry, *entry.rating) for n, entry in enumerate(entries, 1) if entry.rating]
    if len(rated) < 2:
        return None

    def points(name: str, chosen: list[tuple[int, Entry, float, float]], **style: object) -> Json:
        return {
            "name": name,
            "x": [n for n, *_ in chosen],
            "y": [round(elo, 1) for _, _, elo, _ in chosen],
            "hovertext": [f"{e.revision.commit[:8]}  {e.rating_text}<br>{_text(e.label)}" for _, e, *_ in chosen],
            "customdata": [f"/timeline/{study_id}/{entry.revision.commit[:12]}" for _, entry, *_ in chosen],
            "hoverinfo": "text",
            "mode": "markers",
            **style,
        }

    edge = {"x": [n for n, *_ in rated], "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    tags = [each for each in rated if each[1].revision.tags]
    labels = [
        _text(entry.revision.tags[-1]) * (len(tags) - n <= _TAGS_LABELLED) for n, (_, entry, *_) in enumerate(tags)
    ]
    band = {"name": "95% interval", "fill": "tonexty", "fillcolor": _BAND}
    labelled = {"mode": "markers+text", "text": labels, "textposition": "top center", "cliponaxis": False}
    regressions = [each for each in rated if each[1].is_regression]
    traces: list[Json] = [
        {**edge, "y": [round(elo - error, 1) for *_, elo, error in rated], "showlegend": False},
        {**edge, "y": [round(elo + error, 1) for *_, elo, error in rated], **band},
        points("Elo", rated, mode="lines+markers" if len(rated) <= 200 else "lines", line={"color": _BLUE}),
        points("Tag", tags, marker={"symbol": "diamond", "size": 12, "color": _AMBER}, **labelled),
        points("Regression", regressions, marker={"symbol": "triangle-down", "size": 15, "color": _RED}),
    ]
    return _figure(traces, "Commit, oldest first", "Elo from the first commit", showlegend=True)


def posterior_chart(hunt: HuntView) -> Json | None:
    line, posterior = hunt.progress.line[1:], hunt.progress.posterior
    bars = {
        "type": "bar",
        "x": [revision.commit[:8] for revision in line],
        "y": [round(100 * posterior.get(revision.commit, 0), 2) for revision in line],
        "hovertext": [_text(revision.title) for revision in line],
        "marker": {"color": _BLUE},
        "hoverinfo": "x+y+text",
    }
    return (
        _figure([bars], "Commit, oldest first", "Chance of being the culprit, %", is_named=True)
        if hunt.suspects
        else None
    )


def tuning_chart(tune: TuneView) -> Json | None:
    parameters, history = tune.request.parameters, tune.history
    is_alone = len(parameters) == 1
    lines = [
        {
            "name": _text(each.name),
            "x": [games for games, _ in history],
            "y": [values[n] if is_alone else (values[n] - each.start) / each.c_end for _, values in history],
            "hovertext": [f"{_text(each.name)} {values[n]:.6g}" for _, values in history],
            "hoverinfo": "text",
            "mode": "lines",
            "line": {"dash": ("solid", "dash", "dot", "dashdot")[rank % 4]},
        }
        for rank, (n, each) in enumerate(tune.furthest_moved()[:_PARAMETERS_DRAWN])
    ]
    return (
        _figure(lines, "Games", "Value" if is_alone else "Change, in steps of c_end", showlegend=True)
        if len(history) > 1
        else None
    )


def evaluation_chart(white_scores: Sequence[tuple[int, bool, int]], names: tuple[str, str]) -> Json:
    """Each ply's number, whether White moved, and the mover's score."""
    lines = []
    for is_white, name, colour, dash in ((True, names[0], _BLUE, "solid"), (False, names[1], _AMBER, "dot")):
        own = [(n, s if is_white else -s) for n, by_white, s in white_scores if by_white == is_white and s != NO_SCORE]
        lines.append(
            {
                "name": _text(name),
                "x": [n for n, _ in own],
                "y": [max(-_PAWNS_SHOWN, min(_PAWNS_SHOWN, score / 100)) for _, score in own],
                "hovertext": ["mate" if abs(score) > MAX_CP else f"{score / 100:+.2f}" for _, score in own],
                "customdata": [f"#ply-{n}" for n, _ in own],
                "hoverinfo": "text+name",
                "mode": "lines",
                "line": {"color": colour, "dash": dash},
            }
        )
    return _figure(lines, "Ply", "Pawns, for White", showlegend=True, from_zero=True)


def _figure(
    traces: list[Json], across: str, up: str, *, from_zero: bool = False, is_named: bool = False, **layout: object
) -> Json:
    axes = {
        "xaxis": {"title": {"text": across}, "type": "category" if is_named else "-"},
        "yaxis": {"title": {"text": up}, "rangemode": "tozero" if from_zero else "normal"},
    }
    return {"data": traces, "layout": {"showlegend": False, **axes, **layout}}


def _text(words: str) -> str:
    return escape(words[:80], quote=False)
