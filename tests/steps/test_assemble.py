"""How a layer is laid out, with real g++."""

import os
import subprocess

from assemble import date_headers


def preprocessed(site):
    command = ["g++", "-E", "-P", "-x", "c++", "-include", "one.h", "-include", "twin.h", os.devnull]
    return subprocess.check_output(command, cwd=site / "include")


def test_headers_preprocess_alike_whenever_they_were_unpacked(tmp_path):
    quick, slow = tmp_path / "quick", tmp_path / "slow"
    for site, times in ((quick, (100, 100)), (slow, (100, 101))):
        (site / "include").mkdir(parents=True)
        for name, time in zip(("one.h", "twin.h"), times, strict=True):
            (site / "include" / name).write_text("#pragma once\nnamespace at {}\n")
            os.utime(site / "include" / name, (time, time))
    assert preprocessed(quick) != preprocessed(slow)
    date_headers(quick)
    date_headers(slow)
    assert preprocessed(quick) == preprocessed(slow)
