"""Pages and the API write only by calling an action. This reads their source, so it needs no database."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

MODEL_WRITES = {"save", "create", "create_user", "update", "delete", "get_or_create", "update_or_create"}
BULK_WRITES = {"bulk_create", "bulk_update"}
RELATION_WRITES = {"add", "set", "remove", "clear"}
RAW_SQL = {"cursor", "execute", "executemany", "raw"}
METHODS = MODEL_WRITES | BULK_WRITES | RELATION_WRITES | RAW_SQL
# What actions use to write, to audit and to run SQL of their own.
FUNCTIONS = {"record", "insert", "fetch", "bump_revision", "apply_plan", "RawSQL"}

EXCEPTIONS = {
    "portal/console/settings/branding.py: picture.info.clear": "It drops an uploaded picture's metadata.",
    "portal/console/settings/branding.py: picture.save": "It encodes that picture in memory.",
}


def writes_in(source: str) -> list[str]:
    """The calls and imports by which the source could write to the database."""
    tree = ast.parse(source)
    collections = collections_in(tree)
    found = []
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(names=names):
                found += [alias.name for alias in names if alias.name in FUNCTIONS]
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in METHODS | FUNCTIONS:
                if ast.unparse(owner) not in collections:
                    found.append(ast.unparse(node.func))
    return found


def collections_in(tree: ast.AST) -> set[str]:
    """The names that hold a plain set, list or dict. Those have methods called `add` and `update` too."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case (
                ast.AnnAssign(target=ast.Name(id=name), annotation=ast.Subscript(value=ast.Name(id=kind)))
                | ast.arg(arg=name, annotation=ast.Subscript(value=ast.Name(id=kind)))
                | ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Name(id=kind)))
            ) if kind in ("set", "list", "dict"):
                names.add(name)
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Set() | ast.List() | ast.Dict()):
                names.add(name)
    return names


def test_no_page_and_no_api_module_writes_by_itself():
    paths = [*ROOT.glob("portal/**/*.py"), *ROOT.glob("memory/api/**/*.py")]
    found = {
        f"{path.relative_to(ROOT)}: {write}"
        for path in paths
        if path.parent not in (ROOT / "portal/actions", ROOT / "portal/migrations")
        for write in writes_in(path.read_text(encoding="utf-8"))
    }
    assert found == set(EXCEPTIONS), "Move the write to memory/actions or portal/actions."


@pytest.mark.parametrize(
    "source",
    [
        "store.save(update_fields=['paused'])",
        "store.pins.create(text=text)",
        "Store.objects.filter(id=store_id).update(paused=True)",
        "rows = store.pins.all()\nrows.update(hidden=True)",
        "def view(request, pin):\n    pin.delete()",
        "Turn.objects.bulk_create(turns)",
        "Turn.objects.bulk_update(turns, ['text'])",
        "Branding.objects.get_or_create(account=account)",
        "Branding.objects.update_or_create(account=account)",
        "conversation.groups.add(group)",
        "conversation.groups.set([])",
        "groups = conversation.groups\ngroups.remove(group)",
        "with connection.cursor() as cursor:\n    pass",
        "Store.objects.raw(sql)",
        "from memory.db.prepared import fetch as run",
        "audit.record(store, action, actor=actor)",
    ],
)
def test_a_write_is_caught(source):
    assert writes_in(source)


@pytest.mark.parametrize(
    "source",
    [
        "pin_memory(store, text, actor=actor)",
        "store.pins.filter(hidden=True).first()",
        "seen = set()\nseen.add(pin.id)",
        "context = {}\ncontext.update(page=page)",
    ],
)
def test_actions_reads_and_plain_collections_pass(source):
    assert not writes_in(source)
