"""Runs one of the programs in wrappers/, with this folder on its path too: wrap.py NAME ARGUMENT..."""

import os
import runpy
import sys

if __name__ == "__main__":
    sys.path.insert(0, os.path.join(os.path.dirname(__file__), "wrappers"))
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
