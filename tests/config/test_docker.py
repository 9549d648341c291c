"""What can be checked of the Docker files with no engine."""

import os
import subprocess
import sys
import tomllib

import yaml
from django.core.management import get_commands, load_command_class

from tests.support.service import CHECKOUT


def test_the_image_is_given_all_that_the_wheel_is_built_from_and_no_data():
    wheel = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"][
        "wheel"
    ]
    rules = [
        line for line in (CHECKOUT / ".dockerignore").read_text().splitlines() if not line.startswith("#")
    ]
    assert rules[0] == "*"
    assert {f"!{folder}" for folder in [*wheel["packages"], *wheel["force-include"]]} <= set(rules)


def test_each_service_runs_a_command_that_exists_with_options_that_it_takes():
    compose = yaml.safe_load((CHECKOUT / "compose.yaml").read_text().replace("${WEB_PORT:-8000}", "8000"))
    parts = {}
    for service in ("prepare", "web", "workers"):
        program, name, *arguments = compose["services"][service]["command"]
        parser = load_command_class(get_commands()[name], name).create_parser(program, name)
        parts[service] = vars(parser.parse_args(arguments)).get("only")
    assert parts == {"prepare": None, "web": "web", "workers": "workers"}


def test_the_embedder_is_fetched_with_no_database_and_a_failure_stops_the_build(tmp_path, settings):
    def fetch(folder):
        variables = {
            "DJANGO_SETTINGS_MODULE": "config.settings",
            "DATABASE_URL": f"postgres:///none?host={tmp_path}",
            "THROUGHLINE_DATA_DIR": str(tmp_path),
            "THROUGHLINE_MODELS_DIR": str(folder),
            "THROUGHLINE_EMBEDDER": "",
            "HF_HUB_OFFLINE": "1",
        }
        command = [sys.executable, CHECKOUT / "manage.py", "fetchmodels"]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    assert fetch(settings.MODELS_DIR).returncode == 0
    failed = fetch(tmp_path / "empty")
    assert failed.returncode == 1
    assert "could not be loaded" in failed.stderr
