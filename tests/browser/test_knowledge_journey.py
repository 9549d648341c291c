"""A file goes in, is attached, and is cited in the playground."""

from playwright.sync_api import expect

from memory import limits
from memory.documents.worker import load_documents
from tests.support.browser import check_page, expect_toast, open_dialog
from tests.support.knowledge import RETURNS
from tests.support.members import add_member


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_a_developer_uploads_a_file_attaches_it_and_sees_it_cited(open_page, acme, anna, tmp_path):
    page = open_page(add_member(acme.account, "developer"))
    page.goto("/console")
    page.get_by_role("link", name="Knowledge").click()
    expect(page.get_by_text("No documents yet")).to_be_visible()
    check_page(page)
    (tmp_path / "returns.md").write_text(RETURNS)
    (tmp_path / "scan.png").write_bytes(b"\x89PNG\r\n")
    with (tmp_path / "huge.pdf").open("wb") as huge:
        huge.truncate(limits.DOCUMENT_BYTES + 1)
    dialog = open_dialog(page, page.get_by_role("link", name="Upload files"))
    dialog.get_by_label("Files").set_input_files(sorted(tmp_path.iterdir()))
    expect(dialog.get_by_role("alert")).to_contain_text("huge.pdf")
    dialog.get_by_label("Tags").fill("shop")
    check_page(page)
    dialog.get_by_role("button", name="Upload").click()
    expect_toast(page, "2 documents are added.")
    expect(page.get_by_text("Waiting")).to_have_count(2)

    dialog = open_dialog(page, page.get_by_role("link", name="Paste text"))
    page.keyboard.type("Half a thou")
    load_documents()
    expect(page.locator("#found")).to_contain_text("3 passages")
    expect(page.locator("#found")).to_contain_text("text recognition")
    page.keyboard.type("ght")
    expect(dialog.get_by_label("Text")).to_have_value("Half a thought")
    check_page(page)
    page.keyboard.press("Escape")
    check_page(page)

    page.get_by_label("Search by name").fill("retu")
    expect(page.get_by_role("link", name="scan.png")).to_be_hidden()
    page.get_by_role("link", name="returns.md").click()
    dialog = open_dialog(page, page.get_by_role("link", name="Attach to a PAL"))
    check_page(page)
    dialog.get_by_role("button", name="Attach").click()
    expect_toast(page, "guide now draws on this document.")
    check_page(page)
    page.get_by_role("link", name="guide").click()
    check_page(page)
    page.get_by_role("link", name="Try a question").click()
    page.wait_for_load_state()
    page.get_by_label("Question").fill("Do gift cards expire?")
    page.keyboard.press("Enter")
    expect(page.locator("#hits li").first).to_contain_text("Recall hands this over")
    check_page(page)

    page.goto("/console/playground/guide")
    page.get_by_role("button", name="Start a call").click()
    page.get_by_label("Say something").fill("My parcel arrived broken. What should I do?")
    page.keyboard.press("Enter")
    call = page.get_by_role("group", name="The call")
    expect(call).to_contain_text("Returns > Damaged goods")
    check_page(page)
    call.get_by_role("link", name="returns.md").first.click()
    expect(page.locator("#passages li:target")).to_contain_text("photograph the box")

    talk = acme.account.conversations.get()
    for tail in ("", "/passages"):
        page.goto(f"/console/stores/{talk.store_id}/conversations/{talk.public_id}{tail}")
        expect(page.get_by_role("main")).to_contain_text("photograph the box")
        check_page(page)
    page.get_by_role("link", name="returns.md").first.click()
    dialog = open_dialog(page, page.get_by_role("link", name="Delete"))
    expect(dialog).to_contain_text("1 call was handed some of it")
    check_page(page)
    dialog.get_by_role("button", name="Delete the document").click()
    expect_toast(page, "deleted, with 3 passages")


def test_on_a_phone_a_documents_page_fills_in_by_itself_or_on_a_refresh(open_page, acme):
    member = add_member(acme.account)
    plain, page = open_page(member, phone=True, java_script_enabled=False), open_page(member, phone=True)
    page.goto("/console/knowledge")
    dialog = open_dialog(page, page.get_by_role("link", name="Add a URL"))
    dialog.get_by_label("Also read the pages").check()
    expect(dialog.get_by_label("Most pages")).to_be_visible()
    check_page(page)

    plain.goto("/console/knowledge")
    plain.get_by_role("link", name="Upload files").click()
    plain.get_by_label("Files", exact=True).set_input_files(file("returns.md", RETURNS.encode()))
    plain.get_by_role("button", name="Upload").click()
    plain.get_by_role("link", name="returns.md").click()
    page.goto(plain.url)
    expect(page.get_by_text("It has yet to be read")).to_be_visible()
    check_page(page)
    load_documents()
    plain.get_by_role("link", name="Refresh").click()
    for each in (plain, page):
        expect(each.locator("#passages")).to_contain_text("Gift cards never expire")
