"""The real settings, on a data folder of the tests' own and deaf to the developer's environment."""

import os
from pathlib import Path

for name in list(os.environ):
    if name.startswith(("THROUGHLINE_", "OPENAI_")) or name == "DATABASE_URL":
        del os.environ[name]
os.environ["THROUGHLINE_DATA_DIR"] = str(Path(__file__).resolve().parent.parent / ".cache" / "test-data")

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

# Several test runs can share the server.
DATABASES["default"]["TEST"] = {"NAME": f"test_{os.getpid()}"}
DATABASES["default"]["OPTIONS"]["options"] = "-c synchronous_commit=off"
# The live server's threads would leave their connections open.
DATABASES["default"]["CONN_MAX_AGE"] = 0

# Otherwise every test client would list all the static files.
WHITENOISE_AUTOREFRESH = True
