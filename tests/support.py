"""What tests need from outside the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = Path(os.environ.get("CALIBRANT_REFERENCE_DATA", ROOT.parent / "shared" / "data"))

needs_reference = pytest.mark.skipif(
    not REFERENCE.is_dir(),
    reason="the reference studies are not ours to ship: set CALIBRANT_REFERENCE_DATA",
)


def require(found, program, install):
    """Return `found`, or skip with the command that installs the program. CI fails instead."""
    if found:
        return found
    stop = pytest.fail if os.environ.get("CALIBRANT_REQUIRE_PROGRAMS") else pytest.skip
    return stop(f"{program} is missing: {install}")
