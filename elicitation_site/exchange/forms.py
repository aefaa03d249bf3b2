from typing import Any

from django import forms

from calibration_engine.formats import Format
from elicitation_site.exchange.exporting import FORMAT_NAMES
from elicitation_site.panels.models import Panel, Round


class ImportForm(forms.Form):
    """It comes with the files each time, so that nothing is stored until the panel is."""

    title = forms.CharField(label="Title of the new panel", max_length=200)
    # Of the files that were previewed.
    digest = forms.CharField(widget=forms.HiddenInput)


class ExportForm(forms.Form):
    format = forms.TypedChoiceField(
        choices=[(format.value, name) for format, name in FORMAT_NAMES.items()],
        coerce=Format,
        initial=Format.EXCEL.value,
        widget=forms.RadioSelect,
    )
    with_names = forms.BooleanField(
        label="Add experts' names and e-mail addresses",
        help_text="Otherwise they appear only as Expert A, Expert B and so on.",
        required=False,
    )

    def __init__(self, panel: Panel, data: Any = None) -> None:
        super().__init__(data)
        self.rounds = {round.number: round for round in panel.rounds.order_by("-number")}
        choices = [
            (number, f"{round} ({'open' if round.is_open else 'closed'})")
            for number, round in self.rounds.items()
        ]
        self.fields["round"] = forms.TypedChoiceField(choices=choices, coerce=int)

    def chosen(self) -> tuple[Round, Format, bool]:
        given = self.cleaned_data
        return self.rounds[given["round"]], given["format"], given["with_names"]
