"""What the recommended forecast is made of, in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence

from calibration_engine.validation.forecast.model import Correction, Family, Model
from calibration_engine.words import counted

ADVISED_SEEDS = 10
EQUAL_POOL = "The equal-weight pool of the answers, with nothing corrected."


def made_of(share: float, bounded: bool) -> str:
    if not share:
        return "The answers, weighted by each expert's record on the seeds and recalibrated."
    how = "each expert's Gaussian-process bias curve" if bounded else "each expert's usual bias"
    percent = round(100 * share)
    return (
        f"{100 - percent}% the answers, weighted by each expert's record on the seeds and "
        f"recalibrated; {percent}% their consensus after correcting for {how}."
    )


def recipe(
    model: Model | None, seeds: Mapping[Family, int], weights: Sequence[float]
) -> Iterator[str]:
    """`seeds` counts those of each family that has a target."""
    if model is None:
        yield "There are no answered seeds to learn from, so this is the equal-weight pool."
        return
    record = counted(len(model.linear.held_out), "seed")
    if len(weights) > 1:
        yield (
            f"The answers are pooled with weights from each expert's accuracy on {record}, "
            f"shrunk towards equal weights. The largest weight is {max(weights):.0%}."
        )
    else:
        yield f"There is one expert, whose answers are recalibrated on {record}."
    yield _stretch(model.linear.stretch(len(weights)))
    for family, count in seeds.items():
        yield _correction(family, count, model.corrections.get(family), len(weights))


def warnings(seeds: int, unanswered: Sequence[str], negative: Sequence[str]) -> Iterator[str]:
    if 0 < seeds < ADVISED_SEEDS:
        yield (
            f"With {counted(seeds, 'seed')}, weights and corrections rest on little evidence. "
            f"About {ADVISED_SEEDS} are advised."
        )
    if unanswered:
        yield f"There is no forecast for {_named(unanswered)}, which nobody answered."
    if negative:
        yield (
            f"The 90% interval reaches below 0 for {_named(negative)}, though no answer does. "
            "Where a quantity can't be negative, give its question a lower bound of 0."
        )


def _named(ids: Sequence[str]) -> str:
    return ", ".join(ids[:10]) + (" and others" if len(ids) > 10 else "")


def _stretch(stretch: float) -> str:
    if 0.95 < stretch < 1.05:
        return "The seeds suggest that this pool is about as wide as it should be."
    change = "narrowed" if stretch < 1 else "widened"
    return (
        f"The pool is then {change}, going by how often the truths fell in its tails: "
        f"its log odds are divided by about {stretch:.2f}."
    )


def _correction(family: Family, seeds: int, correction: Correction | None, experts: int) -> str:
    bounded, name = family
    kind = "with both bounds" if bounded else "without both bounds"
    questions = f"questions {kind}" + (f" in the set {name}" if name else "")
    if correction is None:
        return f"No seed is among the {questions}, so no bias is corrected there."
    bias = "a Gaussian-process curve" if bounded else "a share of the panel's spread"
    sentence = (
        f"On {questions}, {correction.share:.0%} of the forecast is the experts' consensus after "
        f"correcting each one's bias, learnt from {counted(seeds, 'seed')} as {bias}. That share "
        "follows how well the consensus forecast those seeds."
    )
    if experts == 1:
        return sentence
    return (
        f"{sentence} To allow for errors that they share, the {experts:,} experts count as about "
        f"{correction.pool.independent_experts(experts):.1f} independent ones."
    )
