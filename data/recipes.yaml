# How packages build. Every entry whose `versions` holds applies, in order: a later one adds to `env` and
# `cuda_env`, and replaces any other key. docs/reference/recipes.md explains the keys and says how far each was checked.

# For a package, or a version, that has no entry.
default:
  - cuda_env: {FORCE_CUDA: "1"}

causal-conv1d:
  - needs_cuda: true
    env: {CAUSAL_CONV1D_FORCE_BUILD: "TRUE"}
    sources: [csrc/causal_conv1d_fwd.cu]
    memory_per_job_mb: 3000
    cpu_minutes: 9
    modules: ["causal_conv1d_cuda*.so"]
    imports: [causal_conv1d]
    gpu_test: |
      python -c '
      import torch
      from causal_conv1d import causal_conv1d_fn
      x = torch.randn(2, 64, 128, device="cuda", requires_grad=True)
      w = torch.randn(64, 4, device="cuda")
      got = causal_conv1d_fn(x, w)
      padded = torch.nn.functional.pad(x, (3, 0))
      want = sum(padded[..., k : k + 128] * w[:, k, None] for k in range(4))
      torch.testing.assert_close(got, want, atol=1e-4, rtol=1e-4)
      got, want = (torch.autograd.grad(y.square().sum(), x)[0] for y in (got, want))
      torch.testing.assert_close(got, want, atol=1e-3, rtol=1e-3)'
  - versions: "<1.5.1"
    unbuildable: >-
      its source release has no csrc folder; use 1.7.0, or give its tag of Dao-AILab/causal-conv1d
      as `source: {git, ref}`

deepspeed:
  # It compiles each op on first use unless DS_BUILD_NAME asks for it now. Add more of those in `env`.
  - needs_cuda: true
    env: {DS_ACCELERATOR: cuda, DS_BUILD_FUSED_ADAM: "1", DS_ENABLE_NINJA: "1"}
    sources: [csrc/adam/multi_tensor_adam.cu]
    memory_per_job_mb: 3000
    cpu_minutes: 3
    modules: ["deepspeed/ops/adam/fused_adam_op*.so"]
    imports: [deepspeed]

fast-hadamard-transform:
  - needs_cuda: true
    untried: true
    env: {FAST_HADAMARD_TRANSFORM_FORCE_BUILD: "TRUE"}
    sources: [csrc/fast_hadamard_transform_cuda.cu]
    cpu_minutes: 5
    modules: ["fast_hadamard_transform_cuda*.so"]
    imports: [fast_hadamard_transform]
  - versions: "<=1.1.0"
    unbuildable: >-
      its source release has no csrc folder; give a tag of Dao-AILab/fast-hadamard-transform as
      `source: {git, ref}`

flash-attn:
  - needs_cuda: true
    env: {FLASH_ATTENTION_FORCE_BUILD: "TRUE"}
    sources: [csrc/flash_attn/flash_api.cpp, csrc/cutlass/include/cutlass/cutlass.h]
    memory_per_job_mb: 7000
    cpu_minutes: 240
    modules: ["flash_attn_2_cuda*.so"]
    imports: [flash_attn]
    gpu_test: |
      python -c '
      import torch
      from flash_attn import flash_attn_func
      for size, causal in (32, False), (64, True), (128, False), (256, True):
          low = torch.randn(3, 2, 192, 4, size, device="cuda", dtype=torch.half, requires_grad=True)
          high = low.detach().float().requires_grad_()
          q, k, v = high
          scores = torch.einsum("bqhd,bkhd->bhqk", q, k) / size**0.5
          if causal:
              scores = scores + torch.full((192, 192), -torch.inf, device="cuda").triu(1)
          want = torch.einsum("bhqk,bkhd->bqhd", scores.softmax(-1), v)
          got = flash_attn_func(*low, causal=causal).float()
          torch.testing.assert_close(got, want, atol=5e-3, rtol=5e-3)
          weights = torch.randn_like(want)
          got.backward(weights)
          want.backward(weights)
          torch.testing.assert_close(low.grad.float(), high.grad, atol=2e-2, rtol=2e-2)'

gsplat:
  - needs_cuda: true
    sources: ["gsplat/cuda/csrc/*.cu", gsplat/cuda/csrc/third_party/glm/glm/glm.hpp]
    memory_per_job_mb: 4000
    cpu_minutes: 12
    modules: ["gsplat/csrc*.so"]
    dependencies: [packaging, setuptools]  # it imports them at the first call of a kernel
    imports: [gsplat, gsplat.cuda._backend]
    gpu_test: |
      python -c '
      import torch, gsplat
      from gsplat.cuda._torch_impl import _spherical_harmonics
      torch.set_default_device("cuda")
      ways, terms = torch.randn(100, 3), torch.randn(100, 16, 3, requires_grad=True)
      got, want = (each(3, ways, terms) for each in (gsplat.spherical_harmonics, _spherical_harmonics))
      torch.testing.assert_close(got, want, atol=1e-4, rtol=1e-4)
      slopes = (torch.autograd.grad(each.square().sum(), terms) for each in (got, want))
      torch.testing.assert_close(*slopes, atol=1e-3, rtol=1e-3)
      # One wide, half-opaque red blob in front of the camera.
      blob = [torch.tensor([each]) for each in ([0., 0, 2], [1., 0, 0, 0], [1., 1, 1], .5, [1., 0, 0])]
      camera = torch.eye(4)[None], torch.tensor([[[32., 0, 16.5], [0, 32, 16.5], [0, 0, 1]]])
      image = gsplat.rasterization(*blob, *camera, 33, 33)[0]
      torch.testing.assert_close(image[0, 16, 16], torch.tensor([.5, 0, 0]), atol=1e-3, rtol=0)'

mamba-ssm:
  - needs_cuda: true
    env: {MAMBA_FORCE_BUILD: "TRUE"}
    sources: [csrc/selective_scan/selective_scan.cpp]
    memory_per_job_mb: 3000
    cpu_minutes: 30
    modules: ["selective_scan_cuda*.so"]
    imports: [mamba_ssm]
    gpu_test: |
      python -c '
      import torch, selective_scan_cuda
      u, step = torch.randn(2, 8, 32, device="cuda"), torch.rand(2, 8, 32, device="cuda")
      a = -torch.rand(8, 4, device="cuda")
      b, c = torch.randn(2, 2, 1, 4, 32, device="cuda")
      got = selective_scan_cuda.fwd(u, step, a, b, c, None, None, None, False)[0]
      state, want = 0, []
      for t in range(32):
          state = (step[..., t, None] * a).exp() * state + (step * u)[..., t, None] * b[..., t]
          want.append((state * c[..., t]).sum(-1))
      torch.testing.assert_close(got, torch.stack(want, -1), atol=1e-3, rtol=1e-3)'
  - versions: "<2.2.5"
    unbuildable: >-
      its source release has no csrc folder; use 2.3.1, or give its tag of state-spaces/mamba as
      `source: {git, ref}`
  - versions: ">=2.3.2"
    torch: ">=2.9"  # it needs triton 3.5

mmcv:
  - cuda_env: {FORCE_CUDA: "1"}
    requires: ["setuptools<82"]  # for pkg_resources
    sources: [mmcv/ops/csrc/pytorch/pybind.cpp]
    memory_per_job_mb: 3000
    cpu_minutes: 40
    modules: ["mmcv/_ext*.so"]
    imports: [mmcv, mmcv.ops]
    gpu_test: |
      python -c '
      import torch
      from mmcv.ops import deform_conv2d, nms
      torch.backends.cudnn.allow_tf32 = False
      x = torch.randn(2, 4, 10, 10, device="cuda", requires_grad=True)
      weight, no_offset = torch.randn(6, 4, 3, 3, device="cuda"), torch.zeros(2, 18, 8, 8, device="cuda")
      got, want = deform_conv2d(x, no_offset, weight), torch.conv2d(x, weight)
      torch.testing.assert_close(got, want, atol=1e-3, rtol=1e-3)
      slopes = (torch.autograd.grad(each.sum(), x) for each in (got, want))
      torch.testing.assert_close(*slopes, atol=1e-3, rtol=1e-3)
      boxes = torch.tensor([[0., 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]], device="cuda")
      assert nms(boxes, torch.tensor([.8, .9, .7], device="cuda"), .5)[1].tolist() == [1, 2]'

natten:
  - torch: ">=2.5"
    untried: true
    needs_cuda: true
    env: {NATTEN_CUDA_ARCH: "{gpu_versions}", NATTEN_N_WORKERS: "{jobs}"}
    sources: [csrc/CMakeLists.txt, third_party/cutlass/include/cutlass/cutlass.h]
    memory_per_job_mb: 6000
    cpu_minutes: 300
    modules: ["natten/libnatten*.so"]
    imports: [natten]

nv-grouped-gemm:
  - needs_cuda: true
    env: {GROUPED_GEMM_FORCE_BUILD: "TRUE"}
    sources: [csrc/grouped_gemm.cu, third_party/cutlass/include/cutlass/cutlass.h]
    memory_per_job_mb: 4500
    cpu_minutes: 15
    modules: ["grouped_gemm_backend*.so"]
    imports: [grouped_gemm]
    gpu_test: |
      python -c '
      import torch
      from grouped_gemm.backend import gmm
      a = torch.randn(96, 64, device="cuda", dtype=torch.bfloat16)
      b = torch.randn(2, 64, 128, device="cuda", dtype=torch.bfloat16)
      got = gmm(a, b, torch.tensor([32, 64]))
      torch.cuda.synchronize()
      want = torch.cat([a[:32].float() @ b[0].float(), a[32:].float() @ b[1].float()])
      torch.testing.assert_close(got.float(), want, atol=0.1, rtol=0.02)'

tensornvme:
  # With io_uring it would clone liburing, and choose by the kernel of the machine that builds it.
  - env: {DISABLE_URING: "1"}
    system: [libaio]
    sources: [csrc/aio.cpp]
    memory_per_job_mb: 2000
    cpu_minutes: 2
    modules: ["tensornvme/_C*.so"]
    imports: [tensornvme]

torch-cluster:
  - cuda_env: {FORCE_ONLY_CUDA: "1"}
    sources: ["csrc/cuda/*.cu"]
    memory_per_job_mb: 4000
    cpu_minutes: 10
    modules: ["torch_cluster/_version_*.so", "torch_cluster/_knn_*.so"]
    imports: [torch_cluster]
    gpu_test: |
      python -c '
      import torch
      from torch_cluster import knn
      points, asked = (torch.randn(count, 3, device="cuda", dtype=torch.double) for count in (200, 20))
      got = knn(points, asked, 4)[1].view(20, 4)
      want = torch.cdist(asked, points).topk(4, largest=False).indices
      assert torch.equal(got.sort().values, want.sort().values)'

torch-scatter:
  # The CUDA modules hold the CPU kernels too; FORCE_CUDA would compile those twice.
  - cuda_env: {FORCE_ONLY_CUDA: "1"}
    sources: ["csrc/cuda/*.cu"]
    join_files: true
    memory_per_job_mb: 4000
    cpu_minutes: 12
    modules:
      - "torch_scatter/_version_*.so"
      - "torch_scatter/_scatter_*.so"
      - "torch_scatter/_segment_coo_*.so"
      - "torch_scatter/_segment_csr_*.so"
    imports: [torch_scatter]
    # scatter_sum is plain torch, and would prove nothing.
    gpu_test: |
      python -c '
      import torch
      from torch_scatter import scatter_max, segment_coo, segment_csr
      x, index = torch.randn(1000, device="cuda"), torch.arange(1000, device="cuda") // 100
      rows = x.view(10, 100)
      torch.testing.assert_close(scatter_max(x, index)[0], rows.amax(1))
      for got in segment_coo(x, index), segment_csr(x, torch.arange(0, 1001, 100, device="cuda")):
          torch.testing.assert_close(got, rows.sum(1), atol=1e-4, rtol=1e-4)'

torch-sparse:
  - cuda_env: {FORCE_ONLY_CUDA: "1"}
    sources: ["csrc/cuda/*.cu", third_party/parallel-hashmap/parallel_hashmap/phmap.h]
    memory_per_job_mb: 4000
    cpu_minutes: 10
    modules: ["torch_sparse/_version_*.so", "torch_sparse/_spmm_*.so"]
    dependencies: [torch-scatter]
    imports: [torch_sparse]
    gpu_test: |
      python -c '
      import torch
      from torch_sparse import SparseTensor
      dense = torch.randn(50, 40, device="cuda").relu()
      x = torch.randn(40, 8, device="cuda", requires_grad=True)
      got, want = SparseTensor.from_dense(dense) @ x, dense @ x
      torch.testing.assert_close(got, want, atol=1e-4, rtol=1e-4)
      slopes = (torch.autograd.grad(each.square().sum(), x) for each in (got, want))
      torch.testing.assert_close(*slopes, atol=1e-3, rtol=1e-3)'

transformer-engine-torch:
  # NVTE_PYTORCH_FORCE_BUILD stays unset: with it, 2.9.0 compiles, guesses, compiles again and fails.
  - torch: ">=2.1"
    needs_cuda: true
    env: {NVTE_NO_LOCAL_VERSION: "1"}
    sources: ["csrc/extensions/*.cpp"]
    join_files: true
    memory_per_job_mb: 4000
    cpu_minutes: 3
    modules: ["transformer_engine/*transformer_engine_torch*.so"]
    verify_requires: ["transformer-engine=={version}"]
    preload:
      - transformer_engine/libtransformer_engine.so
      - transformer_engine/wheel_lib/libtransformer_engine.so
    imports: [transformer_engine.pytorch]
    installs: transformer-engine[pytorch]=={version}
  - versions: "==2.21.0"
    torch: ">=2.1,<2.16"  # it includes c10d/ProcessGroupNCCL.hpp

yard-saxpy:
  - needs_cuda: true
    memory_per_job_mb: 2000
    cpu_minutes: 1
    modules: ["yard_saxpy/_C*.so"]
    imports: [yard_saxpy]
    gpu_test: python -m yard_saxpy

# The package index has nothing to compile for these.

bitsandbytes:
  - unbuildable: its releases hold prebuilt libraries and no source; install its own wheel from the package index
    links_torch: false

detectron2:
  - unbuildable: >-
      it is not on the package index; give a tag or commit of facebookresearch/detectron2 as `source: {git, ref}`
    cuda_env: {FORCE_CUDA: "1"}

gptqmodel:
  - versions: ">=7.7.0"
    unbuildable: >-
      it is pure Python and compiles its kernels when it runs; install it from the package index, beside a CUDA
      toolkit

pytorch3d:
  - unbuildable: >-
      the package index has no source release of it; give a tag of facebookresearch/pytorch3d as
      `source: {git, ref}`
    cuda_env: {FORCE_CUDA: "1"}

sageattention:
  - versions: "<2"
    unbuildable: it has no C++ or CUDA source; install it from the package index
  - versions: ">=2"
    unbuildable: >-
      it is not on the package index; give a tag of thu-ml/SageAttention as `source: {git, ref}`
    needs_cuda: true

xformers:
  - versions: ">=0.0.36"
    unbuildable: it is pure Python, with its kernels in the package mslk; install it from the package index
