"""The OpenAPI document, and a page to try it from that makes no outside request."""

from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

schema_view = SpectacularJSONAPIView.as_view(authentication_classes=())
docs_view = SpectacularSwaggerSplitView.as_view(url_name="api:schema", authentication_classes=())
