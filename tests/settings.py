import os
import tempfile

os.environ.setdefault("SECRET_KEY", "only-for-tests")
os.environ.setdefault("CALIBRANT_DATA", tempfile.mkdtemp(prefix="calibrant-tests-"))

from elicitation_site.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
WHITENOISE_USE_FINDERS = True
STATIC_URL = "/static/"
STATIC_ROOT = None
