from django.urls import include, path, re_path
from django.views.generic import RedirectView

from portal.common import branding

brand = [
    path("<uuid:account_id>/logo-<slug:version>.png", branding.logo, name="logo"),
    re_path(r"^accent-(?P<colour>[0-9a-f]{6})\.css$", branding.accent, name="accent"),
]

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="console:overview"), name="home"),
    path("", include("portal.signin.urls")),
    path("", include("portal.console.urls")),
    path("", include("portal.center.urls")),
    path("brand/", include((brand, "brand"))),
]
