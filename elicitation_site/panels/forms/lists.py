"""Lists that are pasted or uploaded, read into the fields that the actions take."""

from typing import Any

from django import forms

from calibration_engine import StudyError
from calibration_engine.formats import read_experts, read_questions
from elicitation_site.panels.forms.fields import Form

MAX_MEGABYTES = 10


class ListForm(Form):
    text = forms.CharField(
        label="Paste the list",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 8, "wrap": "off", "spellcheck": "false"}),
    )
    file = forms.FileField(
        label="Or choose a file",
        required=False,
        help_text=f"CSV, Excel or text, up to {MAX_MEGABYTES} MB.",
    )
    # What the reader assumed, in words for the user.
    notes: tuple[str, ...] = ()

    def read(self, data: bytes | str, name: str) -> list[dict[str, Any]]:
        raise NotImplementedError

    def clean(self) -> dict[str, Any] | None:
        if self.errors:
            return None
        text, file = self.cleaned_data["text"], self.cleaned_data["file"]
        if bool(text.strip()) == bool(file):
            raise forms.ValidationError({"text": "Paste a list or choose a file, but not both."})
        if file and file.size > MAX_MEGABYTES * 2**20:
            raise forms.ValidationError({"file": f"The file is larger than {MAX_MEGABYTES} MB."})
        try:
            return {"rows": self.read(file.read(), file.name) if file else self.read(text, "")}
        except StudyError as error:
            raise forms.ValidationError(
                {"file" if file else "text": str(error).splitlines()}
            ) from None


class QuestionListForm(ListForm):
    def read(self, data: bytes | str, name: str) -> list[dict[str, Any]]:
        listing = read_questions(data, name)
        self.notes = listing.notes
        return [
            {
                "code": question.id,
                "text": question.title,
                "background": details.background,
                "unit": question.unit,
                "scale": question.scale.value,
                "lower": question.lower,
                "upper": question.upper,
                "levels": list(question.levels),
                "truth": question.truth,
                "truth_source": details.source,
                "curve_set": question.curve_set,
                "sum_set": details.sum_set,
            }
            for _, question, details in listing.rows
        ]


class ExpertListForm(ListForm):
    def read(self, data: bytes | str, name: str) -> list[dict[str, Any]]:
        listing = read_experts(data, name)
        self.notes = listing.notes
        return [
            {
                "name": person.name,
                "email": person.email,
                "group": expert.group,
                "tags": list(expert.tags),
                "user_weight": expert.user_weight,
            }
            for _, expert, person in listing.rows
        ]
