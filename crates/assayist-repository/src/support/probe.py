"""Prints this interpreter's version, its path, the home of the user's own packages, and what it has to read."""

import os
import site
import sys

prefixes = (sys.prefix, sys.base_prefix, sys.base_exec_prefix)
folders = [os.path.join(prefix, name) for prefix in prefixes for name in ("bin", "lib", "lib64", "pyvenv.cfg")]
print(sys.version.split()[0], sys.executable, site.getuserbase(), site.getusersitepackages(), *folders, sep="\n")
