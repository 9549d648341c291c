from django.urls import URLPattern, URLResolver, include, path

urlpatterns: list[URLPattern | URLResolver] = [
    path("v2/", include("memory.api.urls")),
    path("", include("config.monitoring")),
    path("", include("portal.urls")),
]

handler400 = "portal.common.http.bad_request"
