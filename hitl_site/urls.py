from django.contrib import admin
from django.urls import include, path

from reviews.api import health
from reviews.api.app import api, unknown_path
from reviews.api.metrics import metrics
from reviews.triggers.views import receive
from reviews.web.audit import logins

admin.autodiscover()
logins.connect()

urlpatterns = [
    path("api/v1/", api.urls),
    path("api/v1/<path:rest>", unknown_path),
    path("hooks/<slug:name>", receive),
    path("healthz", health.alive),
    path("readyz", health.ready),
    path("metrics", metrics),
    path("admin/", admin.site.urls),
    path("", include("reviews.web.accounts.urls")),
    path("", include("reviews.web.audit.urls")),
    path("", include("reviews.web.urls")),
]
