from django.urls import path

from portal.console.knowledge import adding, attaching, documents, listing, trial

_DOCUMENT = "console/knowledge/<uuid:document_id>"

urlpatterns = [
    path("console/knowledge", listing.documents, name="knowledge"),
    path("console/knowledge/progress", listing.progress, name="knowledge_progress"),
    path("console/knowledge/try", trial.try_question, name="knowledge_try"),
    path("console/knowledge/upload", adding.upload, name="document_upload"),
    path("console/knowledge/text", adding.paste, name="document_paste"),
    path("console/knowledge/url", adding.fetch_url, name="document_fetch"),
    path(_DOCUMENT, documents.document, name="document"),
    path(f"{_DOCUMENT}/passages/<uuid:digest>", documents.passage, name="passage"),
    path(f"{_DOCUMENT}/edit", documents.edit, name="document_edit"),
    path(f"{_DOCUMENT}/recrawl", documents.recrawl, name="document_recrawl"),
    path(f"{_DOCUMENT}/retry", documents.retry, name="document_retry"),
    path(f"{_DOCUMENT}/delete", documents.delete, name="document_delete"),
    path(f"{_DOCUMENT}/attach", attaching.attach, name="document_attach"),
    path(f"{_DOCUMENT}/detach/<str:pal_id>", attaching.detach, name="document_detach"),
    path("console/pals/<str:pal_id>/knowledge", attaching.of_pal, name="pal_knowledge"),
]
