import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory import limits
from memory.actions.documents import set_status
from memory.documents.worker import load_documents
from memory.models import Document, Pal
from tests.support.api import ok
from tests.support.console import words_of
from tests.support.knowledge import KETTLE, RETURNS, indexed
from tests.support.members import add_member, client_for, count_queries

URL = "/console/knowledge"
OF_PAL = "/console/pals/guide/knowledge"


@pytest.fixture
def developer(acme):
    acme.pal("guide")
    return client_for(add_member(acme.account, "developer"))


@pytest.fixture
def returns(acme):
    return indexed(acme, RETURNS, "Returns policy", ["shop"])


def read(client, url, **query):
    response = client.get(url, query, follow=True)
    assert response.status_code == 200
    return words_of(response)


def send(client, url, /, **form):
    """The whole page that follows, with its toasts."""
    return unescape(client.post(url, form, follow=True).text)


def attached():
    return Pal.objects.values_list("document_ids", "document_tags", "document_retrieval_strategy").get()


def test_one_bad_file_does_not_lose_the_others(developer, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1024**2)
    files = {"huge.txt": b"a" * (1024**2 + 1), "returns.md": RETURNS.encode(), "empty.txt": b""}
    uploads = [SimpleUploadedFile(*each) for each in files.items()]
    answer = send(developer, f"{URL}/upload", uploads=uploads, tags="shop, help", pal="guide")
    assert re.search(r"huge\.txt.*at most 1 MB.*other 2 files are added", answer, re.DOTALL)
    assert read(developer, URL).count("Waiting") == 2
    load_documents()
    assert "3 passages" in read(developer, URL, state="ready")
    assert "The file is empty" in read(developer, URL, state="failed")
    assert [each.tags for each in Document.objects.all()] == [["shop", "help"]] * 2
    assert set(attached()[0]) == {each.id for each in Document.objects.all()}


def test_a_form_that_is_refused_names_the_cause_and_keeps_what_was_typed(developer):
    assert "Choose at least one file" in send(developer, f"{URL}/upload")
    many = ",".join(map(str, range(limits.DOCUMENT_TAGS + 1)))
    answer = send(developer, f"{URL}/text", text="We open at nine.", tags=many)
    assert "at most 50 tags" in answer
    assert "We open at nine." in answer
    crawl = {"crawl": "on", "depth": 2, "max_pages": 10}
    assert "http or https" in send(developer, f"{URL}/url", url="shop.example/help", **crawl)
    assert "less than or equal to 100" in send(
        developer, f"{URL}/url", url="https://shop.example", **crawl | {"max_pages": 101}
    )
    assert not Document.objects.exists()


def test_text_that_is_added_from_a_pals_page_leads_back_there(developer):
    answer = developer.post(f"{URL}/text?pal=guide", {"text": "# Hours\r\n\r\nNine to five.", "pal": "guide"})
    assert answer["Location"] == OF_PAL
    assert "Hours" in read(developer, OF_PAL)
    assert developer.post(f"{URL}/text?pal=guide", {"text": "For nobody."})["Location"] == URL


def test_a_site_is_added_with_its_limits_and_recrawled_once_an_hour(developer):
    send(developer, f"{URL}/url", url="https://shop.example/one?key=s3cret", depth=2, max_pages=10)
    send(developer, f"{URL}/url", url="https://shop.example/help", crawl="on", depth=3, max_pages=40)
    page, site = Document.objects.order_by("created_at")
    assert (page.crawl_config, site.crawl_config) == (None, {"depth": 3, "max_pages": 40})
    assert "s3cret" not in developer.get(f"{URL}/{page.id}").text
    recrawl = f"{URL}/{site.id}/recrawl"
    assert "still being loaded" in send(developer, recrawl, depth=1, max_pages=5)
    set_status(site, "ready")
    assert "Depth 1, 5 pages" in send(developer, recrawl, depth=1, max_pages=5)
    set_status(site, "ready")
    assert "once an hour" in send(developer, recrawl, depth=1, max_pages=5)


def test_a_failed_document_says_what_to_do_and_can_be_tried_again(developer):
    send(developer, f"{URL}/upload", uploads=SimpleUploadedFile("scan.png", b"\x89PNG\r\n"))
    load_documents()
    url = f"{URL}/{Document.objects.get().id}"
    assert re.search("text recognition.*file_format_unsupported", read(developer, url))
    assert "/retry" not in developer.get(url).text
    Document.objects.update(error_code="embedding_failed")
    assert "/retry" in developer.get(url).text
    assert "Waiting" in send(developer, f"{url}/retry")


def test_progress_is_asked_for_only_while_something_loads(acme, rival, developer, returns):
    assert "/progress" not in developer.get(URL).text
    send(developer, f"{URL}/text", text=KETTLE)
    [progress] = re.findall(r'hx-get="([^"]*/progress[^"]*)"', developer.get(URL).text)
    set_status(Document.objects.get(status="started"), "processing", progress=40)
    assert re.search(r"/progress.*40%", developer.get(progress).text, re.DOTALL)
    load_documents()
    answer = developer.get(progress)
    assert "2 passages" in answer.text
    assert "/progress" not in answer.text
    assert "Kettle" not in client_for(add_member(rival.account)).get(progress).text


def test_the_list_is_filtered_and_paged_in_a_fixed_number_of_queries(acme, developer, returns):
    few = count_queries(developer, URL)
    for number in range(25):
        acme.account.documents.create(name=f"Lesson {number}", kind="text", tags=["maths"])
    assert count_queries(developer, URL) == few
    assert "Returns policy" not in read(developer, URL)
    for query in ({"page": 2}, {"q": "POLI"}, {"q": returns.id}, {"tag": "shop"}, {"state": "ready"}):
        words = read(developer, URL, **query)
        assert ("Returns policy" in words, "Lesson" in words) == (True, False)
    for query in ({"tag": "none"}, {"q": "\x00"}, {"tag": "\x00"}, {"state": "odd"}, {"page": 9}):
        assert "No document matches" in read(developer, URL, **query)


def test_renaming_keeps_a_tag_that_has_a_comma(acme, developer, returns):
    tags = ["shop", "Leeds, UK", 'the "old" one']
    ok(acme.patch(f"/v2/documents/{returns.id}", {"tags": tags}))
    url = f"{URL}/{returns.id}/edit"
    [typed] = re.findall(r'name="tags" value="([^"]*)"', developer.get(url).text)
    send(developer, url, name="<b>Refunds</b>", tags=f"{unescape(typed)}, new,")
    returns.refresh_from_db()
    assert returns.tags == [*tags, "new"]
    for page in (URL, f"{URL}/{returns.id}", f"{URL}/{returns.id}/delete", "/console/audit"):
        assert "&lt;b&gt;Refunds" in developer.get(page).text
        assert "<b>Refunds" not in developer.get(page).text
    assert f'href="{URL}/{returns.id}"' in developer.get("/console/audit").text


def test_a_document_is_attached_by_id_or_tag_from_its_page(developer, returns):
    url = f"{URL}/{returns.id}"
    send(developer, f"{url}/attach", pal="guide", strategy="quality")
    assert "Through the tag shop" in send(developer, f"{url}/attach", pal="guide", tag="shop")
    assert attached() == ([returns.id], ["shop"], "quality")
    assert "still draws on this document" in send(developer, f"{url}/detach/guide")
    assert attached() == ([], ["shop"], "quality")


def test_a_pals_page_changes_one_thing_at_a_time(acme, rival, developer, returns):
    kettle = indexed(acme, KETTLE, "Kettle", embed=False)
    assert "No document is attached" in read(developer, OF_PAL)
    for change in ({"attach": kettle.id}, {"attach": kettle.id}, {"new_tag": "shop"}, {"strategy": "speed"}):
        send(developer, OF_PAL, **change)
    assert attached() == ([kettle.id], ["shop"], "speed")
    assert re.search("Kettle.*Returns policy.*shop 1 document", read(developer, OF_PAL))
    assert developer.post(OF_PAL, {"attach": indexed(rival, KETTLE, embed=False).id}).status_code == 404
    send(developer, OF_PAL, detach=kettle.id)
    send(developer, OF_PAL, detach_tag="shop")
    assert attached() == ([], [], "speed")
    assert "Kettle" in read(developer, OF_PAL, show="all")


def test_a_full_pal_refuses_one_more(developer, returns, monkeypatch):
    monkeypatch.setattr(limits, "ATTACHED_DOCUMENTS", 0)
    assert "Give them a tag" in send(developer, f"{URL}/{returns.id}/attach", pal="guide")
    assert "Give them a tag" in send(developer, f"{URL}/text", text="Hello.", pal="guide")
    assert Document.objects.count() == 1


def test_a_link_to_a_passage_leads_to_its_page(acme, developer):
    text = "".join(f"# Lesson {number}\n\nWords of lesson {number}.\n\n" for number in range(1, 31))
    document = indexed(acme, text, embed=False)
    passage = document.passages.get(heading="Lesson 26")
    place = developer.get(f"{URL}/{document.id}/passages/{passage.digest}")["Location"]
    assert place.endswith(f"?page=2#passage-{passage.id}")
    assert "26 to 30 of 30" in read(developer, f"{URL}/{document.id}", page=2)
    assert "no longer has" in developer.get(f"{URL}/{document.id}/passages/{document.id}", follow=True).text


def test_a_question_is_tried_on_all_documents_or_some(acme, developer, returns):
    kettle = indexed(acme, KETTLE, "Kettle")

    def ask(question="How do I descale it?", **form):
        return words_of(developer.post(f"{URL}/try", {"q": question, **form}))

    assert "white vinegar" in ask(strategy="quality")
    assert "white vinegar" not in ask(within="tag:shop")
    assert "No document is attached" in ask(within="pal:guide")
    within = f"document:{kettle.id}"
    answer = developer.post(f"{URL}/try?within={within}", {"q": "refund or warranty", "within": within})
    assert ("five years" in answer.text, "30 days" in answer.text) == (True, False)
    send(developer, OF_PAL, new_tag="shop")
    assert "Gift cards Recall hands this over" in ask("Do gift cards expire?", within="pal:guide")
    assert not returns.deliveries.exists()


def test_deleting_says_what_goes_and_leaves_nothing(developer, returns, traces):
    send(developer, OF_PAL, attach=returns.id)
    url = f"{URL}/{returns.id}/delete"
    assert re.search("Passages 3 .* PALs that lose it guide", read(developer, url))
    assert "deleted, with 3 passages" in send(developer, url)
    assert "No documents yet" in read(developer, URL)
    assert traces.of("Quillhaven") == traces.of("Returns policy") == []


def test_support_reads_and_is_offered_no_change(acme, developer, returns):
    send(developer, OF_PAL, attach=returns.id, new_tag="shop")
    support = client_for(add_member(acme.account, "support"))
    assert "Quillhaven" in read(support, f"{URL}/{returns.id}")
    for page in (URL, f"{URL}/{returns.id}", OF_PAL):
        assert not re.search("Upload|Delete|Detach|Rename|Save|Attach to|Attach the", read(support, page))


def test_an_upload_of_too_many_files_is_told_the_limit(acme, developer):
    def files():
        return [SimpleUploadedFile(f"{number}.txt", b"Hello.") for number in range(101)]

    refusal = developer.post(f"{URL}/upload", {"uploads": files()})
    assert (refusal.status_code, "at most 100 files" in refusal.text) == (400, True)
    refusal = developer.post("/v2/documents", {"file": files()}, headers={"x-api-key": acme.secret})
    assert (refusal.status_code, "one file" in refusal.json()["error"]) == (400, True)
    assert not Document.objects.exists()
