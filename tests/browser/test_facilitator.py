import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from elicitation_site.panels.actions import experts, panels, questions, rounds
from elicitation_site.panels.answering import Submission, save_answer


@pytest.fixture
def panel(facilitator):
    """Three experts in an open round, with one seed and then targets on a log scale."""
    panel = panels.create_panel(facilitator, title="Lake survey", time_zone="Europe/Helsinki")
    seed = {"text": "Share of perch", "unit": "%", "lower": 0, "upper": 100, "truth": 37.125}
    rest = [
        {"text": f"Pike biomass in lake {n}", "unit": "t", "scale": "log"} for n in range(1, 40)
    ]
    questions.add_questions(facilitator, panel, [seed, *rest])
    experts.add_experts(facilitator, panel, [{"name": f"Ecologist {n}"} for n in (1, 2, 3)])
    rounds.open_round(facilitator, panel)
    return panel


@pytest.fixture
def answer(facilitator, panel):
    def save(code, medians):
        for expert, median in zip(panel.experts.order_by("name"), medians, strict=True):
            entry = {"q5": str(median / 2), "q50": str(median), "q95": str(median * 2)}
            given = Submission("quantiles", entry, f"Surveys suggest {median}")
            save_answer(facilitator, expert, panel.questions.get(code=code), 1, given)

    return save


def test_a_panel_is_set_up_from_pasted_lists(new_page, facilitator):
    page = new_page(facilitator, timezone_id="Europe/Helsinki")
    page.goto("/panels/new/")
    page.get_by_label("Title").fill("Salmon")
    page.get_by_role("button", name="Create panel").click()
    page.get_by_role("link", name="Paste a list").click()
    page.get_by_label("Paste the list").fill("text\ttruth\nSmolts\t12\nSpawners\t\nCatch\t3")
    expect(page.locator("#preview")).to_contain_text("3 questions to add")
    page.get_by_role("button", name="Add questions").click()

    texts = page.locator(".questions p > a")
    page.get_by_role("button", name="Move Q1 down").click()
    expect(texts).to_have_text(["Spawners", "Smolts", "Catch"])
    expect(page.get_by_role("button", name="Move Q1 down")).to_be_focused()

    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="Paste a list").click()
    listing = {
        "name": "experts.csv",
        "mimeType": "text/csv",
        "buffer": b"name,group\nSkipper,Fishers",
    }
    page.get_by_label("Or choose a file").set_input_files(listing)
    expect(page.locator("#preview")).to_contain_text("Fishers")
    page.get_by_role("button", name="Add experts").click()
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="Open round 1").click()
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Helsinki")
    page.get_by_role("button", name="Open round 1").click()
    page.get_by_role("link", name="Get the links").click()
    page.goto(page.get_by_role("button", name="Copy link").get_attribute("data-copy"))
    expect(page.get_by_role("button", name="I agree to take part")).to_be_visible()


def test_the_grid_follows_answers_without_taking_focus_or_scroll(page, panel, answer):
    page.goto(f"/panels/{panel.pk}/answers/")
    grid = page.locator(".answer-grid")
    grid.focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    grid.evaluate("grid => grid.scrollLeft = 90")
    answer("Q2", (0.3, 300, 320))
    expect(page.get_by_role("link", name="Ecologist 2, Q2: entered from paper")).to_be_focused()
    assert grid.evaluate("grid => grid.scrollLeft") == 90
    page.get_by_role("link", name="Ask the expert").click()
    page.get_by_role("button", name="Ask the expert").click()
    expect(page.get_by_text("No reply yet")).to_be_visible()


def test_the_projector_is_run_from_the_keyboard(page, facilitator, panel, answer):
    answer("Q1", (20, 30, 40))
    answer("Q2", (2e3, 3e6, 4e9))
    page.goto(f"/panels/{panel.pk}/rounds/1/projector/")
    expect(page.get_by_text("0 of 3")).to_be_visible()
    rounds.close_round(facilitator, panel.rounds.get())
    expect(page.locator(".plot.drawn")).to_be_visible()
    for key, heading in (("ArrowRight", "lake 1"), ("End", "lake 39"), ("Home", "Share of perch")):
        page.keyboard.press(key)
        expect(page.get_by_role("heading")).to_contain_text(heading)
        expect(page.locator(".htmx-settling, .plot:not(.drawn)")).to_have_count(0)
    page.keyboard.press("r")
    expect(page.get_by_text("Surveys suggest 20")).to_be_hidden()
    assert "37.125" not in page.content()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Show truth").click()
    expect(page.locator(".truth")).to_have_text(re.compile("37.125"))


def test_pages_fit_a_phone_and_pass_axe(new_page, facilitator, panel, answer):
    answer("Q1", (0.3, 30, 40))
    question, expert = panel.questions.first().pk, panel.experts.first().pk
    page = new_page(facilitator, viewport={"width": 360, "height": 740})
    for path in ("", "answers/", f"questions/{question}/", f"experts/{expert}/"):
        page.goto(f"/panels/{panel.pk}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        found = Axe().run(page, options={"resultTypes": ["violations"]})
        assert found.violations_count == 0, found.generate_report()
