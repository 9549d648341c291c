"""An uploaded file's stay in the database, until a worker has imported it.

Nothing in it has been screened, so it is encrypted, and it is deleted as soon as the import ends.
"""

import zlib
from collections.abc import Iterator
from functools import partial
from typing import IO

from cryptography.fernet import InvalidToken
from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, Value

from config.task_queue import wake
from memory import limits
from memory.access.ciphers import cipher_for
from memory.db.transactions import atomic
from memory.models import Account, Import, ImportRecord, Pal, Participant, Store, UploadChunk
from memory.screening.secrets import mask_text
from memory.text.cleaning import clean, shorten

CHUNK_BYTES = 1024 * 1024
_PURPOSE = "memory.uploads"


def save_upload(job: Import, file: IO[bytes], request: bytes) -> None:
    """Call it in the transaction that begins the import."""
    cipher = cipher_for(_PURPOSE)
    file.seek(0)
    for number, chunk in enumerate(iter(partial(file.read, CHUNK_BYTES), b"")):
        job.chunks.create(number=number, encrypted=cipher.encrypt(zlib.compress(chunk, 1)).decode())
    job.encrypted_request = cipher.encrypt(request).decode()
    job.save(update_fields=["encrypted_request"])
    wake("memory.imports.uploads.start_importer")


def request_of(job: Import) -> bytes:
    """Raises InvalidToken if the secret key has changed since."""
    return cipher_for(_PURPOSE).decrypt(job.encrypted_request)


def chunks_of(job: Import) -> Iterator[bytes]:
    cipher = cipher_for(_PURPOSE)
    for id in list(job.chunks.order_by("number").values_list("id", flat=True)):
        for encrypted in job.chunks.filter(id=id).values_list("encrypted", flat=True):
            yield zlib.decompress(cipher.decrypt(encrypted))


def count_attempt(job: Import) -> None:
    job.attempts += 1
    Import.objects.filter(id=job.id).update(attempts=job.attempts)


@atomic
def drop_upload(job: Import) -> None:
    Import.objects.filter(id=job.id).update(encrypted_request="")
    UploadChunk.objects.filter(job=job.id).delete()


def encrypt_name(file_name: str) -> str:
    name = shorten(mask_text(clean(file_name)), limits.NAME_CHARACTERS)
    return cipher_for(_PURPOSE).encrypt(name.encode()).decode() if name else ""


def file_name_of(job: Import) -> str:
    """Empty if it has been dropped, or the secret key has changed since."""
    try:
        return cipher_for(_PURPOSE).decrypt(job.encrypted_name).decode()
    except InvalidToken:
        return ""


def drop_file_names(account: Account, stores: QuerySet[Store]) -> None:
    """Those of the files that went into these stores, and of any that may be about anyone."""
    ids = [id for store in stores.only("former_ids") for id in store.all_ids]
    theirs = Q(id__in=ImportRecord.objects.filter(store_id__in=ids).values("job"))
    placed = Exists(ImportRecord.objects.filter(job=OuterRef("id"), store_id__isnull=False))
    named = account.imports.exclude(encrypted_name="")
    named.filter(theirs | ~Q(placed) | ~Q(state=Import.State.FINISHED)).update(encrypted_name="")


def keep_out_of_imports(person: Participant, pal: Pal | None = None) -> None:
    """The person is being erased, so no import that has begun may save anything more of theirs."""
    running = person.account.imports.filter(state=Import.State.RUNNING)
    for tag in (person.tag, *person.former_tags):
        longer = Func(F("erased_people"), Value(_digest(person.account, tag)), function="array_append")
        (running.filter(pal=pal) if pal else running).update(erased_people=longer)


def was_erased_during(job: Import, tag: str) -> bool:
    return Import.objects.filter(id=job.id, erased_people__contains=[_digest(job.account, tag)]).exists()


def _digest(account: Account, tag: str) -> str:
    return account.keyed_hash("erased during an import", tag)
