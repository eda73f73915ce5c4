"""The report in Chromium, for each kind of data."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from helpers import cells, cli, customers, fit, save_10x_folder, table

HOSTILE = "</script><img src=x onerror=alert(1)><b>"
TOPICS = ["goal match referee league", "bank loan interest rate", "film actor director award"]
PLAIN = "--set=model={encoder: identity, prior: centroids}", "--set=stages={cluster: {init: [prior]}}"


def a_table():
    data = customers().assign(**{HOSTILE: lambda data: data.city + HOSTILE})
    data.to_csv("t.csv", index=False)
    return fit("t.csv", "-k3", "--id=code", "--ignore=group"), "spend"


def texts():
    rng = np.random.default_rng(0)
    rows = [f"{HOSTILE} " + " ".join(rng.choice(TOPICS[row % 3].split(), 6)) for row in range(90)]
    pd.DataFrame({"text": rows}).to_csv("t.csv", index=False)
    return fit("t.csv", "-k3", "--kind=text", "--set=preprocess=[columns]", *PLAIN), HOSTILE


def photographs():
    Path("photos").mkdir()
    for row in range(30):
        noise = np.random.default_rng(row).integers(40, size=(70, 70, 3))
        Image.fromarray((noise + 200 * np.eye(3)[row % 3]).astype(np.uint8)).save(f"photos/{row}&amp;.png")
    return fit("photos", "-k3", "--set=data.size=64", "--set=preprocess=[pca]"), "&amp;.png"


def series():
    shapes = np.array([np.linspace(0, 1, 40), np.linspace(1, 0, 40), np.sin(np.arange(40))])
    np.save("s.npy", shapes[np.arange(60) % 3] + np.random.default_rng(0).normal(0, 0.05, (60, 40)))
    return fit("s.npy", "-k3", "--kind=series"), "Row "


def counts():
    save_10x_folder("10x", cells()[0])
    return fit("10x", "-k3"), "Most expressed: G"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def opened(browser, file, width=1200):
    """Return the page, and a list that gets its errors, its dialogs and its requests for anything else."""
    page, faults = browser.new_page(viewport={"width": width, "height": 900}), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("data:", file.as_uri())) or faults.append(request.url))
    page.goto(file.as_uri())
    return page, faults


@pytest.mark.parametrize("make", [a_table, texts, photographs, series, counts])
def test_hovering_and_choosing_work_with_no_error_and_no_request(browser, make):
    run, expected = make()
    page, faults = opened(browser, run.folder / "report.html")
    names = [line["name"] for line in table(run.folder / "clusters.csv")]
    headings = page.locator("h2").all_inner_texts()
    assert (headings[0], headings[-1]) == ("The clusters", "How it was done")
    assert {"Which clusters are close", "Other numbers of clusters"} <= set(headings)

    dot = page.locator("#map circle").last
    dot.hover()
    line = run.assignments[int(dot.get_attribute("data-row"))]
    shown = page.locator("#tooltip").inner_text()
    assert expected in shown and line["id"] in shown and names[int(line["cluster"])] in shown
    if make is photographs:
        page.wait_for_selector("#tooltip img")
        assert page.locator("#tooltip img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 64
    assert page.locator("#tooltip polyline").count() == (make is series)

    page.locator(".group").nth(1).click()
    assert page.locator("#members h4").all_inner_texts() == ["Typical", "Borderline", "Strange"]
    listed = {text.split(" · ")[0].removeprefix("Row ") for text in page.locator("#members small").all_inner_texts()}
    assert {line["cluster"] for line in run.assignments if line["id"] in listed} == {"1"}
    assert page.locator("#map circle:not(.faint)").count() == run.metrics["sizes"][1]
    page.select_option("#choice", "2")
    assert names[2] in page.locator("#members h3").inner_text()

    assert page.locator("img[src='x']").count() == 0 and not faults
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.locator("html").evaluate("page => page.scrollWidth") <= 380


def test_a_hostile_name_stays_text_and_ignored_columns_are_shown(browser):
    run, _ = a_table()
    assert cli("refine", run.folder, "--name", f"0={HOSTILE}", "--out=named").exit_code == 0
    page, faults = opened(browser, Path("named/report.html").resolve())
    assert HOSTILE in page.locator(".group").first.inner_text() and HOSTILE in page.locator("#members h3").inner_text()
    assert "group (not used)" in page.locator(".shaded th").all_inner_texts()
    assert page.locator("img[src='x']").count() == 0 and not faults


def test_many_clusters_of_noisy_photographs_stay_under_five_megabytes():
    np.save("p.npy", np.random.default_rng(0).integers(256, size=(900, 80, 80, 3), dtype=np.uint8))
    run = fit(
        "p.npy",
        "-k150",
        "--set=preprocess=[pca]",
        "--set=model.prior={use: centroids, start: kmeans, tries: 1}",
        "--set=evaluate=[]",
    )
    page = (run.folder / "report.html").read_bytes()
    assert len(page) < 5e6 and page.count(b'"picture":') > 700
    assert len({line["name"] for line in table(run.folder / "clusters.csv")}) == 150
