import atexit
import os
import shutil
import tempfile

# DATABASE_URL is left alone: it is how the site's tests run on PostgreSQL.
_data = tempfile.mkdtemp(prefix="calibrant-tests-")
atexit.register(shutil.rmtree, _data, ignore_errors=True)
os.environ.update(SECRET_KEY="only-for-tests", CALIBRANT_DATA=_data)
for _name in ("REDIS_URL", "SITE_URL", "EMAIL_URL"):
    os.environ.pop(_name, None)

from elicitation_site.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
WHITENOISE_USE_FINDERS = True
STATIC_URL = "/static/"
STATIC_ROOT = None
