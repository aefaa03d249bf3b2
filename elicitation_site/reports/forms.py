from django import forms

from elicitation_site.panels.forms.fields import Form


class SamplesForm(Form):
    count = forms.IntegerField(label="Samples of each target", initial=1000, min_value=1)
    seed = forms.IntegerField(label="Random seed", initial=0, min_value=0, max_value=2**32)
