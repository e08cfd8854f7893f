"""The product's settings, on a home that goes away afterwards."""

import atexit
import os
import shutil
import tempfile

_home = os.environ["FLOORTRACE_HOME"] = tempfile.mkdtemp(prefix="floortrace-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)

from floortrace.settings import *  # noqa: E402, F403
from floortrace.settings import DATABASES, HOME  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would list every static file

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that threads and child processes share it.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
