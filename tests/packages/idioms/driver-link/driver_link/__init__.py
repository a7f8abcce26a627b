import importlib

import torch  # noqa: F401


def native():
    return importlib.import_module("driver_link_cpp")
