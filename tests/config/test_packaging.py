import re
import subprocess
import sys
import zipfile

import pytest

from tests.support.service import CHECKOUT, Service, eventually

PLACES = {name: name for name in ("config", "memory", "consolidation", "portal")} | {
    "templates": "portal/templates",
    "static": "portal/static",
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        yield archive


def test_the_wheel_holds_every_module_template_static_file_prompt_and_preset(wheel):
    wanted = {
        f"{place}/{path.relative_to(CHECKOUT / folder)}"
        for folder, place in PLACES.items()
        for path in (CHECKOUT / folder).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert wanted - set(wheel.namelist()) == set()


def test_a_first_start_from_the_wheel_serves_its_pages_and_learns_from_its_demo(wheel, tmp_path):
    wheel.extractall(tmp_path / "site")
    variables = {"PYTHONPATH": str(tmp_path / "site"), "THROUGHLINE_DEMO": "1"}
    with Service(tmp_path / "home", command=[sys.executable, "-m", "config"], **variables) as service:
        page = service.fetch(re.search(rf"Sign in +{service.url}(\S+)", service.log)[1])
        assets = re.findall(r'"(/static/[^"]+)"', page.text)
        assert {service.fetch(asset).status_code for asset in assets} == {200}

        curl = re.search(r"curl \S+ -H 'x-api-key: (\S+)' -d '(.*)'", service.log)

        def context():
            answer = service.fetch("/v2/conversations", "POST", headers={"x-api-key": curl[1]}, data=curl[2])
            return answer.json()["conversational_context"]

        eventually(lambda: service.fetch("/readyz").json()["runs"]["due"] == 0, 120)
        assert "Tansy" in context()
