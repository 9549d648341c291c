"""Merging two tags through the API."""

from tests.support.api import ok

JANUARY, FEBRUARY, MARCH, APRIL = (f"2026-{month:02}-05T10:00:00Z" for month in range(1, 5))


def try_merge(api, from_tag="guest-7", into_tag="anna"):
    return api.post("/v2/participants/merge", {"from_tag": from_tag, "into_tag": into_tag})


def merge(api, *tags):
    return ok(try_merge(api, *tags))


def preview(api, from_tag="guest-7", into_tag="anna"):
    return ok(api.get("/v2/participants/preview-merge", from_tag=from_tag, into_tag=into_tag))


def changes(previewed, effect, *kinds):
    """The texts that a preview lists with this effect."""
    listed = (change for store in previewed["stores"] for change in store["changes"])
    return [c["text"] for c in listed if c["effect"] == effect and (not kinds or c["kind"] in kinds)]


def texts(items):
    return sorted(item["text"] for item in items)


def everything(api):
    """Every store of the account, as it would be exported."""
    stores = ok(api.get("/v2/memory-stores"))["data"]
    exports = (ok(api.get(f"/v2/memory-stores/{store['memory_store_id']}/export")) for store in stores)
    return stores, [export | {"exported_at": None} for export in exports]
