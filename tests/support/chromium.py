"""Finds Chromium for the browser tests. Run as a script, it installs one if there is none."""

import os
import shutil
import subprocess
import sys

NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]


def chromium_path():
    """The machine's own browser, or None, which to Playwright means the one that it installed."""
    return next(filter(None, map(shutil.which, NAMES)), None)


def install_from_debian():
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        return
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "update", "-qq"], env=environment)
    subprocess.run(["apt-get", "install", "-qq", "--no-install-recommends", "chromium"], env=environment)


if __name__ == "__main__":
    if not chromium_path():
        install_from_debian()
    if not chromium_path() and subprocess.call([sys.executable, "-m", "playwright", "install", "chromium"]):
        sys.exit(
            "No browser could be installed for the tests: install Chromium or Chrome, and put it on PATH."
        )
