import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.service import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
OURS = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
DECLARED = {
    canonicalize_name(each.name): each for each in map(Requirement, PROJECT["project"]["dependencies"])
}
ONLY_FOR_TYPES = {"django_stubs_ext"}


def imported():
    for path in (path for package in OURS for path in (CHECKOUT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_package_that_is_imported_is_declared():
    providers = packages_distributions()
    outside = set(imported()) - sys.stdlib_module_names - set(OURS) - ONLY_FOR_TYPES
    undeclared = [
        name for name in outside if DECLARED.keys().isdisjoint(map(canonicalize_name, providers[name]))
    ]
    assert undeclared == []


@pytest.mark.parametrize("file", ["requirements.txt", "requirements-dev.txt"])
def test_every_declared_package_is_pinned_within_its_range(file):
    # A line that names an index or a URL is no requirement, or has no version, and fails here too.
    pins = [Requirement(line) for line in (CHECKOUT / file).read_text().splitlines()]
    versions = [(canonicalize_name(pin.name), next(iter(pin.specifier)).version) for pin in pins]
    assert DECLARED.keys() <= dict(versions).keys()
    assert [
        name for name, version in versions if name in DECLARED and version not in DECLARED[name].specifier
    ] == []


@pytest.mark.parametrize(("name", "version"), [("pydantic", "2.0"), ("django-q2", "1.12")])
def test_a_version_that_is_broken_or_whose_internals_are_unknown_is_not_admitted(name, version):
    assert version not in DECLARED[name].specifier
