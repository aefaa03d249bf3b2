"""What settings.py reads from the disk."""

import secrets
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

PACKAGES_WITH_SCRIPTS = ("plotly", "django-htmx", "djangorestframework", "drf-spectacular-sidecar")


def stored_secret(folder: Path) -> str:
    """The install's secret key, made at first use."""
    path = folder / "secret-key"
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(48))
        draft.replace(path)
    return path.read_text().strip()


def static_version(folder: Path) -> str:
    """Changes with any static file. It is part of their address, so browsers keep them for good."""
    digest = sha256(" ".join(map(version, PACKAGES_WITH_SCRIPTS)).encode())
    for path in sorted(folder.rglob("*.*")):
        digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:12]
