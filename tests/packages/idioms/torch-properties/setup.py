import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

device = torch.cuda.get_device_properties(torch.cuda.current_device())
macros = {
    "EDITION": 10 * device.major + device.minor,
    "RESIDENT_WARPS": device.max_threads_per_multi_processor // device.warp_size,
    "BF16": torch.cuda.is_bf16_supported(),
    "KNOWN_TO_TORCH": f"sm_{device.major}0" in torch.cuda.get_arch_list(),
}

setup(
    packages=["torch_properties"],
    ext_modules=[
        CUDAExtension(
            "torch_properties._C", ["kernel.cu"], define_macros=[(k, str(int(v))) for k, v in macros.items()]
        )
    ],
    cmdclass={"build_ext": BuildExtension},
)
