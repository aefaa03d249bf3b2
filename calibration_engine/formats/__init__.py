"""Studies in files: the study table and EXCALIBUR pairs."""

import csv
import re
from pathlib import Path

from calibration_engine.study import Answer, Beta, Expert, Quantiles, Question, Scale, Study

_MISSING = (-999.5, -999.6)


def read_study(path: str | Path) -> Study:
    path = Path(path)
    return _read_excalibur(path) if path.suffix.lower() == ".dtt" else _read_table(path)


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("cp1252", "replace").split("\n") if line.strip()]


def _read_excalibur(path: Path) -> Study:
    header, *lines = _lines(path)
    levels = tuple(float(level) / 100 for level in header.split("QU=")[1].split())
    truths = {x[6:20].strip(): float(x[20:].split()[0]) for x in _lines(path.with_suffix(".rls"))}
    experts, questions = {}, {}
    answers: dict[tuple[str, str], Answer] = {}
    for line in lines:
        expert, item = line[6:14].strip(), line[20:34].strip()
        fields = line[38:].split(None, len(levels))
        experts[expert] = Expert(expert)
        if item not in questions:
            truth = truths.get(item)
            questions[item] = Question(
                item,
                "".join(fields[len(levels) :]).strip(),
                scale=Scale(line[35:38].lower()),
                truth=None if truth in _MISSING else truth,
                levels=levels,
            )
        values = tuple(map(float, fields[: len(levels)]))
        if not set(values) & set(_MISSING):
            answers[expert, item] = Quantiles(levels, values)
    return Study.of(experts.values(), questions.values(), answers)


def _read_table(path: Path) -> Study:
    experts, questions = {}, {}
    answers: dict[tuple[str, str], Answer] = {}
    for row in csv.DictReader(path.read_text("utf-8").splitlines()):
        quantiles = [name for name in row if re.fullmatch(r"q[\d.]+", name)]
        names = [*quantiles, "lower", "upper", "truth", "alpha", "beta", "mean", "sample_size"]
        n = {name: float(row[name]) for name in names if row.get(name)}
        experts[row["expert"]] = Expert(row["expert"], row.get("group", ""))
        question = questions[row["question"]] = Question(
            row["question"],
            row.get("text", ""),
            row.get("unit", ""),
            Scale(row.get("scale") or "uni"),
            n.get("lower"),
            n.get("upper"),
            n.get("truth"),
            levels=tuple(float(name[1:]) / 100 for name in quantiles),
        )
        key = row["expert"], row["question"]
        if "alpha" in n:
            answers[key] = Beta(n["alpha"], n["beta"])
        elif "mean" in n:
            answers[key] = Beta.from_mean(float(question.position(n["mean"])), n["sample_size"])
        elif given := [name for name in quantiles if name in n]:
            levels = tuple(float(name[1:]) / 100 for name in given)
            answers[key] = Quantiles(levels, tuple(n[name] for name in given))
    return Study.of(experts.values(), questions.values(), answers)


def write_study(study: Study, path: str | Path) -> None:
    given = [a for row in study.answers for a in row if isinstance(a, Quantiles)]
    levels = sorted({level for answer in given for level in answer.levels})
    about = ["expert", "group", "question", "text", "unit", "scale", "lower", "upper", "truth"]
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*about, *(f"q{100 * level:g}" for level in levels), "alpha", "beta"])
        for e, row in zip(study.experts, study.answers, strict=True):
            for q, a in zip(study.questions, row, strict=True):
                at = dict(zip(a.levels, a.values, strict=True)) if isinstance(a, Quantiles) else {}
                shape = (a.alpha, a.beta) if isinstance(a, Beta) else (None, None)
                facts = [e.id, e.group, q.id, q.text, q.unit, q.scale, q.lower, q.upper, q.truth]
                writer.writerow([*facts, *map(at.get, levels), *shape])
