"""The simulation study's tables and figure: the paper's Figures 4 and 5."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from calibration_engine.figures import plot
from calibration_engine.figures.blocks import Cell, Section, Table, Text
from calibration_engine.gp import Model
from calibration_engine.gp.experiment import (
    BIASES,
    COVERAGES,
    PRECISIONS,
    SEED_COUNTS,
    Scores,
    Trial,
)

TASKS = {"bias_scores": "Bias function", "value_scores": "True value"}
FACTORS: dict[str, tuple[str, Sequence[object]]] = {
    "bias": ("Bias β₀", BIASES),
    "seeds": ("Seeds", SEED_COUNTS),
    "precision": ("Precision η", PRECISIONS[:-1]),
}


def pooled(trials: Sequence[Trial], task: str, **wanted: object) -> Scores:
    chosen = (t for t in trials if all(getattr(t, name) == value for name, value in wanted.items()))
    return Scores.pooled(getattr(trial, task) for trial in chosen)


def sections(trials: Sequence[Trial]) -> list[Section]:
    plain = [trial for trial in trials if trial.precision is not None]
    stated = [trial for trial in trials if trial.precision is None]
    clean = sum(trial.clean for trial in trials)
    summary = (
        f"{len(plain) // len(Model)} data sets with means only and {len(stated) // len(Model)} "
        f"with stated uncertainty, each under three models. {clean:,} of {len(trials):,} fits are "
        "clean. A lower RMSE and a higher log density are better."
    )
    return [
        Section("Simulation study", [Text(summary, warning=clean < len(trials))]),
        Section("Means only", [_table(plain, task, by) for task, by in product(TASKS, FACTORS)]),
        Section("Stated uncertainty", [_table(stated, task, "bias") for task in TASKS]),
    ]


def _table(trials: Sequence[Trial], task: str, factor: str) -> Table:
    label, values = FACTORS[factor]
    rows: list[list[Cell]] = []
    for value, model in product(values, Model):
        scores = pooled(trials, task, model=model, **{factor: value})
        figures = [f"{scores.rmse:.3f}", f"{scores.log_density:.2f}"]
        coverages = [f"{scores.coverage(share):.0%}" for share in COVERAGES]
        rows.append([f"{value:g}", model.number, *figures, *coverages])
    columns = [label, "Model", "RMSE", "Log density", *(f"In {share:.0%}" for share in COVERAGES)]
    return Table(TASKS[task], columns, rows)


def save_figure(trials: Sequence[Trial], path: Path) -> None:
    """Many panels side by side, which is why this one is drawn with Matplotlib."""
    from matplotlib.figure import Figure

    measures = {
        "RMSE": lambda scores: scores.rmse,
        "log density": lambda scores: scores.log_density,
        "in 90% interval": lambda scores: scores.coverage(0.9),
    }
    figure = Figure((11, 11), layout="constrained")
    panels = figure.subplots(6, len(SEED_COUNTS), sharex=True, sharey="row")
    places = np.add.outer(np.arange(len(BIASES)), np.linspace(-0.33, 0.33, len(PRECISIONS)))
    for row, (task, (measure, score)) in zip(panels, product(TASKS, measures.items()), strict=True):
        row[0].set_ylabel(f"{TASKS[task]}:\n{measure}")
        for panel, seeds in zip(row, SEED_COUNTS, strict=True):
            for model, colour, marker in zip(Model, plot.PALETTE, "osD", strict=False):
                for bias, x in zip(BIASES, places, strict=True):
                    cell = {"model": model, "seeds": seeds, "bias": bias}
                    y = [score(pooled(trials, task, precision=p, **cell)) for p in PRECISIONS]
                    style = {"color": colour, "marker": marker, "markersize": 4}
                    panel.plot(x[:-1], y[:-1], label=None if bias else model.label, **style)
                    panel.plot(x[-1:], y[-1:], markerfacecolor="white", **style)
            if measure.startswith("in"):
                panel.axhline(0.9, color=plot.GREY, linestyle="--", linewidth=1)
            panel.spines[["top", "right"]].set_visible(False)
            panel.grid(axis="y", color=plot.GRID)
    labels = [f"{p:g}" if p else "stated" for p in PRECISIONS] * len(BIASES)
    for top, bottom, seeds in zip(panels[0], panels[-1], SEED_COUNTS, strict=True):
        top.set_title(f"{seeds} seeds")
        bottom.set_xticks(places.ravel(), labels, rotation=90, fontsize=8)
        below = bottom.secondary_xaxis(-0.32)
        below.set_xticks(range(len(BIASES)), [f"β₀ = {bias:g}" for bias in BIASES])
        below.tick_params(length=0)
        below.spines["bottom"].set_visible(False)
    figure.supxlabel("The expert's precision η, within each level of bias β₀", fontsize=10)
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path, dpi=100)
