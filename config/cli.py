"""The `throughline` command, which is also `manage.py`."""

import os
import sys

from django import db
from django.core.management import execute_from_command_line

from config.errors import SetupError, database_advice


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    try:
        execute_from_command_line(sys.argv)
    except SetupError as error:
        sys.exit(str(error))
    except db.Error as error:
        if advice := database_advice(error):
            sys.exit(advice)
        raise
    except KeyboardInterrupt:
        sys.exit(130)
