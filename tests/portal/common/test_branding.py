import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from portal.common.branding import DARK, LIGHT, accent_tokens, brand_of, contrast, parse_colour
from tests.support.members import client_for, new_member


@pytest.fixture
def owner(db):
    return new_member()


def picture(size=(1000, 500), kind="JPEG", mode="RGB"):
    file = io.BytesIO()
    Image.new(mode, size).save(file, kind)
    return file.getvalue()


def save(owner, logo=None, **fields):
    files = {"logo": SimpleUploadedFile("logo.png", logo)} if logo else {}
    return client_for(owner).post("/console/settings/branding", {"accent": "#0A7D55"} | fields | files)


def test_the_brand_is_served_to_people_who_have_not_signed_in(owner, client):
    save(owner, picture() + b"trailing bytes", name="Lantern")
    brand = brand_of(owner.account)
    logo = client.get(brand.logo_url)
    assert brand.name == "Lantern"
    assert (logo["Content-Type"], Image.open(io.BytesIO(logo.content)).size) == ("image/png", (256, 128))
    assert b"trailing bytes" not in logo.content
    assert "--accent: #0a7d55;" in client.get(brand.stylesheet_url).text


def test_a_logo_stays_until_it_is_removed(owner, client):
    save(owner, picture())
    save(owner, name="Renamed")
    url = brand_of(owner.account).logo_url
    assert client.get(url).status_code == 200
    save(owner, remove_logo="on")
    assert client.get(url).status_code == 404
    assert brand_of(owner.account).logo_url == ""


@pytest.mark.parametrize(
    ("logo", "cause"),
    [
        pytest.param(b"<svg xmlns='http://www.w3.org/2000/svg'/>", "not a PNG", id="svg"),
        pytest.param(picture(kind="PNG")[:200], "not a PNG", id="cut off"),
        pytest.param(picture((5000, 5000), "PNG", "1"), "4,096 by 4,096", id="huge"),
        pytest.param(b"x" * 2_200_000, "larger than 2 MB", id="heavy"),
    ],
)
def test_a_bad_logo_is_refused_with_its_cause(owner, logo, cause):
    page = save(owner, logo, name="Typed name").text
    assert cause in page
    assert 'value="Typed name"' in page
    assert brand_of(owner.account).name == owner.account.name


def test_an_accent_is_only_ever_a_colour(owner):
    assert save(owner, accent="red; } body { display: none").context["form"].errors.keys() == {"accent"}


def test_contrast_matches_the_published_formula():
    assert contrast(parse_colour("#000000"), parse_colour("#ffffff")) == pytest.approx(21)
    assert contrast(parse_colour("#767676"), parse_colour("#ffffff")) == pytest.approx(4.54, abs=0.01)


@settings(derandomize=True, deadline=None)
@given(st.tuples(*[st.integers(0, 255)] * 3), st.sampled_from([LIGHT, DARK]))
def test_any_accent_leaves_text_readable(accent, theme):
    tokens = accent_tokens(accent, *theme)
    assert contrast(tokens["on-accent"], tokens["accent"]) >= 4.5
    assert all(contrast(tokens["accent-ink"], ground) >= 4.5 for ground in (*theme, tokens["accent-soft"]))
