import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import vtlib
from vtlib import phantom
from vtlib.io import write_video

LABEL = "</script><b>=1+1"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(utterance, tmp_path_factory):
    folder, frames = tmp_path_factory.mktemp("review"), utterance.recording.values.copy()
    write_video(folder / "a <i>.avi", frames, fps=23.18)
    frames[9] = 0
    write_video(folder / "b.avi", frames, fps=23.18)
    phantom.tokens_of(utterance).assign(word=LABEL).to_csv(folder / "b.csv")
    (folder / "c <u>.avi").write_text("no video")
    vtlib.analyse_all(folder, out=folder / "out", preset="usc-68")
    return folder


@pytest.fixture(scope="module")
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith(("data:", "file:")) or faults.append(r.url))
        yield page
        assert not faults


def picture(page):
    script = "c => Array.from(c.getContext('2d').getImageData(0, 0, c.width, c.height).data)"
    return np.reshape(page.locator("#picture").evaluate(script), (760, 760, 4)).astype(int)


def test_it_opens_on_the_worst_frame_and_scrubs_everything_together(page, folder, utterance):
    page.goto((folder / "out/report.html").as_uri())
    expect(page.locator("#worst button").first).to_contain_text("b, frame 9: flagged")
    expect(page.locator("#flags")).to_have_text("blank frame")
    page.locator("#slider").fill("12")
    expect(page.locator("#clock")).to_have_text("frame 12, 0.52 s")
    expect(page.locator("#labels")).to_have_text(f"{utterance.phone.values[12]} in {LABEL}")
    pixels = picture(page)
    y, x = np.nonzero(abs(pixels[..., :3] - [255, 140, 42]).max(axis=2) < 10)
    rows, columns = np.nonzero(utterance.regions.values[12, 1] > 0.5)
    assert np.array([x.min(), y.min()]) * 68 / 760 == pytest.approx(
        [columns.min(), rows.min()], abs=1.2
    )
    centres = ((np.arange(68) + 0.5) * 760 / 68).astype(int)
    shown = pixels[np.ix_(centres, centres)].min(axis=2).ravel()
    assert (
        np.corrcoef([shown, *utterance.recording.values.reshape(-1, 68**2)])[0, 1:].argmax() == 12
    )
    page.locator("#play").click()
    expect(page.locator("#clock")).to_contain_text(f"frame {utterance.sizes['time'] - 1},")


def test_names_and_errors_stay_text(page, folder):
    page.goto((folder / "out/report.html").as_uri())
    page.get_by_role("cell").get_by_role("button", name="a <i>").click()
    expect(page.locator("#name")).to_have_text("a <i>")
    expect(page.locator("tr.bad")).to_contain_text("c <u>.avi is cut off")
    assert page.locator("i, u, #labels *").count() == 0


def test_the_notebook_viewer_has_the_same_player(page, folder):
    recording = vtlib.read_recording(folder / "b.avi", preset="usc-68")
    page.set_content(vtlib.view(recording, folder / "out/b.nc").data)
    viewer = page.frame_locator("iframe")
    expect(viewer.locator("#clock")).to_contain_text("frame 0")
    viewer.locator("#slider").fill("9")
    expect(viewer.locator("#flags")).to_have_text("blank frame")
