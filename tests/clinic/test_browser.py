import re
import shutil

import pytest
from helpers import needs
from playwright.sync_api import expect, sync_playwright
from serving import TOKEN, dicom_file, jpeg

pytestmark = needs("chromium")

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # No name resolves, so the browser's own services reach nothing.
        alone = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=alone)


@pytest.fixture
def page(browser, server):
    page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith(server.address) or faults.append(sent.url))
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.goto(server.address)
    page.get_by_label("token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page).to_have_title("Cases · retigrade")
    yield page
    page.close()
    assert faults == []


def choose(page, zone, kind, name="IMG_1.jpg", content=None):
    file = {"name": name, "mimeType": "image/jpeg", "buffer": content or jpeg(kind)}
    page.get_by_label(zone).set_input_files(file)
    return page.locator(".captured").first


def test_a_photographer_is_told_to_retake_and_names_a_stray(page, server):
    page.get_by_role("link", name="Capture").click()
    page.get_by_label("Patient").fill("W1")
    expect(choose(page, "Right eye", "healthy")).to_contain_text("Good enough to grade")
    expect(choose(page, "Left eye", "blurred").locator("h2")).to_have_text("Retake")
    expect(choose(page, "Left eye", None, content=b"a letter")).to_contain_text("Not saved")
    page.get_by_role("button", name="Next patient").click()
    expect(page.locator(".captured")).to_have_count(1)
    stray = choose(page, "Either eye", "other")
    stray.get_by_label("Patient").fill("W1")
    stray.get_by_label("Eye").select_option("left")
    stray.get_by_role("button", name="File").click()
    expect(stray.locator(".badge")).to_have_text("Routine")
    assert len(server.cases(search="W1")) == 1


@needs("img2dcm")
def test_a_cameras_photograph_appears_by_itself(page, server, tmp_path):
    page.goto(f"{server.address}/capture")
    assert server.store(dicom_file(tmp_path / "1.dcm", "blurred", PatientID="W5", Laterality="L"))
    expect(page.locator(".captured h2")).to_have_text("Retake")
    expect(page.locator(".captured")).to_contain_text("W5, left eye")


def test_a_grader_works_a_case_from_the_keyboard(page, server):
    case_id, keys = server.visit("W2", left="diseased")["id"], page.keyboard
    keys.press("/")
    keys.type("w2\n")
    expect(page.locator(".worklist a")).to_have_count(1)
    page.wait_for_url(re.compile("search=w2"))
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(page.get_by_label("Your name")).to_be_focused()
    keys.type("Grader B\n")
    keys.press("s")
    expect(page.get_by_role("alert")).to_contain_text("each photograph")
    keys.type("1\n4s")
    expect(page.locator(".signed")).to_contain_text("Signed by Grader B")
    expect(page.locator("#verdict")).to_contain_text("within 1 month")
    keys.press("0")
    expect(page.get_by_role("alert")).to_contain_text("is signed")
    case = server.case(case_id)
    assert (case["grade_right"], case["grade_left"], case["signed_by"]) == (1, 4, "Grader B")


def test_after_a_change_elsewhere_no_key_counts_and_the_note_is_kept(page, server):
    case = server.visit("W6")
    page.goto(f"{server.address}/cases/{case['id']}")
    page.keyboard.type("Grader B\n")
    server.review(case, note="First look")
    page.keyboard.type("4\n\nsn", delay=100)
    page.get_by_label("Note").fill("Must be seen")
    assert [photo["reviewed"] for photo in server.case(case["id"])["photos"]] == [False, False]
    page.get_by_role("button", name="Reload the case").click()
    expect(page.get_by_label("Note")).to_have_value("First look Must be seen")
    page.get_by_label("Refer for another reason").click(delay=200)
    expect(page.locator(".badge")).to_have_text("Refer")
    assert server.case(case["id"])["note"] == "First look Must be seen"
    page.keyboard.type("n0")
    page.wait_for_url(lambda address: not address.endswith(f"/cases/{case['id']}"))
    assert not server.case(case["id"])["photos"][0]["reviewed"]


def test_the_viewer_zooms_pans_and_switches_its_layers(page, server):
    page.goto(f"{server.address}/cases/{server.upload('diseased', 'W3', 'left')['case_id']}")
    outlines, heat, retina = (
        page.locator(f".stage .{n}") for n in ("haemorrhages", "heat_map", "retina")
    )
    expect(outlines).to_be_visible()
    expect(heat).to_be_hidden()
    page.keyboard.type("\nohr")
    expect(outlines).to_be_hidden()
    expect(heat).to_be_visible()
    expect(retina).to_have_css("filter", re.compile("#green"))

    whole = retina.bounding_box()
    x, y = whole["x"] + 200, whole["y"] + 200
    page.mouse.dblclick(x, y)
    page.mouse.down()
    page.mouse.move(x + 50, y)
    page.mouse.up()
    near = retina.bounding_box()
    assert near["width"] == pytest.approx(3 * whole["width"], abs=1)
    assert near["x"] == pytest.approx(whole["x"] - 400 + 50, abs=3)
    assert heat.bounding_box() == near


def test_a_case_is_marked_and_deleted_on_a_tablet(page, server):
    page.set_viewport_size({"width": 820, "height": 1180})
    page.goto(f"{server.address}/cases/{server.upload('healthy', 'W4', 'right')['case_id']}")
    page.get_by_label("Your name").fill("Grader C")
    page.get_by_label("The left eye is").select_option("impossible")
    expect(page.locator(".badge")).to_have_text("Refer")
    assert page.evaluate("document.documentElement.scrollWidth") == 820
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete this case").click()
    expect(page).to_have_title("Cases · retigrade")
    assert server.cases(search="W4") == []
