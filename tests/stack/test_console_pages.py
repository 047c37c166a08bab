"""The console in headless Chromium, on the embedded engine and on a stack."""

import csv
import json
from base64 import b64encode

import av
import pytest
from PIL import Image, ImageFilter
from playwright.sync_api import expect, sync_playwright

from examples.scenes import crossing, portrait, scene
from mien.pipeline import Mien
from mien.training.client import TrainingClient
from mien.verification.records import Record
from tests.servers import Console, eventually, program

NAME = "<b>=1+1"
PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    data = tmp_path_factory.mktemp("console")
    with Console(MIEN_DATA=data, log=data / "log") as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def server(request):
    """It is left without people or cameras."""
    running = request.getfixturevalue(getattr(request, "param", "embedded"))
    yield running
    with running.http() as http:
        for camera in http.get("cameras").json():
            http.delete("camera", params={"name": camera["name"]})
        for person in http.get("people").json()["people"]:
            http.delete("person", params={"name": person["name"]})


@pytest.fixture
def page(browser, server):
    """It fails on a script's error, a breach of the content policy, or a request elsewhere."""
    faults, addresses = [], []
    with browser.new_context(locale="en-GB") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda note: "Failed to load" in note.text or faults.append(note.text))
        page.on("request", lambda request: addresses.append(request.url.removeprefix("blob:")))
        page.goto(server.console)
        if token := server.credentials["token"]:
            type_in(page.get_by_role("textbox", name="Token"), "wrong")
            expect(page.get_by_text("That token is wrong")).to_be_visible()
            type_in(page.get_by_role("textbox", name="Token"), token)
        expect(page.get_by_text("Nobody is enrolled yet")).to_be_visible()
        yield page
    assert faults == []
    assert all(address.startswith(server.console) for address in addresses)


def type_in(field, text):
    field.fill(text)
    field.press("Enter")


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def dialog(page, name):
    return page.get_by_role("dialog", name=name)


def agree(page, verb):
    button(page.get_by_role("alertdialog"), verb).click()


def visit(page, name):
    page.get_by_role("link", name=name).click()
    expect(page).to_have_title(f"{name} · Mien")


def choose(page, *files):
    page.locator("section:visible input[type=file]").set_input_files(files)


def drop(page, path):
    page.evaluate(
        """([name, contents]) => {
          const dataTransfer = new DataTransfer();
          const bytes = Uint8Array.from(atob(contents), (each) => each.charCodeAt(0));
          dataTransfer.items.add(new File([bytes], name));
          dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        [path.name, b64encode(path.read_bytes()).decode()],
    )


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.path().read_text("utf-8-sig").splitlines()


def tab_to(page, target):
    for _ in range(30):
        if target.evaluate("(each) => each === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard does not reach {target}")


def overflows(page):
    return page.evaluate(
        """[document.documentElement, ...document.querySelectorAll("dialog")]
             .some((each) => each.scrollWidth > each.clientWidth)"""
    )


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    """Eileen on the left and Grace on the right, in a format that Chromium cannot show."""
    path = tmp_path_factory.mktemp("group") / "group.heic"
    Image.fromarray(scene(("eileen", 160, 180, 170), ("grace", 480, 180, 170))).save(path)
    return path


@pytest.mark.parametrize("server", ["embedded", "stack"], indirect=True)
def test_enrol_analyse_watch_and_forget(server, page, group, media, camera):
    drop(page, group)
    enrolling = dialog(page, "Enrol")
    type_in(enrolling.get_by_label("Name"), NAME)
    expect(enrolling).to_contain_text("Click the right face first")
    assert enrolling.locator("img").evaluate("(each) => each.naturalWidth") == 640
    button(enrolling, "Face 2 from the left").click()
    button(enrolling, "Enrol").click()
    expect(page.get_by_label("Enrolled people").locator("strong")).to_have_text([NAME])

    visit(page, "Analyse")
    choose(page, media / "crossing.mp4")
    expect(page.get_by_label("Timeline").locator("strong")).to_have_text([NAME, "Strangers"])
    track = button(page, f"Go to the next appearance of {NAME}")
    track.click(position={"x": 0.9 * track.bounding_box()["width"], "y": 5})
    video, box = page.locator("video"), page.locator(".box.known:visible")
    assert video.evaluate("(each) => each.currentTime") == pytest.approx(0.9 * 3.96, abs=0.05)
    expect(box).to_have_text(NAME)
    middle = video.bounding_box()["x"] + video.bounding_box()["width"] / 2
    eventually(lambda: (box.bounding_box() or {"x": 0})["x"] > middle)  # she has walked there

    results = list(map(json.loads, downloaded(page, "Download JSON Lines")))
    rows = list(csv.DictReader(downloaded(page, "Download CSV")))
    assert [each["frame"] for each in results] == list(range(100))
    assert [row["person"] for row in rows] == [
        face["person"] or "" for each in results for face in each["faces"]
    ]

    page.get_by_label("Strangers", exact=True).get_by_role("button").click()
    type_in(enrolling.get_by_label("Name"), "Eileen")
    expect(enrolling).to_be_hidden()
    choose(page, media / "eileen.jpg")
    expect(page.locator(".box:visible")).to_have_text(["Eileen"])

    visit(page, "Live")
    page.get_by_label("Camera name").fill("<i>porch")
    type_in(page.get_by_label("Address"), camera.url)
    cameras, events = page.get_by_label("Cameras"), page.get_by_label("Latest events")
    expect(cameras.locator(".badge")).to_have_text("live")
    expect(cameras.get_by_text(NAME)).to_be_visible()
    assert cameras.locator("img").evaluate("(each) => each.decode().then(() => each.width)") > 0
    page.get_by_label("Named only").check()
    expect(events).not_to_contain_text("Face")
    expect(events).to_contain_text(f"{NAME} was recognised")
    assert "hunter2" not in page.content() + page.get_by_label("Address").input_value()
    assert page.locator("b, i").count() == 0

    visit(page, "People")
    page.get_by_role("button", name=NAME).click()
    button(page, "Forget this person").click()
    agree(page, "Forget")
    expect(page.get_by_label("Enrolled people").locator("strong")).to_have_text(["Eileen"])
    visit(page, "Live")
    expect(cameras.get_by_text("Eileen")).to_be_visible()
    expect(events).not_to_contain_text(NAME)
    button(page, "Remove <i>porch").click()
    agree(page, "Remove")
    expect(page.get_by_text("There are no cameras yet")).to_be_visible()


def test_a_person_is_managed_by_keyboard_at_phone_width(page, media, group, tmp_path):
    def press(target):
        tab_to(page, target)
        page.keyboard.press("Enter")

    portrait("grace").filter(ImageFilter.GaussianBlur(9)).save(blurred := tmp_path / "blurred.jpg")
    (notes := tmp_path / "notes.jpg").write_text("not a photo")
    page.set_viewport_size(PHONE)
    with page.expect_file_chooser() as chooser:
        press(page.get_by_label("Drop photos"))
    chooser.value.set_files([media / "grace.jpg", group, blurred, notes])
    enrolling = dialog(page, "Enrol")
    expect(enrolling).to_contain_text("notes.jpg: not a photo")
    page.keyboard.type("Grace")
    press(button(enrolling, "Face 2 from the left"))
    press(button(enrolling, "Enrol"))
    outcomes = ["Enrolled as Grace", "Enrolled as Grace", "too blurred", "not a photo"]
    expect(enrolling.locator(".outcome")).to_contain_text(outcomes)
    assert not overflows(page)
    page.keyboard.press("Escape")

    press(page.get_by_role("button", name="Grace 2 photos"))
    person = dialog(page, "Person")
    tab_to(page, person.get_by_label("Name"))
    page.keyboard.insert_text(long_name := "Hopper" * 30)
    page.keyboard.press("Enter")
    expect(person.get_by_role("heading")).to_have_text(long_name)
    press(button(person, "Remove group.heic"))
    press(button(page.get_by_role("alertdialog"), "Remove"))
    expect(person.get_by_label("Photos", exact=True).locator("strong")).to_have_text(["grace.jpg"])
    assert not overflows(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name=f"{long_name} 1 photo")).to_be_visible()

    for name in ("People", "Live", "Models and jobs", "Analyse"):
        press(page.get_by_role("link", name=name))
        expect(page).to_have_title(f"{name} · Mien")
        assert not overflows(page)
    choose(page, media / "crossing.mp4")
    press(button(page, f"Go to the next appearance of {long_name}"))
    expect(page.locator(".box.known:visible")).to_have_text(long_name)
    assert not overflows(page)


def test_search_and_paging(server, page, knows_grace, runtime):
    names = [f"Zoë {number:03}" for number in range(60)]
    portraits = knows_grace.person("Grace").portraits
    with Mien(data=server.variables["MIEN_DATA"], runtime=runtime) as mien:
        mien.gallery.add(Record(name, portraits) for name in names)
        page.reload()
        shown = page.get_by_label("Enrolled people").locator("strong")
        expect(shown).to_have_text(names[:48])
        button(page, "Next").click()
        expect(shown).to_have_text(names[48:])
        expect(button(page, "Next")).to_be_disabled()
        expect(button(page, "Previous")).to_be_focused()
        page.get_by_label("Search names").fill("05 ZOË")
        expect(shown).to_have_text([names[5], *names[50:]])
        mien.forget(*names)


def test_a_video_that_the_browser_cannot_play_is_converted(page, tmp_path):
    with av.open(old := tmp_path / "old.avi", "w") as output:
        stream = output.add_stream("mpeg4", 25, width=640, height=360, bit_rate=4_000_000)
        for pixels in crossing()[:25]:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        output.mux(stream.encode(None))
    held = []
    page.route("**/playable?*", lambda route: held.append(route))
    visit(page, "Analyse")
    choose(page, old)
    assert len(downloaded(page, "Download JSON Lines")) == 25  # before the conversion
    button(page, "Go to the next appearance of Strangers").click()
    held.pop().continue_()
    expect(page.get_by_label("Strangers", exact=True).get_by_role("button")).to_have_count(2)
    facts = "(each) => [each.videoWidth, each.duration, each.currentTime]"
    assert page.locator("video").evaluate(facts) == pytest.approx([640, 1, 0.48], abs=0.05)


@pytest.mark.parametrize("server", ["stack"], indirect=True)
def test_a_job_is_followed_and_its_model_activated_and_rolled_back(server, page, labelled):
    with TrainingClient(server.address, **server.credentials) as client:
        job = client.submit("head", labelled, options={"epochs": 2, "batch_size": 4})
        visit(page, "Models and jobs")
        row = page.get_by_role("listitem").filter(has_text=f"Job {job.id}:")
        expect(row.get_by_role("progressbar")).to_be_visible()
        *_, job = client.follow(job.id)
        button(row, "Report").click()
        expect(dialog(page, "Report")).to_contain_text("accuracy")
        expect(dialog(page, "Report").get_by_role("img")).to_have_count(2)
        page.keyboard.press("Escape")

        def active():
            return [each.name for each in client.shelf.listing() if each.active]

        model = page.get_by_label("Models").get_by_role("listitem").filter(has_text=job.model)
        button(model, "Activate").click()
        expect(model.get_by_text("active", exact=True)).to_be_visible()
        assert job.model in active()
        button(page, "Roll back the last activation").click()
        expect(button(model, "Activate")).to_be_visible()
        assert active() == ["embedder-0", "expression-0"]
        client.shelf.remove(job.model)
