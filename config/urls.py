from django.urls import URLPattern, URLResolver, include, path

urlpatterns: list[URLPattern | URLResolver] = [
    path("", include("config.ops_urls")),
    path("", include("portal.urls")),
]
