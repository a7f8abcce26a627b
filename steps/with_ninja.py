"""Runs a script with torch's builds held to ninja: with_ninja.py SCRIPT ARGUMENT...

A unity build is made in ninja's build file, and some packages tell torch to do without one.
"""

import importlib
import os
import runpy
import sys

if __name__ == "__main__":
    del sys.argv[0]
    sys.path[0] = os.path.dirname(sys.argv[0])  # so that no step program shadows a module of the project
    extension = importlib.import_module("torch.utils.cpp_extension").BuildExtension
    given = extension.__init__
    extension.__init__ = lambda *values, **options: given(*values, **options | {"use_ninja": True})
    runpy.run_path(sys.argv[0], run_name="__main__")
