"""The `throughline` command, which is also `manage.py`."""

import os
import sys

from django import db
from django.core.management import execute_from_command_line

from config.errors import SetupError, database_advice, is_outage


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    try:
        execute_from_command_line(sys.argv)
    except SetupError as error:
        sys.exit(str(error))
    except db.Error as error:
        if not is_outage(error):
            raise
        sys.exit(database_advice(error))
    except KeyboardInterrupt:
        sys.exit(130)
