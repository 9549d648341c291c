from io import BytesIO

import pytest
from reportlab.pdfgen.canvas import Canvas

from memory import limits
from memory.documents import crawling
from memory.models import DocumentPassage
from tests.support.api import ok
from tests.support.documents import add, loaded, path_of, served
from tests.support.site import Site, answer, page, redirect


def crawled(api, site, start="/", **crawl):
    return loaded(api, add(api, document_url=site.url + start, crawl=crawl))


def recrawled(api, document):
    ok(api.post(f"{path_of(document)}/recrawl"))
    return loaded(api, document)


def paths(site, document):
    return [url.removeprefix(site.url) for url in document["crawled_urls"]]


def skipped(site, document):
    return {each["url"].removeprefix(site.url): each["reason"] for each in document["skipped_urls"]}


@pytest.fixture
def shop(site):
    site.pages = {
        "/": page("Welcome to the shop.", "/hours", "returns"),
        "/hours": page("We open at nine.", "/hours/winter", "/"),
        "/returns": page("Send it back within 30 days."),
        "/hours/winter": page("In winter we close early.", "deeper"),
        "/hours/deeper": page("On the solstice we stay in bed."),
    }
    return site


def test_a_crawl_goes_breadth_first_within_its_depth_and_its_pages(acme, shop):
    document = crawled(acme, shop, depth=2, max_pages=100)
    assert paths(shop, document) == ["/", "/hours", "/returns", "/hours/winter"]
    assert (document["crawl_count"], bool(document["last_crawled_at"])) == (1, True)
    assert DocumentPassage.objects.get(text__contains="nine").url == f"{shop.url}/hours"
    shop.asked.clear()
    assert paths(shop, crawled(acme, shop, depth=10, max_pages=2)) == ["/", "/hours"]
    assert shop.asked == ["/robots.txt", "/", "/hours"]


def test_a_messy_site_gives_each_of_its_own_pages_once(acme, site):
    canvas = Canvas(pdf := BytesIO())
    canvas.drawString(72, 500, "The kettle holds two litres.")
    canvas.save()
    with Site() as other:
        links = [
            "/a#top",
            "/a#end",
            "/a?utm=1",
            "/old-a",
            "/gone",
            "/broken",
            "/away",
            "/logo.png",
            "/kettle.pdf",
        ]
        links += [
            "/staff/pay",
            "/to-staff",
            "/b?print=1",
            "/hidden",
            "/slash",
            "mailto:a@b.invalid",
            other.url,
        ]
        site.pages = {
            "/robots.txt": b"User-agent: *\nDisallow: /staff\nDisallow: /*?print=\n",
            "/": page("Welcome.", *links),
            **dict.fromkeys(["/a", "/a?utm=1"], page("We open at nine.")),
            "/old-a": redirect("/a"),
            "/broken": answer(500),
            "/away": redirect(other.url),
            "/to-staff": redirect("/staff/pay"),
            "/hidden": page("A draft.", head='<meta name="robots" content="noindex">'),
            "/slash": redirect("/slash/"),
            "/slash/": page("Parking is free."),
            "/kettle.pdf": pdf.getvalue(),
        }
        document = crawled(acme, site, max_pages=4)
        assert other.asked == []
    assert paths(site, document) == ["/", "/a", "/kettle.pdf", "/slash/"]
    assert served(document) == [
        "Welcome.",
        "We open at nine.",
        "The kettle holds two litres.",
        "Parking is free.",
    ]
    causes = {"/gone": "404", "/broken": "500", "/away": "another host", "/hidden": "noindex"}
    causes |= dict.fromkeys(["/staff/pay", "/to-staff", "/b?print=1"], "robots.txt")
    reasons = skipped(site, document)
    assert reasons.keys() == causes.keys()
    assert all(cause in reasons[path] for path, cause in causes.items())
    assert len(site.asked) == len(set(site.asked))
    assert not {"/logo.png", "/staff/pay", "/b?print=1"} & set(site.asked)


@pytest.mark.parametrize(
    ("robots", "code"),
    [
        (b"User-agent: Throughline\nDisallow: /\n", "website_processing_failed"),
        (answer(500), "file_download_failed"),
    ],
)
def test_nothing_is_fetched_if_robots_txt_forbids_it_or_is_failing(acme, shop, robots, code):
    shop.pages["/robots.txt"] = robots
    document = crawled(acme, shop)
    assert (document["error_message"], shop.asked) == (code, ["/robots.txt"])
    assert "robots.txt" in document["error_advice"]


def test_a_site_that_a_script_draws_ends_in_an_error_that_says_so(acme, site):
    site.pages = {"/": '<html><body><div id="app"></div><script>draw()</script></body></html>'}
    document = crawled(acme, site)
    assert (document["error_message"], "script" in document["error_advice"]) == ("file_empty", True)


def test_a_crawl_that_runs_out_of_time_keeps_what_it_has(acme, shop, monkeypatch):
    monkeypatch.setattr(crawling, "CRAWL_SECONDS", 0)
    document = crawled(acme, shop)
    assert (document["status"], paths(shop, document)) == ("ready", ["/"])
    assert "ended early" in skipped(shop, document)["/hours"]


def test_a_page_that_would_overfill_the_crawl_is_skipped_and_the_next_is_read_right(acme, shop, monkeypatch):
    monkeypatch.setattr(limits, "CRAWL_CHARACTERS", 100)
    shop.pages["/hours"] = page("</p><p>".join(f"On day {day} we open at nine." for day in range(20)))
    assert served(crawled(acme, shop)) == ["Welcome to the shop.", "Send it back within 30 days."]


def test_a_recrawl_serves_the_old_until_it_swaps_and_embeds_only_what_changed(acme, shop, embedded, traces):
    document = crawled(acme, shop)
    before = served(document)
    shop.pages["/returns"] = page("Send it back within a fortnight.")
    del shop.pages["/hours/winter"]
    ok(acme.post(f"{path_of(document)}/recrawl"))
    assert served(document) == before
    embedded.clear()
    again = loaded(acme, document)
    assert embedded == ["Send it back within a fortnight."]
    assert served(document) == [*before[:2], *embedded]
    assert (again["status"], again["crawl_count"], again["passage_count"]) == ("ready", 2, 3)
    assert traces.of("close early") == []


def test_a_recrawl_that_fails_leaves_the_old_passages_in_service(acme, shop):
    document = crawled(acme, shop)
    shop.pages["/"] = answer(500)
    again = recrawled(acme, document)
    assert (again["status"], again["crawl_count"]) == ("error", 1)
    assert again["crawled_urls"] == document["crawled_urls"]
    assert "nine" in ok(acme.post("/v2/documents/search", {"query": "when do you open?"}))["data"][0]["text"]


@pytest.mark.parametrize("link", ["/hours", "/moved"])
def test_a_page_that_is_down_during_a_recrawl_keeps_its_passages_and_those_behind_it(acme, shop, link):
    shop.pages |= {"/": page("Welcome to the shop.", link), "/moved": redirect("/hours")}
    document = crawled(acme, shop)
    before = served(document)
    shop.pages["/hours"] = answer(500)
    again = recrawled(acme, document)
    assert (again["status"], served(document)) == ("ready", before)
    assert "kept" in skipped(shop, again)["/hours"]


def test_a_site_that_forbids_keeping_its_pages_fails_with_that_reason(acme, site):
    site.pages = {"/": page("Staff only.", head='<meta name="robots" content="noindex">')}
    document = crawled(acme, site)
    assert document["error_message"] == "website_processing_failed"
    assert "noindex" in document["error_advice"]


def test_a_crawl_of_a_presigned_file_cites_it_without_the_signature(acme, site):
    site.pages = {"/terms.txt?signature=abc": b"Refunds take a week."}
    crawled(acme, site, "/terms.txt?signature=abc")
    assert DocumentPassage.objects.get().url == f"{site.url}/terms.txt"
