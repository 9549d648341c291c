"""Make the README's pictures again, from the demo data: `make screenshots`."""

import re
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.support.chromium import chromium_path
from tests.support.service import CHECKOUT, Service, eventually

IMAGES = CHECKOUT / "docs" / "images"


def main():
    IMAGES.mkdir(exist_ok=True)
    with (
        TemporaryDirectory() as folder,
        Service(folder, THROUGHLINE_DEMO="1") as service,
        sync_playwright() as playwright,
    ):
        service.key = service.create_key("Default")
        eventually(lambda: not service.sql("SELECT 1 FROM memory_conversation WHERE status = 'pending'"), 120)
        eventually(lambda: not service.sql("SELECT 1 FROM memory_store WHERE needs_upkeep"), 120)
        store = service.request("GET", "/v2/memory-stores?pal_id=tutor").json()["data"][0]["memory_store_id"]
        service.request("POST", f"/v2/memory-stores/{store}/pinned", {"memory": "Reads best in large type."})
        browser = playwright.chromium.launch(executable_path=chromium_path())

        console = browser.new_page(viewport={"width": 1280, "height": 860}, device_scale_factor=1.5)
        console.goto(re.search(r"Sign in +(\S+)", service.log)[1])
        console.get_by_role("button").click()
        console.goto(f"{service.url}/console/stores/{store}")
        console.screenshot(path=IMAGES / "store.png")

        runner = service.sql("SELECT store_id FROM memory_timelineevent WHERE kind = 'theme'")[0][0]
        console.goto(f"{service.url}/console/stores/{runner}/over-time")
        console.screenshot(path=IMAGES / "over-time.png")

        center = browser.new_page(viewport={"width": 390, "height": 774}, device_scale_factor=1.5)
        center.goto(service.request("POST", f"/v2/memory-stores/{store}/center-links").json()["url"])
        center.get_by_role("button", name="Open my memories").click()
        center.wait_for_load_state()
        center.screenshot(path=IMAGES / "center.png")


if __name__ == "__main__":
    main()
