import importlib


def load(major, minor):
    sm = max(n for n in (80, 90) if n <= 10 * major + minor)
    return importlib.import_module(f"{__name__}.sm{sm}._C")
