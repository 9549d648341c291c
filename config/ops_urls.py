from django.urls import path

from config import ops_views

urlpatterns = [
    path("healthz", ops_views.health, name="health"),
    path("readyz", ops_views.readiness, name="readiness"),
    path("metrics", ops_views.metrics, name="metrics"),
]
