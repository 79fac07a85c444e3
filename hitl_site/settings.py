import os
from ipaddress import ip_network
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from hitl_site import variables
from hitl_site.folders import data_dir, generated_secret

DATA_DIR = data_dir()
GRAPHS_CONFIG = Path(os.environ.get("HITL_CONFIG") or "langgraph.json").expanduser().absolute()
SITE_URL = (os.environ.get("HITL_URL") or "http://127.0.0.1:8000").rstrip("/")
SECRET_KEY = os.environ.get("HITL_SECRET_KEY") or generated_secret(DATA_DIR, "secret-key")
STEP_LIMIT = variables.number("HITL_STEP_LIMIT", 1000)
RATE_LIMIT = variables.number("HITL_RATE_LIMIT", 60_000)
METRICS_TOKEN = variables.text("HITL_METRICS_TOKEN")
try:
    OUTBOUND_ALLOW = [ip_network(each) for each in os.environ.get("HITL_OUTBOUND_ALLOW", "").replace(",", " ").split()]
except ValueError as error:
    raise ImproperlyConfigured(f"HITL_OUTBOUND_ALLOW must list networks like 10.1.0.0/16: {error}.") from None

_site = urlsplit(SITE_URL)
if _site.scheme not in ("http", "https") or not _site.hostname or _site.path:
    raise ImproperlyConfigured(f"HITL_URL must be like https://console.example.com, with no path, not {SITE_URL!r}.")

# A wheel carries the templates and static files inside this package. A checkout has them beside it.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").exists() else _package.parent

DEBUG = False
ROOT_URLCONF = "hitl_site.urls"
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "hitl_site",
    "django.contrib.admin.apps.SimpleAdminConfig",  # The URLs load the admin, so that only web processes do.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "allauth.usersessions",
    "ninja",
    "pgtrigger",
    "procrastinate.contrib.django",
    # Last, so that its admin can take out what the others put in.
    "reviews",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.middleware.common.CommonMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "reviews.web.middleware.RefusalMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["reviews.web.tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
SERVESTATIC_USE_FINDERS = True

PRIVATE_DATABASE = not os.environ.get("HITL_DATABASE_URL")
try:
    # libpq's own reading, so that any URL which works with psql works here.
    _libpq: dict[str, Any] = psycopg.conninfo.conninfo_to_dict(os.environ.get("HITL_DATABASE_URL") or "dbname=hitl")
    _name = _libpq.pop("dbname")
except (psycopg.ProgrammingError, KeyError):
    raise ImproperlyConfigured("HITL_DATABASE_URL must be like postgresql://user:password@host:5432/name.") from None
DATABASES = {
    "default": {
        "ENGINE": "hitl_site.database",
        "NAME": _name,
        "OPTIONS": {
            "connect_timeout": 3,
            # A database that vanishes without a word is noticed in seconds, and not in hours.
            "keepalives_idle": 5,
            "keepalives_interval": 2,
            "tcp_user_timeout": 10_000,
            **_libpq,
            # A frozen process must not keep a thread's row locked.
            "options": f"-c idle_in_transaction_session_timeout=8s {_libpq.get('options', '')}",
            # Django's own cursors bind on the client, so this prepares only what reviews.prepared runs.
            "prepare_threshold": 0,
            "pool": {"min_size": 1, "max_size": 10, "timeout": 3, "reconnect_timeout": 1},
        },
    }
}

CHANNEL_LAYERS = {"default": {"BACKEND": "reviews.live.layer.PostgresLayer"}}
# Shared by all web processes, so that the login throttle is too.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "hitl_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

AUTH_USER_MODEL = "reviews.User"
AUTHENTICATION_BACKENDS = ["reviews.web.accounts.adapters.Backend"]
AUTH_PASSWORD_VALIDATORS = [{"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"}]
ACCOUNT_ADAPTER = "reviews.web.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_DEFAULT_HTTP_PROTOCOL = _site.scheme
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_AGE = variables.number("HITL_SESSION_HOURS", 24) * 3600

TOTP_REQUIRED = variables.choice("HITL_TOTP", "optional", "required") == "required"
MFA_ADAPTER = "reviews.web.accounts.adapters.TwoFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "HITL Console"
# A code that was right when its owner began to type it.
MFA_TOTP_TOLERANCE = 1

OIDC = variables.single_sign_on()
SOCIALACCOUNT_ADAPTER = "reviews.web.accounts.sso.ProviderAdapter"

MAIL_SERVER = variables.mail_server()
MAIL_FROM = variables.text("HITL_EMAIL_FROM")
CHATS = variables.chats()
DIGEST_SECONDS = variables.number("HITL_DIGEST_SECONDS", 30, least=0)

ALLOWED_HOSTS = [f"[{_site.hostname}]" if ":" in _site.hostname else _site.hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _site.scheme == "https"
# Behind proxies, the login throttle and the audit log need the visitor's address. Without any, the headers are lies.
ALLAUTH_TRUSTED_PROXY_COUNT = variables.number("HITL_PROXIES", 0, least=0)
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if ALLAUTH_TRUSTED_PROXY_COUNT else None
# Cookies ignore ports, so Django's default names would clash with any other Django site on this host.
SESSION_COOKIE_NAME = "hitl_session"
CSRF_COOKIE_NAME = "hitl_csrf"
# The server limits each body as it arrives.
DATA_UPLOAD_MAX_MEMORY_SIZE = None
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

_log_level = variables.choice("HITL_LOG_LEVEL", "warning", "info", "debug")
_log_as_json = variables.choice("HITL_LOG_FORMAT", "text", "json") == "json"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "ours": {"()": "hitl_site.logs.Formatter", "as_json": _log_as_json, "error_text": _log_level == "debug"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "ours"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "reviews": {"level": _log_level.upper()},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "procrastinate": {"level": "ERROR"},
        "psycopg.pool": {"level": "ERROR"},
    },
}
