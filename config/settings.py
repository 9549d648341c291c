"""Every setting, read from the environment. docs/operations.md lists the variables."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from config import environment as env
from config import sign_in

# Folders. An installed package has its templates and static files inside `portal`.

BASE_DIR = Path(__file__).resolve().parent.parent
IN_CHECKOUT = (BASE_DIR / "manage.py").exists()
DATA_DIR = env.folder(
    "THROUGHLINE_DATA_DIR", BASE_DIR / ".data" if IN_CHECKOUT else Path("~/.local/share/throughline")
)
CACHE_DIR = env.folder(
    "THROUGHLINE_CACHE_DIR",
    BASE_DIR / ".cache" if IN_CHECKOUT and os.access(BASE_DIR, os.W_OK) else DATA_DIR / "cache",
)
# In memory where the system has such a folder, for the files that a full disk must not break.
MEMORY_DIR = Path("/dev/shm") if os.access("/dev/shm", os.W_OK) else DATA_DIR
MODELS_DIR = env.folder("THROUGHLINE_MODELS_DIR", CACHE_DIR / "models")

# Throughline

PUBLIC_URL = env.origin("THROUGHLINE_PUBLIC_URL")
EMBEDDER = os.environ.get("THROUGHLINE_EMBEDDER") or "Xenova/all-MiniLM-L6-v2"
EMBEDDER_URL = os.environ.get("THROUGHLINE_EMBEDDER_URL", "").strip()
EMBEDDER_KEY = os.environ.get("THROUGHLINE_EMBEDDER_KEY", "").strip()
MODEL = os.environ.get("THROUGHLINE_MODEL", "")
MODEL_WINDOW = env.number("THROUGHLINE_MODEL_WINDOW", 32_768)
MODEL_TIMEOUT = env.number("THROUGHLINE_MODEL_TIMEOUT", 180)
MODEL_CONCURRENCY = env.number("THROUGHLINE_MODEL_CONCURRENCY", 32)
MODEL_REPLY_TOKENS = env.number("THROUGHLINE_MODEL_REPLY_TOKENS", 25_000)
MODEL_REASONING_EFFORT = os.environ.get("THROUGHLINE_MODEL_REASONING_EFFORT", "").strip().lower()
ASK_SECONDS = env.number("THROUGHLINE_ASK_SECONDS", 20)
OPENAI_BASE_URL = os.environ.get("OPENAI_BASE_URL", "").strip()
OPENAI_API_KEY = os.environ.get("OPENAI_API_KEY", "").strip()
RATE_LIMIT = env.number("THROUGHLINE_RATE_LIMIT", 12_000)
HISTORY_DAYS = min(env.number("THROUGHLINE_HISTORY_DAYS", 90), 36_500)
IDLE_MINUTES = env.number("THROUGHLINE_IDLE_MINUTES", 30)
WEB_PROCESSES = env.number("THROUGHLINE_WEB_PROCESSES", 2)
METRICS_TOKEN = os.environ.get("THROUGHLINE_METRICS_TOKEN", "")
WEBHOOKS_ALLOW_PRIVATE = env.flag("THROUGHLINE_WEBHOOKS_ALLOW_PRIVATE", default=False)
DOCUMENTS_ALLOW_PRIVATE = env.flag("THROUGHLINE_DOCUMENTS_ALLOW_PRIVATE", default=False)
LOCAL_DATABASE = not os.environ.get("DATABASE_URL")
DEMO = LOCAL_DATABASE and env.flag("THROUGHLINE_DEMO", default=True)

# Django

INSTALLED_APPS = [
    "config",
    "memory",
    "consolidation",
    "portal",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "django_q",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "config.middleware.RequestMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "portal.common.middleware.PageMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
# Run by PageMiddleware, for everything but the API.
PAGE_MIDDLEWARE = [
    "csp.middleware.CSPMiddleware",
    "portal.common.middleware.never_stored",
    "django_htmx.middleware.HtmxMiddleware",
    "portal.second_press.once_per_press",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "portal.common.middleware.htmx_answers",
    "portal.common.middleware.readers_zone",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"] if IN_CHECKOUT else [],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "portal.common.http.page_context",
            ]
        },
    }
]
ROOT_URLCONF = "config.urls"
APPEND_SLASH = False
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 1024 * 1024
USE_TZ = True
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"] if IN_CHECKOUT else []
WHITENOISE_USE_FINDERS = True

# Security

DEBUG = False
SECRET_KEY = env.secret_key(DATA_DIR)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *env.words("THROUGHLINE_ALLOWED_HOSTS")]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Pages

FORM_RENDERER = "portal.common.forms.Renderer"
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English")]
LOCALE_PATHS = [BASE_DIR / "portal" / "locale"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

# Mail and sign-in

_mail = sign_in.mail_server()
SENDS_MAIL = bool(_mail.host)
EMAIL_HOST, EMAIL_PORT = _mail.host, _mail.port
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail.user, _mail.password
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp", _mail.scheme == "smtps"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = (
    os.environ.get("THROUGHLINE_MAIL_FROM") or f"throughline@{urlsplit(PUBLIC_URL).hostname or 'localhost'}"
)

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "console:overview"
SESSION_COOKIE_AGE = 7 * 24 * 3600
# Sign-in limits count by address, which behind a proxy is in X-Forwarded-For.
ALLAUTH_TRUSTED_PROXY_COUNT = (
    env.number("THROUGHLINE_PROXIES", 1) if os.environ.get("THROUGHLINE_PROXIES") else 0
)
ACCOUNT_ADAPTER = "portal.signin.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_LOGIN_BY_CODE_ENABLED = ACCOUNT_PASSWORD_RESET_BY_CODE_ENABLED = True
ACCOUNT_LOGIN_BY_CODE_TIMEOUT = ACCOUNT_PASSWORD_RESET_BY_CODE_TIMEOUT = 600
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_RATE_LIMITS = {"center_code": "20/m/ip,3/m/key,10/h/key"}
ACCOUNT_SESSION_REMEMBER = True
MFA_ADAPTER = "portal.signin.adapters.MfaAdapter"
MFA_TOTP_ISSUER = "Throughline"
MFA_TOTP_TOLERANCE = 1
# With no mail server, no address can be verified.
MFA_ALLOW_UNVERIFIED_EMAIL = True
SOCIALACCOUNT_ADAPTER = "portal.signin.adapters.SocialAdapter"
SOCIALACCOUNT_PROVIDERS = sign_in.identity_providers()

# Database, cache and queue

DATABASES = {"default": env.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    # In the database, so that limits hold across processes and machines.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "throughline_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    # django-q2 writes statistics twice a second.
    "local": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}
# A task only wakes a worker. Attempts, back-off and order are kept in our own rows.
Q_CLUSTER = {
    "name": "throughline",
    "orm": "default",
    "cache": "local",
    # With a language model, one worker makes the calls, and schedules and webhooks need another.
    "workers": max(env.number("THROUGHLINE_WORKERS", 2), 2 if MODEL else 1),
    "queue_limit": 1,
    "timeout": 900,
    "retry": 3600,
    "ack_failures": True,
    "max_attempts": 1,
    "save_limit": -1,
    "catch_up": False,
}

# Logs

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "config.logs.JsonFormatter"}},
    "filters": {"crashes": {"()": "config.logs.CrashesOnly"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "django.request": {"filters": ["crashes"]},
        "gunicorn.error": {"level": "WARNING", "propagate": True},
        **{name: {"level": "INFO"} for name in ("config", "memory", "consolidation", "portal")},
    },
}

# API

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["memory.api.authentication.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["memory.api.parsing.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "memory.api.parsing.AlwaysJson",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "memory.api.schema.Schema",
    "EXCEPTION_HANDLER": "memory.api.errors.handle",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Throughline",
    "DESCRIPTION": (
        "Long-term memory for conversational agents. To try a request, press Authorize and give an API key. "
        "The examples name the PAL `assistant`, which an admin key's first request creates."
    ),
    # The rest follow in alphabetical order.
    "TAGS": [{"name": "conversations"}, {"name": "memory-stores"}],
    "VERSION": "2",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "COMPONENT_SPLIT_PATCH": False,
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}
