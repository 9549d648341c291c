"""Installing conda-forge's PostgreSQL and pgvector."""

import asyncio
import os
import pwd
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

from config.errors import SetupError
from config.locks import lock

VERSION = 18
PACKAGES = [f"postgresql {VERSION}.*", "pgvector >=0.8"]
SYSTEM_CACHE = Path("/var/cache/throughline")


def server_user() -> pwd.struct_passwd | None:
    """Whom the server runs as, if not us: PostgreSQL refuses root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def open_to_all(folder: Path) -> bool:
    return all(each.stat().st_mode & stat.S_IXOTH for each in (folder, *folder.parents) if each.exists())


def program(name: str, cache_dir: Path) -> Path:
    """The path of one of PostgreSQL's programs, which are installed if need be."""
    if server_user() and not open_to_all(cache_dir):
        cache_dir = SYSTEM_CACHE
    prefix = cache_dir / f"postgresql-{VERSION}"
    if not _is_installed(prefix):
        try:
            _install_once(prefix)
        except OSError as error:
            raise SetupError(
                f"PostgreSQL cannot be installed in {cache_dir} ({error.strerror}): "
                "set THROUGHLINE_CACHE_DIR to another folder, or DATABASE_URL to your own server."
            ) from error
    return prefix / "bin" / name


def _is_installed(prefix: Path) -> bool:
    # The programs have their own path compiled in, so a folder that was moved is installed again.
    marker = prefix / "installed-at"
    return marker.exists() and marker.read_text() == str(prefix)


def _install_once(prefix: Path) -> None:
    if not prefix.parent.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        prefix.parent.chmod(0o755)
    with lock(prefix.with_suffix(".lock")):
        if _is_installed(prefix):
            return
        print(f"Installing PostgreSQL {VERSION} with pgvector in {prefix}", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        # In a process of its own, because the installer's threads would not survive a later fork.
        command = [sys.executable, "-m", __name__, str(prefix)]
        result = subprocess.run(
            command, cwd=Path(__file__).parents[2], umask=0o022, capture_output=True, text=True
        )
        if not _is_installed(prefix):
            cause = " ".join(result.stdout.split())[:300] or f"exit status {result.returncode}"
            raise SetupError(
                f"PostgreSQL could not be installed from conda-forge ({cause}): "
                "check the network, or set DATABASE_URL to your own PostgreSQL with pgvector."
            )


async def _download(prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        records = await solve(
            ["conda-forge"],
            PACKAGES,
            gateway=Gateway(cache_dir=Path(scratch, "index")),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(records, prefix, cache_dir=Path(scratch, "packages"), show_progress=False)
    (prefix / "installed-at").write_text(str(prefix))


if __name__ == "__main__":
    try:
        asyncio.run(_download(Path(sys.argv[1])))
    except Exception as error:
        print(error)
        sys.exit(1)
