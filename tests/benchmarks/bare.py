"""A DRF view that makes one query, with no middleware and no key: the yardstick for the floor."""

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.urls import path

settings.ROOT_URLCONF = __name__
settings.REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
}
django.setup()
settings.MIDDLEWARE = []  # Only now: allauth will not load without its own.
application = WSGIHandler()

from rest_framework.decorators import api_view  # noqa: E402
from rest_framework.response import Response  # noqa: E402

from memory.models import Pal  # noqa: E402


@api_view()
def pal(request, pal_id):
    return Response({"name": Pal.objects.get(public_id=pal_id).name})


urlpatterns = [path("<pal_id>", pal)]
