"""Checks on a page in a real browser."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1280, "height": 860}
STANDARDS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
VIOLATIONS = """async (runOnly) => {
    const { violations } = await axe.run({ runOnly, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map((at) => `${id}: ${at.html} ${at.failureSummary}`));
}"""
STICKING_OUT = """() => {
    const width = document.documentElement.clientWidth;
    const scrolls = (each) => each.scrollWidth > each.clientWidth;
    if (![document.documentElement, ...document.querySelectorAll("dialog[open]")].some(scrolls)) return [];
    const all = [...document.querySelectorAll("body *")];
    const wide = all.filter((each) => each.getBoundingClientRect().right > width);
    return ["the page", ...wide.slice(0, 5).map((each) => each.outerHTML.slice(0, 100))];
}"""


def assert_accessible(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    # Between the two schemes, only colours differ.
    for scheme, rules in (("dark", ["color-contrast", "link-in-text-block"]), ("light", STANDARDS)):
        page.emulate_media(color_scheme=scheme)
        violations = page.evaluate(VIOLATIONS, rules)
        assert not violations, f"{page.url}, {scheme}:\n" + "\n".join(violations)


def assert_fits_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    sticking_out = page.evaluate(STICKING_OUT)
    page.set_viewport_size(size)
    assert not sticking_out, f"{page.url} scrolls sideways: {sticking_out}"


def check_page(page):
    """axe-core finds nothing, light or dark, and nothing scrolls sideways at 360 px."""
    page.wait_for_load_state()
    assert_accessible(page)
    assert_fits_a_phone(page)


def open_dialog(page, opener):
    """Press a link that opens the dialog, and return the dialog."""
    # Before the page's scripts have run, the link leads to a whole page.
    page.wait_for_load_state()
    opener.click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_be_visible()
    return dialog


def expect_toast(page, text):
    expect(page.locator("#toasts")).to_contain_text(text)
    page.wait_for_load_state()
