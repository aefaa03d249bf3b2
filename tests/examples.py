"""The examples in the docs, so that tests run them as they stand."""

import re

from tests.support import ROOT


def code_in(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
