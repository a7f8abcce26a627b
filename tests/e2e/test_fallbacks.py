"""Builds that succeed with less than the package has: a file that failed, or no device code at all."""

import pytest

from support.builds import commit_all, write_package
from support.cuda_packages import (
    build,
    has_note,
    kernel,
    module,
    module_names,
    recorded,
    targets,
    unpack,
    why_red,
    with_torch,
    write_project,
)

pytestmark = pytest.mark.docker

BROKEN = {
    "extra.cu": module(kernel("extra", body="undeclared();"), optional=True),
    "_extra.cpp": module(answer="undeclared()", optional=True),
}


@pytest.mark.parametrize("file", ["extra.cu", pytest.param("_extra.cpp", marks=pytest.mark.full)])
def test_a_file_that_fails_in_a_build_that_succeeds_is_red_until_it_is_called_optional(builder, file):
    write_project(builder.folder / "demo", {"_base": module(kernel("base")), "_extra": BROKEN[file]})
    cell = build(builder, status=1)
    assert cell["wheel"] is None
    assert file in why_red(cell) and "optional_files" in why_red(cell)

    cell = build(builder, "optional_files: ['*extra.c*']")
    assert has_note(cell, file), cell["notes"]
    assert module_names(unpack(builder, cell)) == {"_base"}


@pytest.mark.full
def test_optional_files_excuses_only_the_files_that_it_matches(builder):
    write_project(builder.folder / "demo", {"_base": module(kernel("base")), "_extra": BROKEN["extra.cu"]})
    assert "extra.cu" in why_red(build(builder, "optional_files: ['*other.cu']", status=1))


@pytest.mark.full
def test_a_probe_may_fail(builder):
    probes = """
        import tempfile
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "flag.cpp").write_text("#include <absent.h>")
            in_temp = subprocess.call(["g++", "-c", "flag.cpp"], cwd=folder)
        record(in_temp=in_temp, with_main=subprocess.call(["g++", "-c", "have_absent.cpp"]))
    """
    files = {"have_absent.cpp": "#include <absent.h>\nint main() { return 0; }\n"}
    write_project(builder.folder / "demo", {"_m": module()}, in_setup=probes, files=files)
    cell = build(builder)
    assert recorded(unpack(builder, cell)) == {"in_temp": 1, "with_main": 1}
    assert has_note(cell, "failed"), cell["notes"]


def write_bindings(builder, kernels, in_setup):
    """A repository whose package is in a subdir. Returns a maker of the package's entry."""
    repository = builder.folder / "repository"
    modules = {"_m": module(kernel("fill", folder=kernels))}
    write_project(repository / "bindings/python", modules, name="demo", in_setup=in_setup)
    if kernels == "generated":
        (repository / "bindings/python/generated/fill.cu").unlink()
    commit_all(repository)
    return lambda name, more: (
        f"name: {name}, source: {{git: '{repository}', subdir: bindings/python}}, {more}"
    )


GENERATES = f"""
os.makedirs("generated", exist_ok=True)
pathlib.Path("generated/fill.cu").write_text({kernel("fill").code!r})
"""


@pytest.mark.parametrize(
    "kernels",
    [
        pytest.param("../../src", id="outside-subdir"),
        pytest.param("third_party/library", marks=pytest.mark.full),
        pytest.param("generated", marks=pytest.mark.full),
    ],
)
def test_a_cpu_fallback_is_red_wherever_the_kernels_are_until_the_matrix_allows_it(builder, kernels):
    falls_back = "if not os.path.exists('/opt/my-sdk'): modules['_m'].kernels = {}"
    entry = write_bindings(builder, kernels, GENERATES * (kernels == "generated") + falls_back)
    cell = build(builder, "links_torch: false", entry=entry, status=1)
    assert cell["wheel"] is None and "device_code: false" in why_red(cell)

    cell = build(builder, "links_torch: false, device_code: false", entry=entry)
    assert targets(unpack(builder, cell)) == {}


@pytest.mark.full
def test_a_package_that_falls_back_without_a_gpu_builds_its_kernels(builder):
    """The case cpu-fallback."""
    asks = "import torch\nif not torch.cuda.is_available(): modules['_m'].kernels = {}"
    cell = build(builder, entry=write_bindings(builder, "../../src", asks))
    assert targets(unpack(builder, cell)) == {"fill": {"sm_90"}}


@pytest.mark.full
@pytest.mark.parametrize("has_gpu_code", [True, False])
def test_host_code_that_can_call_cuda_is_green_only_if_it_does(builder, has_gpu_code):
    """Like Transformer Engine's, the module links no CUDA library, and counts on torch to have loaded one."""
    code = """
        #ifdef GPU
        #include <cuda_runtime_api.h>
        int clear() { return cudaGetLastError(); }
        #endif
    """
    modules = {"_m": module(code=code, define_macros=[("GPU", "1")] * has_gpu_code)}
    write_project(builder.folder / "demo", modules, init="import torch", install_requires=["torch"])
    cell = build(builder, entry=with_torch, status=0 if has_gpu_code else 1)
    assert has_gpu_code or "device_code: false" in why_red(cell)


@pytest.mark.full
def test_a_package_without_cuda_code_is_green_and_says_so(builder):
    write_package(builder.folder / "demo", "demo")
    cell = build(builder)
    assert has_note(cell, "no CUDA code"), cell["notes"]


@pytest.mark.parametrize(
    "modules",
    [pytest.param({"_m": module()}, id="compiled"), pytest.param({}, id="pure", marks=pytest.mark.full)],
)
def test_a_wheel_that_ships_its_kernels_is_green_and_says_so(builder, modules):
    """The case jit-cu-refused."""
    code = kernel("fill").code
    write_project(builder.folder / "demo", modules, files={"demo/fill.cu": code})
    cell = build(builder)
    assert has_note(cell, "at run time"), cell["notes"]
    wheel = unpack(builder, cell)
    assert (wheel / "demo/fill.cu").read_text() == code
    assert module_names(wheel) == set(modules)
