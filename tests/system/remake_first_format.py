"""Write the stored data folder again: python -m tests.system.remake_first_format

Once its format has been released, leave the file as it is: it shows that old installs still open.
"""

import os
from pathlib import Path
from zipfile import ZIP_LZMA, ZipFile

import django
from django.conf import global_settings, settings
from django.core.management import call_command
from django.db import connection
from django.test import override_settings

STORED = Path(__file__).with_name("first-format-data.zip")
PASSWORD = "plaice and turbot"


def main():
    os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", DATABASE_URL="")
    django.setup()
    call_command("migrate", verbosity=0)

    from tests.site.access.world import build

    facilitator = build("stored").facilitator
    with override_settings(PASSWORD_HASHERS=global_settings.PASSWORD_HASHERS):
        facilitator.set_password(PASSWORD)
    facilitator.save()
    connection.cursor().execute("VACUUM")
    connection.close()
    with ZipFile(STORED, "w", ZIP_LZMA) as folder:
        folder.write(settings.DATA_DIR / "calibrant.db", "calibrant.db")


if __name__ == "__main__":
    main()
