"""Write the stored archive again: python -m tests.site.exchange.remake_archive

Once its format has been released, leave the file as it is: it shows that old archives still open.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

STORED = Path(__file__).with_name("format-1.calibrant.zip")


def main():
    with TemporaryDirectory() as folder:
        os.environ.update(
            CALIBRANT_DATA=folder,
            DATABASE_URL="",
            REDIS_URL="",
            DJANGO_SETTINGS_MODULE="elicitation_site.settings",
        )
        import django
        from django.core.management import call_command
        from django.db import connection, transaction

        django.setup()
        call_command("migrate", verbosity=0)

        from elicitation_site.accounts.models import User
        from elicitation_site.exchange.archive import write_archive
        from tests.site.exchange.full_panel import make_full_panel

        # Never committed, so that no job is sent to a broker.
        with transaction.atomic():
            user = User.objects.create(email="facilitator@example.org", name="The facilitator")
            STORED.write_bytes(write_archive(make_full_panel(user)))
            transaction.set_rollback(True)
        connection.close()


if __name__ == "__main__":
    main()
