"""Adding documents through the API, and loading them as the workers would."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from memory.documents.worker import load_documents
from memory.models import DocumentPassage
from tests.support.api import ok


def upload(api, content, name="notes.txt", **fields):
    form = {"file": SimpleUploadedFile(name, content), **fields}
    return Client(headers={"x-api-key": api.secret}).post("/v2/documents", form)


def add(api, **fields):
    return ok(api.post("/v2/documents", fields))


def path_of(document):
    return f"/v2/documents/{document['document_id']}"


def loaded(api, document):
    """The document as it is once the workers have done what is due."""
    load_documents()
    return ok(api.get(path_of(document)))


def served(document):
    return [each.text for each in DocumentPassage.objects.served().filter(document=document["document_id"])]
