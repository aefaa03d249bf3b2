"""The Classical Model one expert and one question at a time, to check the batched code against.

It inverts every pool and tries every significance level, and takes its chi-square from SciPy.
"""

from itertools import pairwise

import numpy as np
from scipy.special import chdtrc, rel_entr

from calibration_engine import Expert, Quantiles, Question, Scale, Study

LEVELS = (0.05, 0.5, 0.95)


def panel(answers, truths, levels=LEVELS, **question):
    """From answers[expert][question]; experts are e0, e1, … and questions q0, q1, …"""
    return Study.of(
        [Expert(f"e{e}") for e in range(len(answers))],
        [Question(f"q{q}", truth=truth, **question) for q, truth in enumerate(truths)],
        {
            (f"e{e}", f"q{q}"): Quantiles(levels, tuple(map(float, values)))
            for e, row in enumerate(answers)
            for q, values in enumerate(row)
            if values is not None
        },
    )


def with_counts(counts):
    """One expert's answers, when every truth is 0, with so many truths in each interval."""
    answers = [(1, 2, 3), (-1, 1, 2), (-2, -1, 1), (-3, -2, -1)]
    return [answer for answer, count in zip(answers, counts, strict=True) for _ in range(count)]


def random_panel(seed, experts=6, seeds=7, targets=2, levels=LEVELS, skipped=0.1, whole=False):
    """Both scales, with seeds and targets mixed. Whole numbers give ties of every kind."""
    random = np.random.default_rng(seed)
    widths, questions, answers = random.lognormal(0, 0.5, experts), [], {}
    for q, is_seed in enumerate(random.permutation(seeds + targets) < seeds):
        scale = Scale.LOG if q % 3 == 2 else Scale.UNIFORM

        def value(scaled, scale=scale):
            return scale.inverse(np.round(scaled) if whole else scaled)

        truth = float(value(random.normal())) if is_seed else None
        questions.append(Question(f"q{q}", scale=scale, truth=truth))
        for e in range(experts):
            steps = np.cumsum(random.uniform(1, 5, len(levels))) / len(levels)
            values = value(random.normal() + 1.5 * widths[e] * (steps - steps.mean()))
            if random.random() >= skipped:
                answers[f"e{e}", f"q{q}"] = Quantiles(levels, tuple(values.tolist()))
    people = [Expert(f"e{e}", user_weight=e + 1.0) for e in range(experts)]
    return Study.of(people, questions, answers)


class Plain:
    def __init__(self, study, overshoot=0.1, power=1.0):
        self.study, self.power = study, power
        self.levels = next(a.levels for row in study.answers for a in row if a)
        self.p = np.diff([0, *self.levels, 1])
        self.truths, self.ranges = {}, {}
        self.experts = [{} for _ in study.experts]
        for q, question in enumerate(study.questions):
            for own, answer in zip(self.experts, study.answers_to(q), strict=True):
                if answer:
                    own[q] = question.scale.forward(answer.values)
            values = [value for own in self.experts for value in own.get(q, ())]
            if values and question.is_seed:
                self.truths[q] = float(question.scale.forward(question.truth))
                values.append(self.truths[q])
            if values:
                margin = overshoot * np.ptp(values)
                self.ranges[q] = min(values) - margin, max(values) + margin

    def knots(self, q, values):
        return np.array([self.ranges[q][0], *values, self.ranges[q][1]])

    def information(self, q, values):
        widths = np.diff(self.knots(q, values))
        return rel_entr(self.p, widths / widths.sum()).sum()

    def scores(self, own, seeds, m):
        """Calibration, and mean information, on those of the seeds that were answered."""
        seeds = [q for q in seeds if q in own]
        if not seeds:
            return 0.0, 0.0
        bins = [np.searchsorted(own[q], self.truths[q]) for q in seeds]
        shares = np.bincount(bins, minlength=len(self.p)) / len(seeds)
        statistic = max(2 * m * self.power * rel_entr(shares, self.p).sum(), 0)
        information = np.mean([self.information(q, own[q]) for q in seeds])
        return chdtrc(len(self.levels), statistic), information

    def pool(self, weight):
        """Quantiles by question, for weight(expert, question)."""
        pooled = {}
        for q in self.ranges:
            parts = [(weight(e, q), own[q]) for e, own in enumerate(self.experts) if q in own]
            parts = [(w, self.knots(q, values)) for w, values in parts if w > 0]
            if parts:
                grid = np.unique([knots for _, knots in parts])
                cdf = sum(w * np.interp(grid, knots, [0, *self.levels, 1]) for w, knots in parts)
                pooled[q] = np.interp(self.levels, cdf / cdf[-1], grid)
        return pooled

    def fewest(self, seeds):
        return min(filter(None, (sum(q in own for q in seeds) for own in self.experts)))

    def decision_maker(self, kind, alpha=None, seeds=None):
        seeds = list(self.truths) if seeds is None else seeds
        if kind in ("equal", "user"):
            return self.pool(lambda e, q: kind == "equal" or self.study.experts[e].user_weight)
        m = self.fewest(seeds)
        scores = [self.scores(own, seeds, m) for own in self.experts]

        def at(level):
            def weight(e, q):
                calibration, information = scores[e]
                if kind == "item":
                    information = self.information(q, self.experts[e][q])
                return calibration * information * (calibration >= level * (1 - 1e-12))

            return self.pool(weight)

        levels = [alpha] if alpha is not None else sorted({c for c, _ in scores if c})
        return max(map(at, levels), key=lambda dm: np.prod(self.scores(dm, seeds, m)))

    def summary(self, own):
        calibration, on_seeds = self.scores(own, list(self.truths), self.fewest(self.truths))
        return calibration, np.mean([self.information(q, own[q]) for q in own]), on_seeds

    def relative(self, q, values, reference):
        """I(f | g), piece by piece over the merged breakpoints."""
        f, g, total = self.knots(q, values), self.knots(q, reference), 0.0
        for ends in pairwise(np.union1d(f, g)):
            masses = (np.diff(np.interp(ends, k, [0, *self.levels, 1]))[0] for k in (f, g))
            total += rel_entr(*masses)
        return total


def summary(scored):
    return scored.calibration, scored.info_all, scored.info_seeds
