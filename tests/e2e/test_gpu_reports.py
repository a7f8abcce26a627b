"""What the yard asks of a machine with a GPU, and what it makes of the reports."""

import json

import jsonschema
import pytest

from support.patience import wait_for
from support.program import Wheelyard
from support.reporting import A10, CHECKS, DEMO, GPU_TEST, H100, PLAIN, ReportedYard, matrix, report
from support.stock import sql
from support.wheels import make_wheel


@pytest.fixture
def yard(wheelyard):
    return ReportedYard(wheelyard)


def described(yard, value, name):
    """The value, having held it against the API's description."""
    components = yard.server.json("/api/v1/openapi.json")["components"]
    schema = {"$ref": f"#/components/schemas/{name}", "components": components}
    jsonschema.Draft202012Validator(schema).validate(value)
    return value


def state(cell):
    return cell["green"], cell["work_state"], cell["gpu_summary"]


def cells(wheelyard):
    return {cell["id"]: cell for cell in wheelyard.json("status")["cells"]}


def test_the_checks_are_those_of_the_wheels_that_one_environment_is_served(yard, wheelyard, tmp_path):
    yard.adopt(make_wheel(tmp_path, python="cp311"), make_wheel(tmp_path, "causal-conv1d", "1.7.0"))
    yard.adopt(make_wheel(tmp_path, "host"), flavour="2.6.0+cpu")
    yard.tell()
    shipped, demo, plain = (
        described(yard, one, "WheelToCheck") for one in yard.server.json(CHECKS)["checks"]
    )
    assert (demo["cell"], demo["wheel"]) == (DEMO, yard.cell()["wheel"])
    assert (demo["gpu_check"]["gpu_test"], demo["gpu_runs"]) == (GPU_TEST, yard.cell()["gpu_runs"])
    assert (plain["gpu_check"]["gpu_test"], plain["gpu_check"]["test_key"], plain["gpu_runs"]) == (
        None,
        "",
        [],
    )
    assert "causal_conv1d" in shipped["gpu_check"]["gpu_test"]
    assert yard.cell("host/1.0/2.6.0+cpu/cp312/x86_64")["gpu_summary"] is None
    assert yard.cell(PLAIN.replace("1.0", "2.0"))["gpu_summary"] is None

    wheelyard.run("yank", plain["wheel"]["filename"])
    unencoded = yard.server.json(CHECKS.replace("%2B", "+"))["checks"]
    assert [one["cell"] for one in unencoded] == [shipped["cell"], DEMO]
    assert yard.server.json(CHECKS.replace("x86_64", "aarch64")) == {"checks": []}
    for wrong in ["", "*", "cp312/x86_64"]:
        assert yard.server.get(CHECKS.replace("cp312", wrong)).status == 400


def test_a_report_takes_the_scope_to_verify(yard, wheelyard):
    body = report(yard.run())
    described(yard, json.loads(body), "GpuReport")
    assert "--scope verify" in yard.post(body, 401, secret="")["error"]
    assert "scope verify" in yard.post(body, 403, yard.token("request"))["error"]
    assert state(yard.cell()) == (True, "idle", "not run")

    for secret in [yard.secret, yard.token("admin")]:
        (receipt,) = yard.post(body, secret=secret)["runs"]
        assert described(yard, receipt, "GpuReceipt")["result"] == "recorded"
    cell = described(yard, yard.cell(), "Cell")
    assert (*state(cell), cell["evidence"]) == (True, "idle", "ran on H100", "gpu-tested")
    (run,) = cell["gpu_runs"]
    assert (run["gpu"], run["capability"], run["driver"], run["result"]) == (H100, "9.0", "550.54", "passed")
    assert [check["detail"] for check in run["checks"]] == ["3 kernels", "it wrote 42"]
    acts = [act for act in wheelyard.json("audit")["acts"] if act["action"] == "gpu report"]
    assert [(act["actor"], act["subject"]) for act in acts] == [("token verify", f"{DEMO} on {H100}: passed")]
    yard.post(b"", 403, path=f"wheels/{cell['wheel']['filename']}/yank")


def test_a_report_with_a_mistake_records_nothing(yard):
    good = yard.run()
    load = good["checks"][0]
    wrong_runs = [
        ({"cell": "demo"}, "is not a cell"),
        ({"gpu": " "}, "lacks its GPU's name"),
        ({"gpu": "x" * 101}, "over the limit of 100"),
        ({"capability": "fast"}, "compute capability"),
        ({"driver": None}, "not a GPU report"),
        ({"checks": {}}, "not a GPU report"),
        ({"checks": [load, load]}, "gpu_load twice"),
        ({"checks": [load | {"name": "load"}]}, "not a check on a GPU"),
        ({"checks": [load | {"result": "fine"}]}, "not the result"),
        ({"checks": [load | {"detail": "é" * 501}]}, "over the limit of 500"),
    ]
    for body, cause in [
        *((report(good, good | fields), cause) for fields, cause in wrong_runs),
        *((body, "not a GPU report") for body in [b"", b"{}", b"[]", b'"\xff"', report(good)[:-1]]),
        (b'{"wheelyard_gpu_report": 2}', "upgrade wheelyard"),
        (b"[" * 500_000, "nested too deeply"),
        (b'{"a":' * 100_000, "nested too deeply"),
    ]:
        assert cause in yard.post(body, 400)["error"], body[:1000]
    assert "1048576 bytes" in yard.post(report(good).ljust(2**20 + 1), 413)
    yard.post(report(good), 415, content_type="text/plain")
    assert yard.cell()["gpu_runs"] == []

    yard.post(report(yard.run(detail="\x1b[2J\n" + "é" * 495)).ljust(2**20))
    assert yard.cell()["gpu_runs"][0]["checks"][1]["detail"] == " [2J " + "é" * 495


def test_a_run_counts_only_for_the_wheel_and_the_cell_that_it_names(yard):
    failed = yard.run(test="failed")
    others = [{"sha256": "0" * 64}, {"cell": PLAIN}, {"cell": DEMO.replace("demo", "nothing")}]
    *ignored, recorded = yard.post(report(*(failed | other for other in others), yard.run(PLAIN)))["runs"]
    assert [receipt["result"] for receipt in ignored] == ["ignored"] * 3
    assert "no wheel with that SHA-256" in described(yard, ignored[0], "GpuReceipt")["reason"]
    assert (recorded["result"], recorded["reason"]) == ("recorded", None)
    assert state(yard.cell()) == (True, "idle", "not run")
    plain = yard.cell(PLAIN)
    assert (*state(plain), plain["evidence"]) == (True, "idle", "ran on H100", "imported")


def test_a_failure_is_red_until_that_gpu_passes(yard):
    yard.tell(load="skipped", test="skipped")
    assert state(yard.cell()) == (True, "idle", "not run")
    yard.tell(test="skipped")
    assert (*state(yard.cell()), yard.cell()["evidence"]) == (True, "idle", "only loaded on H100", "imported")

    revision = yard.server.json("/api/v1/revision")
    yard.tell(test="failed", detail="it wrote 0")
    assert yard.server.json("/api/v1/revision") != revision
    cell = described(yard, yard.cell(), "Cell")
    assert state(cell) == (False, "failed", "failed on H100")
    assert cell["reason"] == "its gpu_test failed on H100: it wrote 0"
    assert (cell["wheel_state"], cell["attempt"], "last_lines" in cell) == ("current", None, False)
    assert yard.server.get(cell["wheel"]["url"]).status == 200
    squares = described(yard, yard.server.json("/api/v1/matrix"), "Matrix")["states"]
    assert state(cell) in map(state, squares)

    yard.tell(load="skipped", test="skipped")
    yard.tell(gpu=A10)
    assert state(yard.cell()) == (False, "failed", "failed on H100; ran on A10")
    yard.tell()
    assert (*state(yard.cell()), yard.cell()["reason"]) == (True, "idle", "ran on A10, H100", None)


def test_an_old_report_does_not_clear_a_later_failure(yard):
    old = yard.run() | {"finished": 1_700_000_000}
    yard.tell(test="failed")
    yard.post(report(old))
    assert state(yard.cell()) == (False, "failed", "failed on H100")


def test_a_retry_is_to_replace_the_wheel_that_failed(yard):
    yard.tell(PLAIN, load="failed")
    cell = yard.post(b"", secret=yard.token("admin"), path=f"cells/{PLAIN}/retry")
    assert state(cell) == (False, "queued", "failed on H100")
    replaced = sql(yard.file, "SELECT filename FROM wheels JOIN queue ON replaces = wheels.id")
    assert replaced == [(cell["wheel"]["filename"],)]


def test_a_changed_gpu_test_outdates_its_results_but_not_those_of_loading(yard, wheelyard):
    def change_to(command):
        wheelyard.write_matrix(matrix(command))
        wait_for(lambda: yard.server.json(CHECKS)["checks"][0]["gpu_check"]["gpu_test"] == command)

    late = yard.run(gpu=A10, test="failed")
    yard.tell(test="failed")
    change_to("python -m demo --mended")
    yard.post(report(late))
    cell = yard.cell()
    assert (cell["work_state"], cell["evidence"]) == ("idle", "imported")
    assert cell["gpu_summary"] == "only loaded on A10, H100"

    yard.tell()
    assert yard.cell()["evidence"] == "gpu-tested"
    change_to(GPU_TEST)
    assert state(yard.cell()) == (False, "failed", "failed on A10, H100")


def test_status_tells_of_an_imported_report(yard, wheelyard, tmp_path):
    (tmp_path / "report.json").write_bytes(
        report(yard.run(test="failed", detail="zero"), yard.run(PLAIN, A10))
    )
    assert wheelyard.run("import", "report.json").stdout.splitlines() == [
        f"recorded {DEMO}  failed on {H100}",
        f"recorded {PLAIN}  passed on {A10}",
    ]
    text = wheelyard.run("status").stdout
    for words in ["failed on a GPU", "its gpu_test failed on H100: zero", "GPU:    ran on A10", "1 failed"]:
        assert words in text
    assert "wheelyard log" not in text and "to verify" not in text
    listed = described(yard, cells(wheelyard)[DEMO], "Cell")
    assert state(listed) == (False, "failed", "failed on H100")
    assert listed["gpu_runs"] == yard.cell()["gpu_runs"]


def test_import_names_what_is_wrong_with_a_report(yard, wheelyard, tmp_path):
    file = tmp_path / "report.json"
    file.write_bytes(report(yard.run(sha256="0" * 64), yard.run(PLAIN)))
    done = wheelyard.run("import", file, "--json", status=1)
    assert [receipt["result"] for receipt in json.loads(done.stdout)["runs"]] == ["ignored", "recorded"]
    assert f"the run of {DEMO} was ignored" in done.stderr
    assert "leave --torch out" in wheelyard.run("import", file, "--torch", "2.6.0+cu124", status=2).stderr
    assert "no yard" in wheelyard.run("import", file, "--data", "elsewhere", status=2).stderr
    assert not (tmp_path / "elsewhere").exists()
    for content in [b"{}", b"[" * 500_000, report().ljust(2**20 + 1)]:
        file.write_bytes(content)
        assert "report.json" in wheelyard.run("import", file, status=2).stderr


def test_an_export_carries_runs_to_another_yard(yard, wheelyard, program, tmp_path):
    yard.tell(test="failed")
    yard.tell(gpu=A10)
    wheelyard.run("export", "site")
    (tmp_path / "second").mkdir()
    with Wheelyard(program, tmp_path / "second") as second:
        second.write_matrix(matrix())
        second.run("import", tmp_path / "site")
        carried = cells(second)[DEMO]
        assert state(carried) == (False, "failed", "failed on H100; ran on A10")
        assert carried["gpu_runs"] == yard.cell()["gpu_runs"]

        yard.tell()
        wheelyard.run("export", "site")
        results = [wheel["result"] for wheel in second.json("import", tmp_path / "site")["wheels"]]
        assert results.count("updated") == 1
        assert state(cells(second)[DEMO]) == (True, "idle", "ran on A10, H100")
        second.run("check")


def test_an_old_export_does_not_take_a_later_result_back(yard, wheelyard):
    yard.tell()
    sql(yard.file, "UPDATE gpu_checks SET recorded = recorded - 60")
    wheelyard.run("export", "site")
    yard.tell(test="failed")
    wheelyard.run("import", "site")
    assert state(yard.cell()) == (False, "failed", "failed on H100")


def test_runs_stay_with_their_wheel_and_are_collected_with_it(yard, wheelyard, tmp_path):
    yard.tell(test="failed")
    yard.tell(PLAIN)
    failed = yard.cell()["wheel"]["filename"]
    yard.adopt(make_wheel(tmp_path / "mended", files={"demo/__init__.py": "mended = True\n"}))
    assert state(yard.cell()) == (False, "idle", "not run")
    wheelyard.run("check")

    assert [wheel["filename"] for wheel in wheelyard.json("gc", "--max-size", "0")["wheels"]] == [failed]
    assert sql(yard.file, "SELECT count(*) FROM gpu_checks") == [(1,)]
    assert yard.cell(PLAIN)["gpu_summary"] == "ran on H100"
    wheelyard.run("check")
