"""Works a page's map in metres, with the real mouse."""

import io

from PIL import Image

_PIXEL = """([x, y]) => {
    const element = document.getElementById("map");
    const box = element.getBoundingClientRect(), view = element.floorMap.view;
    return [box.left + view.x(x), box.top + view.y(y)];
}"""


def pixel_of(page, point):
    return page.evaluate(_PIXEL, list(point))


def click_at(page, *points):
    for point in points:
        page.mouse.click(*pixel_of(page, point))


def drag(page, start, end):
    page.mouse.move(*pixel_of(page, start))
    page.mouse.down()
    page.mouse.move(*pixel_of(page, end), steps=2)
    page.mouse.up()


def markers(page):
    """Where each marker is drawn now, by its subject's name."""
    found = page.evaluate("[...document.getElementById('map').subjectLayer?.markers.values() ?? []]")
    return {marker["subject"]["name"]: marker["at"] for marker in found}


def press(page, name):
    """A button shows before its page's scripts have run, and a click would then be lost."""
    button = page.get_by_role("button", name=name, exact=True)
    button.wait_for()
    page.wait_for_load_state()
    button.click()


def forgive(page, *reasons):
    """Errors in the console that the test has brought about."""
    page.problems[:] = [problem for problem in page.problems if not any(it in problem for it in reasons)]


def save(page):
    press(page, "Save")
    page.get_by_text("Saved", exact=True).wait_for()


def picture(width, height, kind="PNG", **options):
    """A white plan with a black top left quarter."""
    image, saved = Image.new("RGB", (width, height), "white"), io.BytesIO()
    image.paste("black", (0, 0, width // 2, height // 2))
    image.save(saved, kind, **options)
    return saved.getvalue()
