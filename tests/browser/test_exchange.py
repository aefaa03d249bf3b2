from playwright.sync_api import expect

from calibration_engine.formats import read_study
from tests.engine.formats.samples import STUDY, TABLE


def choose(page, text):
    file = {"name": "fish.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("The study's files").set_input_files(file)


def download(page, button, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=button, exact=True).click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def test_a_study_is_previewed_imported_exported_and_moved_as_an_archive(
    page, facilitator, tmp_path
):
    page.goto("/import/")
    choose(page, TABLE.replace("0,0,5", "0,0,500"))
    expect(page.get_by_role("cell", name="K (q95)")).to_be_visible()
    page.get_by_role("button", name="Leave this answer out").click()
    expect(page.get_by_text("Left out: fish.csv, row 6")).to_be_visible()
    assert not facilitator.memberships.exists()
    page.get_by_label("Title of the new panel").fill("Old fish")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The panel was imported.")).to_be_visible()

    page.get_by_role("link", name="Export", exact=True).click()
    page.get_by_label("EXCALIBUR").check()
    expect(page.get_by_text("no place for units")).to_be_visible()
    study = read_study(download(page, "Download", tmp_path))
    assert set(study.answers) == {STUDY.answers[0], (STUDY.answers[1][0], None, None)}

    archive = download(page, "Download the archive", tmp_path)
    page.goto("/import/")
    page.get_by_label("The study's files").set_input_files(archive)
    page.get_by_role("button", name="Create the panel").click()
    expect(page.get_by_text("The panel was imported.")).to_be_visible()
    assert [each.panel.title for each in facilitator.memberships.all()] == ["Old fish"] * 2
