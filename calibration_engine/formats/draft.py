"""A study as the files tell it, checked only once all of them have been read.

Every reader fills a draft, so that each rule, and each message, stands here once.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from calibration_engine.formats.answers import AnswerRows, FaultyAnswer, answer_from, incomplete
from calibration_engine.formats.contents import Contents, Details, Person
from calibration_engine.formats.facts import (
    MAX_LENGTHS,
    Register,
    details_from,
    expert_from,
    question_from,
)
from calibration_engine.formats.problems import FileError, Log, short
from calibration_engine.numbers import Percent
from calibration_engine.study import (
    MAX_EXPERTS,
    MAX_QUESTIONS,
    Answer,
    Expert,
    Quantiles,
    Question,
    Study,
    StudyError,
)


class Draft:
    def __init__(self) -> None:
        self.log = Log()
        self.experts = Register("expert", MAX_EXPERTS, self.log)
        self.questions = Register("question", MAX_QUESTIONS, self.log)
        self.rows: list[AnswerRows] = []
        self.format = ""
        # Keys that are a name or an address. A study holds neither, so these get an id.
        self.unnamed: set[str] = set()
        # The file states what was asked, so answers may have levels of their own.
        self.states_levels = False
        # The format's own rule: an answer with a quantile missing is no answer.
        self.drops_incomplete = False
        # The format's own rule: an expert may send an answer again.
        self.last_answer_stands = False

    def finish(self, skip_faulty: bool = False) -> Contents:
        experts, people = self._experts()
        questions, details = self._questions()
        answers = self._answers(questions)
        problems = sorted(self.log.problems, key=lambda problem: (problem.file, problem.row or 0))
        if problems and not (skip_faulty and FileError(problems).skippable):
            raise FileError(problems)
        for problem in problems:
            self.log.note(f"Left out: {problem}")
        self._note_twins("experts", experts)
        self._note_twins("questions", questions)
        rows = tuple(tuple(map(answers[expert].get, questions)) for expert in experts)
        study = Study(tuple(experts.values()), tuple(questions.values()), rows)
        return Contents(study, people, details, self.format, self.log.sentences())

    def _experts(self) -> tuple[dict[str, Expert], dict[str, Person]]:
        experts, people = {}, {}
        spare = _spare_ids("E", self.experts)
        for key, facts in self.experts.items():
            id = next(spare) if key in self.unnamed else key
            try:
                if len(id) > MAX_LENGTHS["id"]:
                    raise facts.fault("", f"An ID has at most {MAX_LENGTHS['id']} characters.")
                experts[key], person = expert_from(id, facts)
            except FileError as error:
                self.log.problems.extend(error.problems)
                continue
            if person != Person():
                people[id] = person
        return experts, people

    def _questions(self) -> tuple[dict[str, Question], dict[str, Details]]:
        kinds: dict[str, set[type]] = defaultdict(set)
        filled: dict[str, set[float]] = defaultdict(set)
        offered: dict[str, tuple[float, ...]] = {}
        any_percent = any(Percent in rows.kinds for rows in self.rows)
        for rows in self.rows:
            offered.update(dict.fromkeys(rows.questions, rows.levels))
            for key, levels in rows.filled_levels().items():
                filled[key].update(levels)
            for part, cells in rows.columns.items() if any_percent else ():
                if part in rows.levels or part == "mean":
                    for key, cell in zip(rows.questions, cells, strict=True):
                        kinds[key].add(type(cell))
        questions, details = {}, {}
        spare = _spare_ids("Q", self.questions)
        for key, facts in self.questions.items():
            id = key
            if len(key) > MAX_LENGTHS["id"]:
                id = next(spare)
                self.log.note("Wording too long for an ID was given one", id)
                if "text" not in facts:
                    self.questions.say(key, "text", key, facts.place)
            try:
                question = question_from(id, facts, kinds[key], self.log)
                if not question.levels and not self.states_levels:
                    levels = sorted(filled[key]) or list(offered.get(key, ()))
                    question = replace(question, levels=tuple(levels))
            except FileError as error:
                self.log.problems.extend(error.problems)
                continue
            except StudyError as error:
                self.log.problem(facts.place, f"Question {short(id)}: {error}")
                continue
            questions[key] = question
            if details_from(facts) != Details():
                details[id] = details_from(facts)
        return questions, details

    def _answers(self, questions: dict[str, Question]) -> dict[str, dict[str, Answer]]:
        answers: dict[str, dict[str, Answer]] = defaultdict(dict)
        for rows in self.rows:
            clean = rows.clean_quantiles(questions)
            for index, (expert, key) in enumerate(zip(rows.experts, rows.questions, strict=True)):
                if key not in questions or not expert:
                    continue
                answer = clean.get(index) or self._examine(rows, index, questions[key])
                if answer is not None and answers[expert].setdefault(key, answer) is not answer:
                    self._repeat(rows, index, answer, answers[expert])
        return answers

    def _examine(self, rows: AnswerRows, index: int, question: Question) -> Answer | None:
        who = f"Expert {short(rows.experts[index])}, question {short(question.id)}"
        cells = {part: column[index] for part, column in rows.columns.items()}
        try:
            answer = answer_from(cells, question)
            if self.states_levels or not isinstance(answer, Quantiles):
                return answer
            if set(question.levels) <= set(answer.levels):
                return answer
            if not self.drops_incomplete:
                raise incomplete(answer, question)
            note = "Answers with a quantile missing count as skipped, as in EXCALIBUR"
            self.log.note(note, f"{rows.experts[index]} on {question.id}")
        except FaultyAnswer as fault:
            place = rows.place(index, fault.part)
            self.log.problem(place, f"{who}: {fault.message}", skippable=True)
        return None

    def _repeat(self, rows: AnswerRows, index: int, new: Answer, given: dict[str, Answer]) -> None:
        expert, question = rows.experts[index], rows.questions[index]
        if given[question] == new:
            self.log.note("Answers that stand twice were read once", f"{expert} on {question}")
        elif self.last_answer_stands:
            given[question] = new
            self.log.note("These experts answered twice, and the later answers were read", expert)
        else:
            self.log.problem(
                rows.place(index, None),
                f"Expert {short(expert)} has already answered question {short(question)}, "
                "differently. Keep one answer, or give each expert an ID of their own.",
            )

    def _note_twins(self, kind: str, keys: Iterable[str]) -> None:
        first: dict[str, str] = {}
        for key in keys:
            twin = first.setdefault("".join(key.casefold().split()), key)
            if twin != key:
                note = f"These {kind} differ only in letter case or spaces, and were kept apart"
                self.log.note(note, f"{twin} and {key}")


def _spare_ids(letter: str, taken: Register) -> Iterator[str]:
    ids = (f"{letter}{number:02}" for number in count(1))
    return (id for id in ids if id not in taken)
