"""Every setting, read from the environment. docs/operations.md lists the variables."""

import os
from pathlib import Path

import dj_database_url

BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIR = Path(os.environ.get("THROUGHLINE_DATA_DIR") or BASE_DIR / ".data")
MODELS_DIR = Path(os.environ.get("THROUGHLINE_MODELS_DIR") or BASE_DIR / ".cache" / "models")
SECRET_KEY = os.environ.get("THROUGHLINE_SECRET_KEY", "unset")
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
PUBLIC_URL = os.environ.get("THROUGHLINE_PUBLIC_URL", "").rstrip("/")

INSTALLED_APPS = [
    "config",
    "memory",
    "consolidation",
    "portal",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_q",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = ["django.middleware.security.SecurityMiddleware"]
ROOT_URLCONF = "config.urls"
DATABASES = {"default": dj_database_url.config(default="postgres:///throughline")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_TZ = True
TIME_ZONE = "UTC"
STATIC_URL = "/static/"

Q_CLUSTER = {"name": "throughline", "orm": "default", "timeout": 900, "retry": 3600}

EMBEDDER = os.environ.get("THROUGHLINE_EMBEDDER", "Xenova/all-MiniLM-L6-v2")
MODEL = os.environ.get("THROUGHLINE_MODEL", "")
