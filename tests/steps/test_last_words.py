"""What a summary quotes of a failed command, and whom it blames."""

import pytest

import last_words
import step

TRACEBACK = 'Traceback (most recent call last):\n  File "setup.py", line 1, in <module>\n    raise it\n'
NINJA = f"ninja: build stopped\n{TRACEBACK}RuntimeError: Error compiling objects for extension"
PROBE = "wheelyard: ran: g++ -c probe.cpp\nprobe.cpp:1:1: error: no OpenMP\n"
CMAKE = "CMake Error at a:3 (message):\n  No GLM\n\nCall Stack (most recent call first):\n"


@pytest.mark.parametrize(
    "log, words",
    [
        (
            f"{PROBE}FAILED: a.o\n/work/src/a.cu(3): error: one\na.cu(4): error: two\n{NINJA}",
            "a.cu(3): error: one",
        ),
        (f"{PROBE}wheelyard: ran: g++\na.c:1:2: error: x\nerror: command 'g++' failed", "a.c:1:2: error: x"),
        (f"{PROBE}{TRACEBACK}KeyError: 'width'\n", "KeyError: 'width'"),
        (f"{TRACEBACK}own.Refusal:\nneeds a\n  licence\n", "own.Refusal: needs a licence"),
        (
            f"{CMAKE}-- Configuring incomplete\n{TRACEBACK}Exception: no",
            "CMake Error at a:3 (message): No GLM",
        ),
        ("/opt/bin/a-ld: cannot find -lz\ncollect2: error: ld returned 1", "/opt/bin/a-ld: cannot find -lz"),
        (f"sh: 1: swig: not found\n{TRACEBACK}subprocess.CalledProcessError: 127", "sh: 1: swig: not found"),
        ("\x1b[31mfatal: no https://me:secret@example.org/a\x1b[0m\n\n", "fatal: no https://example.org/a"),
        ("", ""),
    ],
)
def test_the_words_are_those_of_the_failure_and_not_of_what_reports_it(log, words):
    assert last_words.of(log) == words
    assert not last_words.toolchain_fault(log)


@pytest.mark.parametrize(
    "log, is_fault",
    [
        ("a.cpp:3:1: internal compiler error: in tsubst, at cp/pt.cc:1", True),
        ("nvcc error   : 'cicc' died due to signal 11 (Invalid memory reference)", True),
        ("ld: /work/cuda/lib64/libcublas.so: error adding symbols: file in wrong format", True),
        ('Traceback (most recent call last):\n  File "/step/wrap.py", line 9\nKeyError: 1', True),
        ("ld: /work/src/prebuilt/liba.so: error adding symbols: file in wrong format", False),
        ("nvcc error   : 'cicc' died due to signal 9 (Kill signal)", False),
        ("a.cpp:1:1: error: expected ;\na.cpp:3:1: internal compiler error: in tsubst", False),
    ],
)
def test_the_toolchain_is_blamed_for_its_own_faults_alone(log, is_fault):
    assert bool(last_words.toolchain_fault(f"FAILED: a.o\n{log}\n{NINJA}")) == is_fault


@pytest.mark.parametrize(
    "script, message",
    [
        ("echo 'a.c:1:1: error: x'; seq 9999; exit 1", "trying failed: a.c:1:1: error: x"),
        ("echo no such thing; exit 3", "trying failed with exit status 3: no such thing"),
        ("kill -SEGV $$", "trying failed on signal 11 (Segmentation fault)"),
    ],
)
def test_a_command_s_error_quotes_it(script, message):
    with pytest.raises(step.StepError) as raised:
        step.run("trying", ["sh", "-c", script], quiet=True)
    assert str(raised.value) == message
