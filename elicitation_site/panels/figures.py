"""Ranges side by side: on the projector, on a question's page, and from round to round."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

import calibration_engine as engine
from calibration_engine.figures import plot
from calibration_engine.figures.densities import value_axis
from calibration_engine.words import as_percent
from elicitation_site.panels.discussion import GroupView
from elicitation_site.panels.ranges import Range, range_levels

EARLIER = "#9aa7b1"
# With more rows than this, labels would overlap.
MAX_LABELS = 60
MAX_PROJECTED_LABELS = 16


@dataclass(frozen=True)
class Series:
    """Ranges by row; the first row is at the top."""

    ranges: Mapping[int, Range]
    name: str = ""
    colour: str = plot.BLUE
    offset: float = 0
    width: float = 3


def explain_ranges(question: engine.Question) -> str:
    low, _, high = map(as_percent, range_levels(question))
    return f"Lines run from the {low}% to the {high}% quantile. Dots are medians."


def range_figure(
    question: engine.Question, labels: Sequence[str], series: Sequence[Series], title: str
) -> plot.Figure:
    """It draws the question's truth, if it has one."""
    traces = [trace for each in series for trace in _traces(each, labels, question.unit)]
    if question.truth is not None:
        ends = [-0.6, len(labels) - 0.4]
        traces.append(plot.line([question.truth] * 2, ends, "Truth", plot.INK, 2, "dash"))
    rows = plot.labelled_axis(labels, downward=True) | {"showticklabels": len(labels) <= MAX_LABELS}
    height = 100 + 26 * min(len(labels), MAX_LABELS // 2)
    values = [value for each in series for ends in each.ranges.values() for value in ends]
    across = _padded_axis(question, values if question.truth is None else [*values, question.truth])
    return plot.figure(title, traces, across, rows, explain_ranges(question), height)


def _padded_axis(question: engine.Question, values: list[float]) -> dict[str, object]:
    """Plotly would end the axis exactly where the longest line does."""
    axis = value_axis(question)
    if not values or min(values) == max(values):
        return axis
    is_log = question.scale is engine.Scale.LOG
    low, high = (math.log10(end) if is_log else end for end in (min(values), max(values)))
    if is_log and 0.7 < high - low < 2.5:
        axis["dtick"] = "D2"
    return axis | {"range": [low - (high - low) / 25, high + (high - low) / 25]}


def projected_figure(
    question: engine.Question, view: GroupView, earlier: tuple[str, Range] | None
) -> plot.Figure:
    """Large enough for the back of the room. `earlier` is the last round's pooled range."""
    count = len(view.opinions)
    step = -(-count // MAX_PROJECTED_LABELS)
    labels = ["" if row % step else str(row + 1) for row in range(count)]
    width = max(1.0, min(10.0, 130 / count))
    series = [Series({row: each.range for row, each in enumerate(view.opinions)}, width=width)]
    pools = [("Group", view.pooled, plot.ORANGE)]
    if earlier:
        pools.append((*earlier, EARLIER))
    for name, pooled, colour in pools:
        if pooled:
            labels += [""] * (step - 1) + [name] + [""] * (step // 2)
            series.append(Series({labels.index(name): pooled}, colour=colour, width=11))
    figure = range_figure(question, labels, series, "The experts' ranges")
    layout = {name: value for name, value in figure.layout.items() if name != "height"}
    layout["font"] = layout["font"] | {"size": 24}
    layout["yaxis"] = layout["yaxis"] | {"showticklabels": True}
    layout["xaxis"] = layout["xaxis"] | {"gridcolor": "#c9d1d7", "nticks": 7}
    return replace(figure, layout=layout)


def _traces(series: Series, labels: Sequence[str], unit: str) -> list[plot.Trace]:
    if not series.ranges:
        return []
    low, middle, high = np.array(list(series.ranges.values())).T
    rows = np.array(list(series.ranges)) + series.offset
    gaps = np.full(len(rows), np.nan)
    x, y = np.column_stack([low, high, gaps]), np.column_stack([rows, rows, gaps])
    hover = [f"{labels[row]}: {each.in_words(unit)}" for row, each in series.ranges.items()]
    return [
        plot.line(x, y, series.name, series.colour, series.width) | {"hoverinfo": "skip"},
        plot.markers(middle, rows, "", series.colour, size=2 + 2.2 * series.width, hover=hover),
    ]
