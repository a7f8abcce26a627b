# Why builds and imports fail. docs/reference/diagnosis.md describes the fields and how a cause is chosen.
#
# Patterns are RE2 and ignore case. They see the log as one running text with no line breaks, so a gap is
# bounded, as in `.{0,80}?`. A space stands for any white space, and ' for any quotation mark or none;
# neither may be used inside [brackets]. The first group captures {name}.
# Where two causes match at the same place, the one higher in this file wins.
# The file has three parts: phrases, causes and circumstances.

# Phrases, which a pattern uses as <name>. Compilers translate their words, but keep the colons.
error: (?:error|erreur|errore?|Fehler|错误|錯誤|ошибка|エラー|오류)(?:\s+C\d+)?\s*(?::|：)\s*
header: (?:(?:error|fatale?|Fehler|错误|錯誤|ошибка|エラー|오류|:\d+:\d+:[^:]{4,60})\s*(?::|：)|cannot open (?:source|include) file|C1083:[^:]{4,60}:)\s*'
is_missing: (?:\s*(?::|：)|\s+No such file|[\x22\x27]|”|’)
compiler_error: (?:\.\w{1,4}(?::\d+){1,2}|\(\d+\)|cc1plus|\bld|g\+\+|gcc)\s*:\s*(?:fatal |catastrophic |internal compiler )?(?:error|erreur|Fehler|errore|错误|致命错误)
compiled_part: (?:(?:C\+\+|CUDA|compiled|native|custom) (?:extension|op)s?|kernels?)
raised: (?:Error|Exception)\b
undeclared: (?:is undefined|was not declared|has not been declared|does not name a type|undeclared|identifier not found|在此作用域中尚未声明|未声明的标识符|找不到标识符)
vendored: (?:third[_-]?party|3rd_?party|submodules|dependencies|extern(?:als?)?|vendor|deps)
building: setup\.py(?:\x22|\x27), line|build_meta|egg_info|pip-(?:install|req-build|build-env)-|requirements to build|Preparing metadata|metadata-generation-failed|build backend returned
undefined_symbol: under?fined symbol:?\s*'_?
unloadable: (?:\W{0,3})\s*(?::|：)\s*(?:cannot open shared object|无法打开共享|Ne peut ouvrir|Kann die Shared|no se puede abrir|impossibile aprire|não é possível abrir|невозможно открыть|共有オブジェクト|(?:공유|동적) 오브젝트|無法開啟共用)
windows: \\site-packages|cl\.exe|\\Program Files|error (?:C|LNK)\d{4}|(?-i:\b[C-Z]):[/\\]\w|\.win-amd64|\.vcxproj
no_file: (?:\W{0,3})(?::|：)\s*(?:No such file|没有那个文件)
std_name: (?:numeric_limits|runtime_error|cerr|cout|endl|array|vector|function|mutex|thread|atomic|[io]?stringstream|setw|unordered_(?:map|set)|invalid_argument|out_of_range|logic_error|accumulate|iota|sort)
cpu_torch: (?:torch\.__version__\s*[=:]|PyTorch version:|\btorch[=-]*)\s*\d[\d.]*\+cpu|CUDA used to build PyTorch:\s*None|torch\.version\.cuda\s*(?:[=:]|is)\s*None
rocm_torch: (?:torch\.__version__\s*[=:]|PyTorch version:|\btorch[=-]*)\s*\d[\w.]*\+rocm|/opt/rocm\S*/bin/hipcc|ROCM used to build PyTorch:\s*\d
compiled: (?:[\w.]*(?:_cuda\w*|cuda_\w+|_cpp|_ext|_exts|_extension|_kernels?|_backends?|_op|_ops|_gpu|_cpu|_lib|_c|_rasterization|_bindings?\w*|_cu|_cc|_cython|_native|_pybind\w*|_csrc|_clib|(?-i:CUDA|Cuda|Backend))|(?:[\w.]+\.)?(?-i:_C\w*|_ext|_cuda|cython_\w+|(?:cpu|gpu)_nms|MultiScale\w+)|[\w.]+\.lib\w+)\b

---

rocm-build:
  summary: The build is for AMD's ROCm, and the package or this ROCm release cannot compile it.
  own_machine: >-
    Most CUDA extensions need a port for ROCm. Look for one in the package's notes, and set PYTORCH_ROCM_ARCH to a
    GPU that it supports. If your GPU is NVIDIA's, install a CUDA build of torch instead.
  proofs:
    - \.hip:\d+:\d+:\s*(?:fatal )?error
    - errors? generated when compiling for gfx|hipcc' failed|ROCM_HOME environment variable is not set
    - <header>(?:hip|hipcub|hipblas\w*|hipsparse|rocblas|rocprim)/[\w/.]+<is_missing>
    - match: CUDA_HOME'\s*(?:environment variable )?is not set|name 'bare_metal_version' is not defined|unsupported operand type\(s\) for \+:\s*'NoneType' and 'str|(?:No such file or directory):?\s*'\S*nvcc\b
      needs: <rocm_torch>
  signs:
    - (?:invalid or unsupported|cannot determine amdgcn|unsupported HIP gpu) arch|GPU archs of .{0,60}? is invalid or not supported
  suspects:
    - match: Error compiling objects for extension|build stopped
      needs: <rocm_torch>

cpu-only-torch:
  summary: The installed torch is a build for the CPU alone, and the extension needs a CUDA build.
  own_machine:
    - "{on_macos}macOS has no CUDA. Use the package's CPU code, if it has any, or a Linux machine with an NVIDIA GPU."
    - >-
      `torch.version.cuda` prints None for such a torch. Install a CUDA build of the same torch release from
      PyTorch's own index, and then install the extension again with `--no-deps`.
  proofs:
    - Torch not compiled with CUDA enabled|PyTorch is not linked with support for cuda
    - \blib(?:torch|c10)_cuda\.so<unloadable>
    - (?:cannot find|找不到)\s*(?-i:-l)(?:c10|torch)_cuda\b|LNK1(?:181|104).{0,40}?(?:c10|torch)_cuda\.lib
    - <header>c10/cuda/impl/cuda_cmake_macros\.h
    - match: CUDA_HOME'\s*(?:environment variable )?is not set|name 'bare_metal_version' is not defined|unsupported operand type\(s\) for \+:\s*'NoneType' and 'str
      needs: <cpu_torch>
    - match: arch_list\[-1\] \+= '\+PTX
      needs: <cpu_torch>
  signs:
    - match: <raised>:.{0,40}?(?:expected string or bytes-like object|'NoneType' object has no attribute 'split)
      needs: (?:parse|Version)\(torch\.version\.cuda|torch\.version\.cuda\.split|cuda_version\W{0,2}\.split
    - match: TypeError:\s*expected string or bytes-like object
      needs: in _check_cuda_version|No CUDA runtime is found
  hints:
    - PyTorch \S+ with CUDA \d+ \(you have \S+\+cpu

torch-own-libs-mismatch:
  summary: Torch's own libraries do not fit the NVIDIA or Intel libraries that were loaded with them.
  own_machine:
    - "{at_home}"
    - >-
      `import torch` alone should fail in the same way. Unset LD_LIBRARY_PATH, so that torch loads the libraries
      that came with it. If it still fails, install torch again with its dependencies, in a fresh environment.
  names:
    iJIT*: {at_home: "This torch needs an older MKL. Run `conda install \"mkl<2024.1\"`, or install a newer torch."}
  proofs:
    - <undefined_symbol>(iJIT_\w+)
    - \blib(?:torch_(?:cuda\w*|cpu|python|global_deps)|c10_cuda|shm|cusparse|cusolver|cublas(?:Lt)?|cudnn\w*|cufft|cupti)\.so[\d.]*:\s*(?:undefined symbol|symbol \w+,? version)
    - <undefined_symbol>_?nvJitLink\w+
  signs:
    - cuDNN version incompatibility|PyTorch was compiled against \(\d+, \d+, \d+\) but found runtime version
    - match: \blib(?:cudnn|nccl|cupti|cusparseLt|nvJitLink|cufile|nvshmem_host|mkl_\w+)\.so[\d.]*<unloadable>
      needs: from torch\._C import \*|_load_global_deps

cuda-library-too-old:
  summary:
    - A prebuilt library needs a newer {name} than the one that was loaded.
    - A prebuilt library needs a newer CUDA library than the one that was loaded.
  yard: >-
    A flavour has the NVIDIA libraries that its torch pins, so the import would fail for its users too. Build an
    older release of the package, or build this release for a newer torch or CUDA.
  own_machine: >-
    torch pins its NVIDIA libraries, and loads them first. Install an older release of the package, or a torch for
    a newer CUDA. If LD_LIBRARY_PATH names an older toolkit, unset it.
  proofs:
    - match: <undefined_symbol>\w+,\s*version (lib(?:cudart|cublas|cudnn|cusparse|cusolver|cufft|nvrtc)\w*)\.so
      except: \blib(?:torch|c10|cu(?:blas|dnn|sparse|solver|fft))\w*\.so[\d.]*:\s*undefined

no-nvcc:
  summary: The build found no CUDA compiler (nvcc).
  yard: >-
    A `cpu` cell has no toolkit, so `exclude` it. Otherwise the package looks in a fixed place: point it at
    $CUDA_HOME with `env` or `patches`.
  own_machine:
    - "{on_macos}macOS has no CUDA. Use the package's CPU code, if it has any, or a Linux machine with an NVIDIA GPU."
    - >-
      {on_windows}Install the CUDA toolkit of `torch.version.cuda`, with its Visual Studio integration, and set
      CUDA_HOME to the folder that holds bin\nvcc.exe. If `torch.version.cuda` is None, install a CUDA build of torch first.
    - >-
      {in_conda}Run `conda install -c conda-forge cuda-toolkit=X.Y`, with the version that `torch.version.cuda` gives,
      and set CUDA_HOME=$CONDA_PREFIX. The package `cudatoolkit` has no compiler.
    - >-
      Install the CUDA toolkit of `torch.version.cuda` (in Docker, a `devel` image), and set CUDA_HOME to the
      one folder that holds bin/nvcc.
  proofs:
    - CUDA_HOME'\s*(?:environment variable |env var )?(?:is not set|not set|does not exist|is None|must be set|not found)
    - (?:No such file or directory|Not a directory|Permission denied):?\s*'\S*nvcc(?:\.exe)?(?:[^\w./-]|$)
    - \bnvcc(?:\.exe)?'(?::|failed:)\s*(?:command not found|not found|No such file|未找到命令|没有那个文件|commande introuvable)
    - name 'bare_metal_version' is not defined
    - No CMAKE_CUDA_COMPILER could be found
    - CMAKE_CUDA_COMPILER:?.{0,120}? is not a full path
    - Failed to find nvcc|Could not find '?nvcc|Cannot find '?nvcc|nvcc (?:binary|executable|path|compiler) (?:could not be|was not|not) (?:located|found)
    - Error:\s*(?:No CUDA (?:toolkit|installation) (?:was )?found|(?:Cannot|Could not|Unable to) (?:find|locate) (?:the )?CUDA(?:_HOME| toolkit| install| home| path| compiler))
    - Error:.{0,120}?(?:nvcc (?:was |is )?not (?:found|available)|CUDA_HOME is not (?:defined|available))
    - Command '\['(?:which|where)', 'nvcc(?:\.exe)?'\]' returned non-zero
  signs:
    - match: unsupported operand type\(s\) for \+:\s*'NoneType' and 'str'
      needs: /bin/nvcc|nvcc was not found|get_cuda_bare_metal_version
    - match: expected str, bytes or os.PathLike object, not NoneType
      needs: join\(\s*(?:\w+\.)*CUDA_HOME|nvcc was not found
    - CUDA_TOOLKIT_ROOT_DIR not found or specified|Specify CUDA_TOOLKIT_ROOT_DIR
    - Could NOT find CUDA(?:Toolkit)? \(missing:[^)]{0,80}(?:NVCC|BIN_DIR)
    - Caffe2 version uses CUDA but I cannot find the CUDA
    - match: Error:\s*CUDA Toolkit not found|\bCUDA Toolkit not found
      needs: CMake Error
    - was requested, but nvcc was not found
    - \bnvcc(?:\.exe)?' is not recognized as
    - <raised>.{0,80}?(?:set|define|specify) (?:the )?'CUDA_?(?:HOME|PATH)
    - Failed to detect a default CUDA architecture.{0,40}?Compiler output:\s*(?:Call Stack|-- Configuring|$)|CUDA compiler (?:was )?not found
    - No CUDA toolset found|CUDA_NVCC_EXECUTABLE-NOTFOUND|KeyError:\s*'CUDA_?(?:HOME|PATH)
    - \b(?:cicc|cudafe\+\+|ptxas|fatbinary|nvlink):\s*(?:command )?not found
    - \bnvcc(?:\.exe)?'(?::\s*(?:Permission denied|Not a directory|Befehl nicht gefunden|Kommando nicht gefunden|orden no encontrada|コマンドが見つかりません|команда не найдена|命令未找到)|\s*不是内部或外部命令)
    - match: \[WinError 2\]
      except: compiler version
      needs: in get_\w*(?:cuda|nvcc)\w*_version|in _check_cuda_version
    - <raised>:.{0,60}?(?:(?:unable to|failed to|can.?not|can.t|couldn.t|could not) (?:find|locate) (?:the |a )?'(?:nvcc|CUDA compiler)|\bnvcc' (?:is required|could not be found|cannot be found|not in (?:the )?.?PATH))
    - <raised>:\s*(?:The )?CUDA (?:(?:path|toolkit|installation|SDK|home) (?:could not be|was not|is not|not) (?:found|located)|(?:toolkit )?is required to (?:build|compile))
    - No CUDA toolkit found\. \w+ will be disabled
    - CMAKE_CUDA_COMPILER-NOTFOUND|Could not find compiler set in environment variable CUDACXX|CUDA_HOME does not exist
    - Unknown compiler\(s\):\s*\[\['nvcc|Could not find suitable CUDA compiler|/bin/nvcc' (?:does not exist|is not a file)
    - match: Could NOT find CUDA(?:Toolkit)?\b(?:\s*\(missing:\s*CUDA_TOOLKIT_ROOT_DIR|\.)
      except: -- Could NOT
    - \bnvcc(?:\.exe)?' failed:\s*(?:None|Permission denied)
    - <raised>:.{0,80}?(?:CUDA_?(?:HOME|PATH)\b.{0,30}? (?:is None|not (?:set|found|defined|exist))|(?:can.?not|can.t|could not|unable to|failed to) (?:find|locate|detect) (?:the |a |your )?CUDA (?:toolkit|install|home|path|root))
    - Path to libdevice library not specified
  suspects:
    # Torch runs nvcc before anything else there, and says so if it is cl that is missing.
    - match: running build_ext error:\s*\[WinError 2\]
      unless: compiler version for
  hints:
    - Command 'nvcc' not found|command not found:\s*nvcc
    - nvcc (?:was )?not found
    - which:\s*no nvcc in|The CUDA compiler identification is unknown
    - line \d+, in (?:_join_cuda_home|get_cuda_bare_metal_version)
  errors:
    - CMake Error:\s*CMAKE_CUDA_COMPILER not set

cuda-torch-mismatch:
  summary: The CUDA toolkit is not the version that torch was built with.
  yard: >-
    Remove `toolchain: {cuda}`, so that the toolkit follows the flavour. If the package brings its own nvcc,
    make it use $CUDA_HOME with `patches`.
  own_machine: >-
    Compare `nvcc -V` with `torch.version.cuda`. Set CUDA_HOME to a toolkit of torch's version, or install the
    torch that was built for your toolkit. Then delete the build folder and build again.
  proofs:
    - detected CUDA version \(?[\d.]+\)? mismatches
    - mismatches the version that was used to compile
    - version of Cuda that does not match the version used to compile
    - Installed CUDA version [\d.]+ does not match the version torch was compiled with
    - were compiled with different CUDA (?:major )?versions
  signs:
    - match: (?:nvcc|CUDA)(?:\s+toolkit)? version.{0,40}? (?:does not match|differs from|is different from|mismatch\w*) .{0,40}?torch
      except: minor version mismatch|compatible, accepting
    - <raised>:.{0,60}?torch.{0,40}? CUDA(?:\s+version)?.{0,30}? (?:does not|doesn.t|must) match.{0,40}?(?:nvcc|toolkit|system CUDA|installed CUDA)
    - FindCUDA says CUDA version is.{0,200}?but the CUDA headers say
    - CUDA compiler and CUDA toolkit headers are incompatible|Found two conflicting CUDA (?:installs|versions)
    - <raised>:.{0,80}?(?:CUDA|nvcc) (?:major )?versions? (?:mismatch|(?:do|does) not match)|<raised>:.{0,60}?compiled with (?:a )?different CUDA
    - <undefined_symbol>_?cuda(?:(?:Pop|Push)CallConfiguration|RegisterFatBinaryEnd|SetupArgument|ConfigureCall|GetDeviceProperties_v2)
  hints:
    - line \d+, in (?:_check_cuda_version|check_cuda_torch_binary_vs_bare_metal|assert_no_cuda_mismatch)

cuda-too-old:
  summary: This nvcc is older than the package or torch needs.
  yard: >-
    Set `toolchain: {cuda}` to a newer minor of the flavour's CUDA major, or `exclude` this flavour.
  own_machine: >-
    Check `which nvcc` and `nvcc -V`, since an old one in /usr/bin often comes first. Put a newer toolkit first
    on PATH and in CUDA_HOME, or use an older release of the package.
  proofs:
    - only supported (?:on|with|for) CUDA \d[\d.]* (?:and|or) (?:above|later|newer|higher)
    - nvcc fatal\s*:\s*Unknown option '-*(?:generate-dependencies-with-compile|dependency-output|threads|t\b|forward-unknown|compress-mode|static-global-template-stub|extended-lambda|expt-|split-compile|diag-suppress|allow-unsupported)
    - Value 'c\+\+(?:14|17|20)' is not defined for option 'std
    - Could NOT find CUDA\w*:\s*Found unsuitable version.{0,60}?at least
    - requires the language dialect 'CUDA(?:17|20)
    - Value '(?:native|all|all-major)' is not defined for option 'gpu-arch
  signs:
    - identifier '(?:__nv_fp8\w*|__nv_fp4\w*|CUtensorMap\w*|cudaLaunchKernelEx\w*|cudaLaunchAttribute\w*|cudaMallocAsync|CUDA_R_8F_\w+|CUDA_R_16BF)' is undefined
    - <header>(cuda_fp[468]\.h|cuda_bf16\.h)<is_missing>
    - <raised>.{0,120}?(?:requires?|needs?) (?:at least CUDA|(?:CUDA|nvcc)(?:\s+toolkit)?(?:\s+version)?\s*(?:>=?|at least|v?\d[\d.]*(?:\+| (?:or|and) (?:above|later|newer|higher|greater))))
    - <raised>.{0,120}?(?:CUDA|nvcc)(?:\s+toolkit)?(?:\s+version)?\s*(?:(?:>=?\s*\d[\d.]*|\d[\d.]*(?:\+| (?:or|and) (?:above|later|newer|higher|greater))) (?:is )?(?:required|needed)|must be (?:at least|>=))
    - <raised>.{0,80}?CUDA(?:\s+versions?)? (?:<|below|older than|lower than)\s*\d[\d.]* (?:is|are) not supported
    - match: nvcc fatal\s*:\s*Unknown option '[a-z][\w-]+
      except: option '(?-i:f[a-z]|fPIC|W|m[a-z]|pthread|rdynamic|pipe|isystem|std=)
    - <raised>.{0,60}?(?:CUDA|nvcc)(?:\s+toolkit)? (?:version )?(?:\S+ )?is too old
    - <raised>.{0,80}?(?:CUDA|nvcc)\b.{0,40}?(?:minimum (?:required|supported) (?:CUDA )?version|at least (?:version )?\d+\.\d)
    - PyTorch requires CUDA [\d.]+ (?:or|and) above|cannot be built with (?:this version of )?nvcc|<error>#error.{0,60}?CUDA (?:versions? )?(?:<|below|older)
    - namespace 'cuda::ptx' has no member
    - \b(?-i:__nv_fp[468]|__nv_cvt_|CUtensorMap|cuTensorMap|CU_TENSOR_MAP_|cudaMemcpyBatchAsync|cudaEmulation|cudaLibrary|cudaMallocFromPoolAsync|cudaFreeAsync|cudaLaunch(?:KernelEx|Attribute|Config_t)|cuLaunchKernelEx|CUlaunch(?:Config|Attribute)|cudaMemPool|cudaGridDependency|cudaTriggerProgrammatic|cudaFuncAttribute\w*Cluster|CUDA_R_[468]F_|CUBLASLT_(?:MATMUL|EPILOGUE)_|CUBLAS_COMPUTE_|CU_MEM_HANDLE_TYPE_FABRIC|CUmemFabric|CUmulticast|cuMulticast|CUgreenCtx|__cvta_generic_to_|__grid_constant__)\w*'\s*<undeclared>
    - requires PTX ISA \.version [\d.]+ or later
    - match: Unsupported \.version [\d.]+; current version
      except: application ptx input
    - <error>(?:#error|static assertion failed).{0,80}?(?:requires? CUDA (?:toolkit |version )?(?:>=\s*)?\d|CUDA (?:>=\s*)?\d[\d.]*\+? (?:or \w+ )?(?:is )?required)
    - <raised>:.{0,80}?(?:only (?:supports?|supported (?:on|with)|works with) CUDA\s*(?:>=\s*\d|\d[\d.]*\+)|(?:CUDA|nvcc) (?:version )?[\d.]+ is (?:lower|less|older) than)
    - \b(?-i:__(?:shfl\w*|ballot|any|all)_sync|__syncwarp|__activemask|_*nv_bfloat162?|cudaStreamCapture\w+|cudaGraph\w*_t|cublasLt\w+|cusparse(?:SpMM|SpGEMM|DnMat|SpMat)\w*)'\s*<undeclared>
    - <raised>:.{0,60}?\bSM\s*\d[\w.]* requires CUDA
  hints:
    - requires CUDA\s*>=\s*\d

gcc-too-new:
  summary: The host compiler is newer than this CUDA release accepts.
  yard: >-
    Lower `toolchain: {gcc}`, or remove it so that wheelyard chooses one that the toolkit accepts.
  own_machine:
    - >-
      {on_windows}Use a newer CUDA toolkit, or add an older MSVC toolset in the Visual Studio Installer and choose it
      with `vcvars64.bat -vcvars_ver=VERSION`. Then set DISTUTILS_USE_SDK=1.
    - >-
      {in_conda}Run `conda install -c conda-forge gxx_linux-64=N`, with an N that this CUDA accepts, and activate the
      environment again; or use a newer toolkit.
    - Install a gcc within the bound in the message, and set CC, CXX and CUDAHOSTCXX to it; or use a newer toolkit.
  proofs:
    - unsupported (?:GNU|clang) version
    - (?:gcc|GNU) versions? later than [\d.]+ (?:are|is) not supported
    - (?:is )?greater than the maximum required version by CUDA
    - unsupported Microsoft Visual Studio version
    - STL1002:?\s*Unexpected compiler version, expected CUDA|不支持的\s*GNU\s*版本
  signs:
    - /c\+\+/\d[\w./+-]*/(?:type_traits|c\+\+config\.h)\(\d+\):\s*error:\s*(?:identifier '\w+' is undefined|user-defined literal operator not found|type name is not allowed)
    - \(\d+\):\s*error:\s*(?:identifier '(?:_Float\d+x?|__builtin_\w+|__is_[a-z_]+)' is undefined|attribute '__malloc__' does not take arguments)
    - (?:intrin|floatn(?:-common)?)\.h\(\d+\):\s*error
    - <raised>:.{0,80}?(?:GCC|g\+\+|host compiler)(?:\s+version)?.{0,30}? (?:is too new|is not supported by (?:CUDA|nvcc))

gcc-too-old:
  summary: The host compiler is older than torch or the package needs.
  yard: >-
    Raise `toolchain: {gcc}`, within what the cell's CUDA accepts.
  own_machine:
    - "{on_windows}Update Visual Studio's C++ Build Tools, as far as your CUDA toolkit accepts."
    - "{on_macos}Update Xcode's command line tools."
    - >-
      {in_conda}Run `conda install -c conda-forge gxx_linux-64=N`, with an N that your nvcc accepts (torch 2 needs 9
      or later), and activate the environment again.
    - >-
      {on_redhat}Run `dnf install gcc-toolset-N`, with an N that your nvcc accepts (torch 2 needs 9 or later), and
      build under `scl enable gcc-toolset-N bash`.
    - Install a newer gcc that your nvcc still accepts (torch 2 needs 9 or later), and set CC and CXX to it.
  proofs:
    - too old version of (?:GCC|Clang)
    - We need GCC \d+ or later
    - less than the minimum required version by CUDA
    - (?:g\+\+|c\+\+|gcc|\bcc|cc1plus)[\d.-]*\s*(?::|：).{0,60}?(?:unrecogni[sz]ed command.line option|unrecognized|无法识别的命令行选项) '-std=(?:c|gnu)\+\+(?:14|17|20|2a)
    - -std=c\+\+\d\d flag is not supported with the configured host compiler
    - invalid value '(?:c|gnu)\+\+(?:17|20)' in '-std=
    - requires the language dialect 'CXX(?:14|17|20)
  signs:
    - fatal error:\s*(?:filesystem|charconv|string_view|optional|variant|span|concepts|ranges|compare|numbers|source_location|format|bit|any)\s*:\s*No such file
    - <raised>.{0,100}?(?:(?:GCC|g\+\+)(?:\s+version)?\s*(?:(?:>=\s*\d[\d.]*|\d[\d.]*(?:\+| or (?:later|newer|higher|above))) is required|must be at least|is too old)|requires? (?:at least GCC|GCC\s*(?:>=|\d[\d.]* or (?:later|newer|higher|above))))
    - Your compiler \(\S+ [\d.]+\) may be ABI-incompatible
    - unrecognized command.line option '-(?:mavx512|mamx|march=|fcoroutines|fno-plt|fstack-protector-strong|ffile-prefix-map)|GCC version must be at least|GCC-?[\d.]+ or (?:newer|later|higher) is required
    - Please use GCC \d+ or (?:higher|newer|later)|undefined (?:reference to 'std::filesystem::|symbol:\s*_ZNK?St10filesystem)
    - <error>#error.{0,60}?(?:requires? (?:at least )?(?:GCC|g\+\+) (?:version )?(?:>=\s*)?\d|(?:GCC|compiler)(?:\s+version)? (?:is )?too old|GCC (?:<|versions? (?:below|older))|GCC [\d.]+\+? (?:or \w+ )?(?:is )?required)
    - <raised>.{0,120}?(?:GCC|g\+\+) (?:version )?[\d.]+ is (?:too old|(?:lower|less|older) than)
    - \b(?:_mm512_\w+|__m(?:128|256|512)(?:bh|h))' (?:was not declared|does not name a type)|error C1189:.{0,60}?requires C\+\+11

cmake-too-old:
  summary: This CMake is older than the package needs.
  yard: 'Add `requires: ["cmake>=VERSION"]` to the package, with the version that the message asks for.'
  own_machine: Run `pip install -U cmake`, check that `cmake --version` shows the new one, and delete the build folder.
  proofs:
    - CMake (?:version )?[\d.]+ or (?:higher|newer|later) is required|Could not find cmake module file:\s*CMakeDetermineCUDACompiler
    - Policy 'CMP\d+' is not known to this version of CMake|Unknown CMake command '(?:cmake_path|target_link_options|add_link_options)\b

missing-build-tool:
  summary: ["The build needs {name}, which is not installed or not on PATH.", A compiler or build tool is missing.]
  yard:
    - "Add `system: [{conda}]` to the package."
    - Add the tool's conda-forge package to `system`. If the package names a compiler of its own, remove that with `patches`.
  own_machine:
    - Run `pip install {pip}`, and check that the program is on the build's PATH.
    - "{on_windows}Install {for_windows}, and check that the program is on the build's PATH."
    - >-
      {on_windows}Install Visual Studio's Build Tools, with "Desktop development with C++" and a Windows SDK. Build in
      the "x64 Native Tools Command Prompt", with DISTUTILS_USE_SDK=1.
    - "{on_macos}Run `xcode-select --install`."
    - "{in_conda}Run `conda install -c conda-forge {conda}`."
    - "{install_system}, and check that the program is on the build's PATH."
    - "{install_compiler}. Check that CC, CXX and any -ccbin name programs that exist."
  names:
    "[Nn]inja": {conda: ninja, pip: ninja}
    "[Cc][Mm]ake": {conda: cmake, pip: cmake}
    make: {conda: make, apt: make, dnf: make}
    git: {conda: git, apt: git, dnf: git, for_windows: Git for Windows}
    pkg-config: {conda: pkg-config, apt: pkg-config, dnf: pkgconf-pkg-config}
    cc1plus: {apt: g++-$(gcc -dumpversion), dnf: gcc-c++}
  proofs:
    - (Ninja) is required to (?:load|build)
    - (?:error trying to exec|cannot execute) '(cc1plus|cc1|as)\b
    - (?:No such file or directory|unable to execute|Permission denied):?\s*'(?:[\w./-]*/)?((?:[\w-]+-)?(?:g\+\+|c\+\+|gcc|cc|clang\+\+|clang)(?:-[\d.]+)?|ninja|cmake|make)(?:\x27|\x22|\x{e2})
    - match: (?:^|[\s/\x27\x22])((?:[\w-]+-)?(?:g\+\+|c\+\+|gcc|cc|clang\+\+|clang)(?:-[\d.]+)?|ninja|cmake|make)'(?::|failed:)\s*(?:command not found|not found|No such file or directory|未找到命令|没有那个文件)
      except: fatal error|\b(?:ls|rm|cp|cat|stat):|which:\s*no
    - Command '\['(?:which|where)', '([\w+.-]+)'\]' returned non-zero
    - No CMAKE_(?:CXX|C)_COMPILER could be found
    - CMAKE_(?:CXX|C)_COMPILER:.{0,120}? is not a full path
    - Could not find (?:the )?compiler (?:set|specified) in (?:the )?environment variable (?:CC|CXX|CUDAHOSTCXX)
    - unable to find a build program corresponding to '(Ninja)?
    - (CMake) must be installed|Cannot find CMake executable|Could not find '?cmake'? executable
    - Failed to find C compiler|Microsoft Visual C\+\+ [\d.]+ (?:or greater )?is required|Cannot find compiler 'cl\.exe
    - \b(cc1plus)'\s*(?::|：)\s*execvp
    - \b(cl|ninja|cmake|make|nmake|gcc|g\+\+)(?:\.exe)?'\s*(?:is not recognized as|不是内部或外部命令)
    - C1083:.{0,60}?\b(?:corecrt|crtdefs|basetsd|vcruntime|io|windows|stddef)\.h\b|invalid active developer path
    - could not find any instance of Visual Studio|Running 'nmake'.{0,20}? failed with|VC environment is activated but DISTUTILS_USE_SDK is not set
    - Unable to find vcvarsall|Could not (?:locate a supported Microsoft Visual C|find MSVC)|command '(cl)\.exe' failed:\s*(?:None|No such file)
  signs:
    - Failed to preprocess host compiler properties
    - (?:No such file or directory):?\s*'(git|pkg-config|patchelf|swig|cargo|autoconf|autoreconf)(?:\x27|\x22)
    - Command '\['(ninja)', '--version'\]' returned non-zero
    - Failed to find (?:a )?(?:C\+\+|host) compiler|No working C\+\+ compiler found|no acceptable C compiler found|(CMake) is (?:required|not installed)
    - Error checking compiler version for (cl|[\w+.-]+)(?:\.exe)?:\s*\[(?:WinError|Errno) 2\]
    - CMAKE_MAKE_PROGRAM is not set|Problem with the (CMake) installation|Unknown compiler\(s\)|linker 'cc' not found|can.t find Rust compiler|Compiler:\s*\S+ is not found
    - Cannot find command '(git)
    - <raised>:.{0,40}?(?:(?:cannot|could not|couldn.t|unable to|failed to) (?:find|locate) '(ninja|cmake|g\+\+|gcc)(?:[^\w.]|\.\s|$)|\b(?:ninja|cmake|g\+\+|gcc)' (?:executable )?(?:is |was )?not (?:found|installed|available))
    - match: Could NOT find (?:PkgConfig|SWIG)\b
      except: -- Could NOT
    - collect2:\s*fatal error:\s*cannot find '(ld)\b|(?:Cannot|Could not|Unable to) (?:find|locate) '(?:cl\.exe|MSVC\b|Visual Studio)|Compiler:\s*cl is not found
    - \b(rc|link|cl)\.exe' failed:\s*(?:None|No such)|LNK1158|Could not set up the environment for Microsoft Visual Studio|Microsoft Visual Studio configuration file '\S+ could not be found
    - No such file or directory:\s*'(?:/\w*bin/)?(ldconfig|which|ccache|nm|objdump)(?:\x27|\x22)
    - CreateProcess failed:\s*The system cannot find|Host compiler targets unsupported OS|32 bit compilation is only supported|LNK1112
  suspects:
    - match: (?-i:\berror):\s*\[WinError 2\]
      needs: compiler version for (?:cl|\{compiler)
  errors:
    - CMake Error:\s*CMAKE_(?:CXX|C)_COMPILER not set

no-gpu-at-build:
  summary: The build tried to detect the GPU to compile for, and there is none.
  yard: >-
    This package asks for the GPU in a way that the yard does not answer, and ignores TORCH_CUDA_ARCH_LIST. Set
    its own variable for GPU targets in `env`, or remove the detection with `patches`.
  own_machine: >-
    Name the GPU targets, as in TORCH_CUDA_ARCH_LIST="8.0;9.0". CMake reads CUDAARCHS="80;90", and some
    packages have a variable of their own.
  proofs:
    - match: IndexError:\s*list index out of range
      needs: _get_cuda_arch_flags|arch_list\[-1\]
    - Unknown compute capability|Specify the target compute capabilities
    - CUDA_ARCHITECTURES is set to 'native', but no (?:NVIDIA )?GPU was detected
    - Error:\s*No GPUs? (?:were |was )?(?:found|detected|available).{0,80}?(?:ARCH|architecture|build)
    - Unsupported gpu architecture '(?:compute_|sm_)?native
    - Unsupported gpu architecture 'compute_[\x27\x22]
    - match: identifier '__\w+' is undefined|Feature '.{0,60}? requires \.target
      needs: Cannot find valid GPU for '-arch=native
    - Value '(?:sm|compute)_(?:None)?' is not defined for option|Unsupported gpu architecture 'compute_None
  signs:
    - match: Found no NVIDIA driver on your system|No CUDA GPUs are available|no CUDA-capable device is detected
      needs: setup\.py|build_meta|_get_cuda_arch_flags|egg_info|pip install|Building wheel|Failed to build
      except: initialization:|Triggered internally
    - Error\b.{0,80}?(?:could not|cannot|unable to|failed to) (?:auto-?)?(?:detect|determine) (?:the |a |any )?(?:GPU|CUDA|compute) (?:arch|capabilit)
    - CUDA_ARCHITECTURES (?:is empty for target|must be non-empty if set)
    - match: Error:\s*(?:Cuda is not availab|No GPUs? (?:found|detected|available))
      needs: setup\.py|build_meta|egg_info
    - <raised>.{0,80}?(?:set|specify) (?:the )?'(?:TORCH_CUDA_ARCH_LIST|\w+_CUDA_ARCH\w*)
    - arch_list\[-1\] \+= '\+PTX
    - match: <raised>:.{0,80}?(?:No such file or directory:\s*'nvidia-smi|Command '\W*nvidia-smi|no (?:CUDA |NVIDIA )?(?:GPUs?|devices?) (?:is |are |was |were )?(?:found|detected|available|visible)|CUDA driver initialization failed|Invalid device id|NVML Shared Library Not Found|Driver Not Loaded)
      needs: <building>
    - <raised>:.{0,60}?(?:(?:GPU|CUDA|compute) (?:arch\w*|capabilit\w+) (?:could not be|cannot be|was not|not) (?:detected|determined)|No (?:target )?(?:GPU|CUDA|compute) (?:arch\w*|capabilit\w+) (?:\w+ )?(?:detected|specified|given))
  suspects:
    - NotImplementedError:\s*Cuda is not availab

unsupported-gpu-arch:
  summary:
    - The GPU target {name} is not one that this toolkit, torch or package can compile for.
    - A GPU target is not one that this toolkit, torch or package can compile for.
  yard: >-
    Take the target out of `gpus`, or `exclude` this flavour. If it is too new, a newer `toolchain: {cuda}` may
    know it.
  own_machine: >-
    Set TORCH_CUDA_ARCH_LIST to targets that `nvcc --list-gpu-arch` shows and the package supports. A GPU that
    is newer than those needs a newer toolkit and torch.
  proofs:
    - Unsupported gpu architecture\s*'(\w+)?
    - Unknown CUDA arch \(([\w.+]+)?
    - Unknown CUDA Architecture Name ([\w.+]+)
    - Value '((?:sm|compute)_\w+)' is not defined for option
    - (?:requires|not supported on) \.target '(?:sm_\d+)|not supported on '\.target
    - only supported (?:for|on) sm_\d+ and (?:up|above|higher)
    - Error:.{0,60}?GPUs with compute capability below [\d.]+ are not supported
    - invalid value for --gpu-architecture
  signs:
    - identifier '(?:__h(?:fma|add|mul|sub|div|neg|abs|max|min|eq|ne|[gl][te]|isnan|isinf)2?(?:_\w+)?|h2?(?:exp|log|sqrt|rsqrt|rcp)|__dp[24]a\w*|__bfloat1622float2|__bfloat162bfloat162|__(?:floats?2|halves)2?bfloat162\w*|__(?:reduce|match)_\w+_sync|__nanosleep|atomic\w+_(?:block|system))' is undefined
    - no instance of overloaded function 'atomicAdd' matches the argument list.{0,60}?\((?:double|_*half2?|_*nv_bfloat162?|float[24]) \*
    - only supports? (?:Ampere|Hopper|Turing) GPUs or newer
    - Error:.{0,60}?(?:Unsupported|Invalid|unknown) (?:CUDA |GPU )(?:arch\w*|compute capability)
    - <error>#error.{0,80}?(?:compute capability|__CUDA_ARCH__|sm_\d\d)
    - arch_bin wasn.t set for some reason
    - <raised>.{0,60}?requires (?:a )?GPUs? with (?:sm_?\d+|compute capability)|No supported CUDA architectures found
    - name must be a namespace name\s*using namespace nvcuda|namespace 'nvcuda' has no member 'wmma
    - <error>static assertion failed.{0,80}?(?:compute capability|GPU arch|\bsm_?\d\d)
    - <raised>:.{0,60}?(?:(?:compute capability|GPU arch\w*|CUDA arch\w*) \S+ is not supported|requires? (?:a )?(?:CUDA )?compute capability)
    - <raised>.{0,80}?(?:requires?|needs?|only supports?|only supported on) (?:a |an )?(?:NVIDIA )?(?:GPUs? with )?(?:sm_?\d\d|Ampere|Hopper|Blackwell|Turing)
    - has no member '(?:labeled_partition|binary_partition)|<error>identifier '(?:__ldg|__funnelshift_\w+)' is undefined
    - requires device with capability.{0,60}?too (?:old|new)

compiler-oom:
  summary: The compiler ran out of memory.
  yard: >-
    wheelyard tries again with fewer jobs. If one job is still too much, list fewer `gpus` or give the machine
    more memory.
  own_machine: >-
    Build with MAX_JOBS=1 and NVCC_THREADS=1, for your own GPU alone (TORCH_CUDA_ARCH_LIST). If that is still
    too much, add memory or swap.
  proofs:
    - Killed signal terminated program|Killed \(program \w+
    - (?:fatal error|erreur fatale|schwerwiegender Fehler|error fatal|致命错误|internal compiler error|编译器内部错误)\s*(?::|：).{0,40}?(?:已杀死|Getötet|Processus arrêté|Ucciso|Terminado \(killed\)|Убито|Morto|強制終了|죽었음)
    - (?:cicc|ptxas|cudafe\+\+|cc1plus|nvlink|fatbinary|gcc|g\+\+)' died due to signal 9
    - ld terminated with signal 9|unable to execute command:\s*Killed
    - virtual memory exhausted|cc1(?:plus)?:\s*out of memory|LLVM ERROR:\s*out of memory|catastrophic error:\s*out of memory|ptxas fatal\s*:\s*Memory allocation failure|compiler is out of heap space
    - Out of memory:\s*Kill(?:ed)? process \d+ \((?:cicc|cc1plus|ptxas|cudafe|nvcc|ld)
    - match: (?-i:\bKilled\b)|已杀死
      needs: nvcc |cc1plus|\bcicc\b|ninja:|\bFAILED:|Building (?:CUDA|CXX) object
      except: Killed (?:by|the|it|process)
    - (?:已杀死|Getötet|Processus arrêté|Ucciso|Убито|Morto|強制終了|죽었음).{0,30}?\bcc1plus
    - \b(?:ld|as)(?:\.\w+)?:.{0,120}?memory exhausted|fatal error C1060|(?:nvcc|ptxas|nvlink|fatbinary) (?:fatal|error)\s*:\s*(?:out of memory|Memory allocation)
  signs:
    - match: FAILED:\s*\[code=(?:9|137)\]|\] Error 137|(?:nvcc|gcc|g\+\+|c\+\+)' failed with exit (?:code|status) (?:137|-9)
    - match: exit (?:code|status):? (?:137|-9\b)|signal:? 9 \(SIGKILL|oom.kill|OOMKilled|Cannot allocate memory|died with <Signals.SIGKILL
      needs: nvcc|cc1plus|ninja|Building wheel|build_ext
    - std::bad_alloc.{0,200}?(?:cicc|ptxas|cudafe\+\+|nvlink)' died
  hints:
    - match: (?-i:\bKilled\b)
      needs: Building wheel|build_ext|setup\.py

disk-full:
  summary: The disk filled up.
  yard: Free space on the disks of the data folder and of Docker, then run `wheelyard build --retry`.
  own_machine: >-
    Free some space, or set TMPDIR and PIP_CACHE_DIR to folders on a larger disk, since nvcc and pip write gigabytes
    there. On a shared machine, check your quota too.
  proofs:
    - No space left on device|Disk quota exceeded|\bENOSPC\b|not enough space on the disk
    - 设备上没有空间|设备上没有剩余空间|kein Speicherplatz mehr|Aucun espace disponible sur le|No queda espacio en el dispositivo|Spazio esaurito sul device|не осталось свободного места
    - \[Errno (?:28|122)\]|\(os error (?:28|122)\)|\[WinError 112\]
    - 磁盘空间不足|超出磁盘限额|デバイスに空き領域がありません|장치에 남은 공간이 없음|espaço disponível no dispositivo|Brak miejsca na urządzeniu
  signs:
    - (?:fatbinary|nvcc|ptxas) fatal\s*:\s*(?:Could not write file|Internal error:\s*writing file)

torch-missing-at-build:
  summary: The build imports torch, which is not in the environment that it runs in.
  yard: >-
    The package starts a build of its own in isolation, or with another Python. Stop that with `patches`.
  own_machine:
    - >-
      {with_uv}Install torch first, in a command of its own. Then use `uv pip install --no-build-isolation`, or in a
      project list this package in `no-build-isolation-package` under `[tool.uv]`.
    - >-
      {with_poetry}Poetry always builds in isolation. Install torch first, then run
      `poetry run pip install --no-build-isolation` with this package, or depend on a wheel of it.
    - >-
      {by_cmake}Install torch first, and build with `--no-build-isolation`. If you run CMake yourself, set
      CMAKE_PREFIX_PATH to what `torch.utils.cmake_prefix_path` gives.
    - Install torch first, in a command of its own. Then install this package with `--no-build-isolation`.
  names:
    TorchConfig: {by_cmake: ""}
  proofs:
    - match: No module named 'torch(?:[^\w.]|$)
      needs: <building>|setup\.py|build.isolation|build wheel|build_wheel|Building wheel|metadata|Failed to build|pip install|<string>|CMake|ChefBuildError|PEP 517 build
    - <raised>:.{0,40}?requires (?:Py)?torch\b.{0,60}?(?:couldn.t|could not|cannot) find the module
  signs:
    - <raised>.{0,80}?(?:Unable to pre-compile ops without torch|(?:Py)?torch (?:is required|must be installed|is not installed|not found).{0,40}?(?:build|compil|install))
    # A traceback that shows nothing of a build is a script's.
    - match: No module named 'torch(?:[^\w.]|$)
      unless: Traceback \(most recent
    - match: package configuration file provided by 'Torch'\s
      name: TorchConfig
      unless: CMake Warning.{0,120}?By not providing 'FindTorch
    - match: <raised>:.{0,60}?(?:(?:please|must|need to) (?:first )?install (?:Py)?torch\b|(?:unable to|could not|cannot|failed to) (?:import|find) '(?:Py)?torch(?:[^\w.]|\.\s)|requires (?:Py)?torch to be installed|(?:Py)?torch (?:is |was )?not (?:found|installed))
      needs: <building>|scikit.build
    - Cannot compile \S+ CUDA extension.{0,300}?no-build-isolation
  hints:
    - (?:setup\.py|<string>)', line \d+, in <module> (?:import torch\b|from torch\b)

python-build-dep:
  summary: ["The build needs the Python module {name}, which is absent or has changed.", The build lacks a Python module.]
  yard:
    - 'Add `requires: ["{pip}"]` to the package.'
    - Add the package that provides {name} to `requires`.
    - Add the package that provides the module to `requires`.
  own_machine:
    - Run `pip install "{pip}"`, then install again with `--no-build-isolation`.
    - Install the package that provides {name}, then install again with `--no-build-isolation`.
    - Install the package that provides the module, then install again with `--no-build-isolation`.
  names:
    pkg_resources.*: {pip: setuptools<70}
    pkg_resources: {pip: setuptools<82}
    distutils*: {pip: setuptools}
    setuptools_scm*: {pip: setuptools-scm}
    setuptools_rust*: {pip: setuptools-rust}
    setuptools*: {pip: setuptools}
    bdist_wheel: {pip: wheel}
    wheel*: {pip: wheel}
    packaging*: {pip: packaging}
    "[Cc]ython*": {pip: cython}
    numpy: {pip: numpy}
    psutil: {pip: psutil}
    numpy/*: {pip: numpy}
    pybind11*: {pip: pybind11}
    ninja: {pip: ninja}
    cmake: {pip: cmake}
    skbuild: {pip: scikit-build}
    scikit_build_core*: {pip: scikit-build-core}
    yaml: {pip: pyyaml}
  proofs:
    - {match: "cannot import name 'packaging' from 'pkg_resources", name: pkg_resources.packaging}
    - {match: "module 'pkg_resources' has no attribute 'packaging", name: pkg_resources.packaging}
    - No module named '(pkg_resources[\w.]*|setuptools[\w.]*|distutils[\w.]*|wheel\b[\w.]*|skbuild|scikit_build_core|Cython|pybind11)
    - (?:Cannot import|BackendUnavailable:?.{0,30}?) '(setuptools|scikit_build_core|mesonpy|hatchling)
  signs:
    - match: No module named '([\w.]+)
      except: Failed to initialize NumPy|named '(?:torch(?:[^\w]|$)|\S*(?:_cuda|\._C|_ext)\b)
      needs: <building>|get_requires_for_build
    - No module named '(packaging)
    - {match: "module 'pkgutil' has no attribute 'ImpImporter", name: setuptools}
    - {match: "canonicalize_version\\(\\) got an unexpected keyword argument", name: packaging}
    - cannot import name '\w+' from '(setuptools|distutils|wheel|packaging)\b
    - module '(setuptools|distutils)[\w.]*' has no attribute
    - invalid command '(bdist_wheel)
    - <header>((?:numpy|pybind11)/[\w/]+\.h)<is_missing>
    - package configuration file provided by '(pybind11|nanobind)
    - {match: "unexpected keyword argument 'use_ninja|project\\.license' must be valid exactly by one|AttributeError:\\s*install_layout|missing the 'build_editable' hook|spawn\\(\\) got an unexpected keyword", name: setuptools}
    - match: <raised>:.{0,60}?(?:(?:please|must|need to) install '(Cython|numpy|wheel|setuptools|pybind11)\b|\b(?:Cython|numpy|setuptools|pybind11)' (?:>=\s*\S+ )?(?:is required|must be installed|is not installed))
      needs: <building>
    - Some build dependencies for \S+ (?:\S+ ){0,4}?are missing
    - <raised>:.{0,40}?requires (cython|setuptools|pybind11|wheel)\s*[=<>]
    - invalid command '(?:develop|egg_info|dist_info)\b|Cython\.Compiler\.Errors\.CompileError|Don't know how to compile \S+\.pyx|unknown file type '\.pyx

missing-cuda-header:
  summary: ["The NVIDIA header {name} is not on the include path.", An NVIDIA header is not on the include path.]
  yard:
    - "Add `system: [{conda}]`. If the header is there already, the package drops the include path: mend that with `patches`."
    - Add the conda-forge package that has the header to `system`. A `cpu` cell has no CUDA headers, so `exclude` it.
  own_machine:
    - >-
      Install {part} for the CUDA of `torch.version.cuda` (conda-forge calls it {conda}), and add the include
      folder that holds {name} to CPATH.
    - Install the whole CUDA toolkit of `torch.version.cuda`, set CUDA_HOME, and add its include folder to CPATH.
  names:
    cudnn*: {part: cuDNN, conda: libcudnn-dev}
    nccl*: {part: NCCL, conda: nccl}
    crt/*: {part: nvcc's own headers, conda: cuda-nvcc}
    cublas*: {part: cuBLAS, conda: libcublas-dev}
    cusparseLt*: {part: cuSPARSELt, conda: cusparselt}
    cusparse*: {part: cuSPARSE, conda: libcusparse-dev}
    cusolver*: {part: cuSOLVER, conda: libcusolver-dev}
    curand*: {part: cuRAND, conda: libcurand-dev}
    cufft*: {part: cuFFT, conda: libcufft-dev}
    cufile*: {part: cuFile, conda: libcufile-dev}
    cupti*: {part: CUPTI, conda: cuda-cupti-dev}
    nvrtc*: {part: NVRTC, conda: cuda-nvrtc-dev}
    nvml*: {part: NVML, conda: cuda-nvml-dev}
    nvjpeg*: {part: nvJPEG, conda: libnvjpeg-dev}
    nvtx*: {part: NVTX, conda: cuda-nvtx-dev}
    nvToolsExt*: {part: NVTX, conda: cuda-nvtx-dev}
    cuda_profiler_api.h: {part: the profiler API, conda: cuda-profiler-api}
    nv/*: {part: CCCL, conda: cuda-cccl}
    cub/*: {part: CCCL, conda: cuda-cccl}
    thrust/*: {part: CCCL, conda: cuda-cccl}
    cuda/*: {part: CCCL, conda: cuda-cccl}
    cuda*.h: {part: the CUDA runtime's headers, conda: cuda-cudart-dev}
    "*_types.h": {part: the CUDA runtime's headers, conda: cuda-cudart-dev}
  proofs:
    - <header>((?:cuda(?:_runtime\w*|_fp16|_pipeline\w*|_awbarrier|_texture_types|GL|_profiler_api|_device_runtime_api|_occupancy|_gl_interop|Typedefs|Profiler)?|cudnn(?:_v\d|_version|_ops\w*|_cnn\w*|_adv\w*|_graph|_backend)?|cutensor\w*|cudss|nvJitLink|nvPTXCompiler|nvcuvid|nvperf_\w+|fatbinary_section|host_config|device_(?:types|functions|atomic_functions)|math_constants|texture_types|cooperative_groups/\w+|nccl\w*|crt/\w+|cublas\w*|cusparse\w*|cusolver\w*|curand\w*|cufft\w*|cufile|cupti\w*|cuComplex|nvrtc|nvml|nvjpeg|nvshmem\w*|npp\w*|NvInfer\w*|nvToolsExt\w*|nvtx3/\w+|builtin_types|driver_types|vector_types|library_types|host_defines|device_launch_parameters|cooperative_groups|mma|thrust/[\w/]+)\.h(?:pp)?|cub/[\w/]+\.cuh|nv/target|cuda/(?:std/[\w/]+|__\w+(?:/\w+)*(?:\.h)?|atomic|barrier|pipeline|functional|version|semaphore|memory_resource|stream_ref|cmath))<is_missing>
  signs:
    - match: Could NOT find (CUDNN|NCCL|TensorRT|NVSHMEM|cuTENSOR|cuSPARSELt)(?:\b[^.]{0,80}?|_)INCLUDE
      except: -- Could NOT
    - (?:Unable to|Could not|Cannot) (?:find|locate) '((?:cudnn|nccl|cuda|cublas)\w*\.h)\b
    - match: Could NOT find CUDA(?:Toolkit)? \(missing:\s*CUDA(?:Toolkit)?_INCLUDE_DIR
      except: -- Could NOT
    - match: Caffe2 version uses cuDNN but I cannot find the cuDNN
      name: cudnn.h
  hints:
    - {match: "CUB_HOME' was not found", name: cub/cub.cuh}
  suspects:
    - (?:^|[\s\x22\x27])((?:cuda(?:_runtime\w*|_fp16)?|cudnn|cublas\w*|cusparse|cusolver\w*|curand\w*|nccl|thrust/\w+|crt/\w+)\.h)<no_file>

missing-system-dev:
  summary: ["The system header {name} is missing.", A system library's development files are missing.]
  yard:
    - "Add `system: [{conda}]` to the package."
    - Add the conda-forge package that has the header to `system`.
  own_machine:
    - >-
      {often_vendored}In a clone, run `git submodule update --init --recursive`, since many packages bring this library
      along. Otherwise install it, as {apt}, {dnf} or conda-forge's {conda}, and add its folder to CPATH.
    - "{on_windows}Install the library's headers and add their folder to INCLUDE, or turn off the part of the package that needs them."
    - "{on_macos}Install the library with Homebrew, and add its include folder to CPATH."
    - "{of_python}{install_system}. Without root, use a Python from conda or uv, which brings its headers."
    - "{in_conda}Run `conda install -c conda-forge {conda}` and add $CONDA_PREFIX/include to CPATH, or turn off the part of the package that needs {name}."
    - "{install_system}, or turn off the part of the package that needs {name}."
    - Install the library's development package. {find_header}
  names:
    Python.h: {of_python: "", apt: python3.X-dev, dnf: python3.X-devel}
    pyconfig.h: {of_python: "", apt: python3.X-dev, dnf: python3.X-devel}
    "*aio*": {apt: libaio-dev, dnf: libaio-devel, conda: libaio}
    liburing*: {apt: liburing-dev, dnf: liburing-devel, conda: liburing}
    EGL/*: {apt: libegl1-mesa-dev, dnf: mesa-libEGL-devel, conda: libegl-devel}
    GL/*: {apt: libgl1-mesa-dev, dnf: mesa-libGL-devel, conda: libgl-devel}
    X11/*: {apt: libx11-dev, dnf: libX11-devel, conda: xorg-libx11}
    numa*: {apt: libnuma-dev, dnf: numactl-devel, conda: libnuma}
    infiniband/*: {apt: libibverbs-dev, dnf: rdma-core-devel, conda: rdma-core}
    mpi.h: {apt: libopenmpi-dev, dnf: openmpi-devel, conda: openmpi}
    zlib.h: {apt: zlib1g-dev, dnf: zlib-devel, conda: zlib}
    openssl/*: {apt: libssl-dev, dnf: openssl-devel, conda: openssl}
    boost/*: {apt: libboost-dev, dnf: boost-devel, conda: libboost-devel}
    "*sparsehash/*": {apt: libsparsehash-dev, dnf: sparsehash-devel, conda: sparsehash}
    google/dense_hash*: {apt: libsparsehash-dev, dnf: sparsehash-devel, conda: sparsehash}
    "*blas.h": {apt: libopenblas-dev, dnf: openblas-devel, conda: openblas}
    jpeglib.h: {apt: libjpeg-dev, dnf: libjpeg-turbo-devel, conda: libjpeg-turbo}
    png.h: {apt: libpng-dev, dnf: libpng-devel, conda: libpng}
    libav*: {apt: libavcodec-dev libavformat-dev, dnf: ffmpeg-free-devel, conda: ffmpeg}
    metis.h: {apt: libmetis-dev, dnf: metis-devel, conda: metis}
    crypt.h: {apt: libcrypt-dev, dnf: libxcrypt-devel, conda: libxcrypt}
    Eigen/*: {often_vendored: "", apt: libeigen3-dev, dnf: eigen3-devel, conda: eigen}
    eigen3/*: {apt: libeigen3-dev, dnf: eigen3-devel, conda: eigen}
    opencv*: {apt: libopencv-dev, dnf: opencv-devel, conda: libopencv}
  proofs:
    - <header>((?:Python|pyconfig|libaio|liburing|numa|numaif|mpi|zlib|bzlib|lzma|zstd|ffi|cblas|lapacke|jpeglib|turbojpeg|png|metis|crypt|omp|gmp|mpfr|hdf5|sqlite3|sndfile|portaudio|stdio|stdlib|uv|yaml|lz4|lz4frame|snappy|magic|pcap|gssapi|krb5|ldap|lber|sasl/sasl|libpq-fe|mysql|sql|expat|curses|ncurses|fftw3|lapack|mkl|tiff|tiffio|ft2build|cairo|sox|lmdb|hwloc|libunwind|libelf|gelf|pci/pci|uuid/uuid|(?:[\w.-]+/)?(?:EGL|GL|GLES\d|GLFW|KHR|X11|infiniband|rdma|openssl|boost|libav\w+|opencv2?|curl|linux|sys|glog|gflags|tbb|CGAL|libsw\w+|alsa|SDL2?|xcb|vulkan|gsl|suitesparse|graphviz|libxml|readline|webp|ucp|ucs|google/protobuf|pcl|ceres|gnu|asm)/[\w/.-]+)\.h(?:pp)?|(?:google|sparsehash)/(?:dense|sparse)_hash\w+)<is_missing>
    - {match: "Unable to (?:pre-compile|JIT load the) async_io", name: libaio.h}
  signs:
    - {match: "Could NOT find Python\\w* \\(missing:[^)]{0,120}?(?:INCLUDE_DIR|Development)", name: Python.h}
    - match: Could NOT find (?:OpenSSL|ZLIB|Boost|MPI|BLAS|LAPACK|OpenGL|GLEW|EGL|X11|JPEG|PNG|TIFF|CURL|Protobuf|Eigen3|GMP|HDF5|NUMA|PythonLibs|OpenMP\w*|FFMPEG|SndFile|BZip2|LibLZMA|OpenCV|OpenBLAS|MKL|TBB|GLUT|Vulkan|Glog|GFlags|SQLite3)\b
      except: -- Could NOT
    - was not found in the pkg-config search path
    - <raised>.{0,60}?(?:Cannot|Could not|Unable to) (?:compile|find) '(Python\.h)
    - <raised>.{0,120}?\binstall (?:the )?'(?:python[\d.]*|lib[\w.-]+)-dev(?:el)?\b
    - match: <header>((?:Eigen|eigen3)/[\w./-]+)<is_missing>
      unless: <vendored>/eigen|lietorch
    - match: package configuration file provided by '(?:OpenCV|Eigen3|Boost|CGAL|TBB|glog|gflags|Ceres|glfw3|absl|Protobuf|gRPC|fmt|spdlog|yaml-cpp|PCL|Qt\d\w*|OpenEXR|assimp|nlohmann_json)\b
      unless: CMake Warning.{0,300}?\(find_package\)
    - headers not found; install \S+ development package|RandR headers not found|pg_config executable not found
    - ERROR:\s*Dependency '[\w+.-]+' not found, tried
    - {match: "BLAS not found from numpy|Could not find (?:a )?BLAS", name: cblas.h}
    - {match: "include file 'Python\\.h' not found", name: Python.h}

missing-submodule:
  summary:
    - The source lacks {name}, which belongs to a library that it vendors.
    - The source is incomplete, usually for want of its git submodules.
  yard: >-
    Build from the repository, with `source: {git: URL, ref: TAG}`, which fetches submodules too.
  own_machine: >-
    Run `git submodule update --init --recursive` in a clone. Downloaded archives, and some source releases,
    leave those folders empty.
  proofs:
    - match: <header>((?:[\w./-]*/)?(?:cutlass|cute|glm|third[_-]?party|3rdparty|parallel_hashmap|tiny-cuda-nn|pcg32|ck_tile|dlpack)/[\w./-]+|cudnn_frontend\w*\.h)<is_missing>
      except: \.o\s*(?::|：)
    - does not contain a CMakeLists\.txt file
    - Error:.{0,80}?(?:submodules? (?:is |are |was |were )?(?:missing|not (?:found|initiali[sz]ed))|(?:cutlass|cudnn.frontend)\S* is missing|Could not find cuDNN frontend)
  signs:
    - add_subdirectory given source.{0,120}? not an existing directory
    - <header>((?:Eigen|eigen3|<vendored>|ck|kittens|cutlass_extensions|nanoflann|cuco|tinyobjloader|imgui|fmt|spdlog|nlohmann|json|flashinfer|stb\w*|tinyexr|nanobind|moderngpu)/[\w./-]+)<is_missing>
    - No such file or directory:\s*'\S*(?:third[_-]?party|3rdparty|submodules|cutlass)/
    - match: <raised>.{0,200}?(?:git submodule (?:update|init)|forget to .{0,30}?(?:submodule|--recursive))
      except: Running command
    - (?:Please|Try|Did you) (?:run(?:ning)?|forget to) 'git submodule update|Did you forget to 'git clone --recursive
    - <raised>.{0,60}?(?:CUTLASS|submodule)\S* (?:\w+ ){0,3}?(?:not found|does not exist|is empty)
    - (?:third[_-]?party|3rdparty|submodules|dependencies|extern(?:al)?)/\S+\.(?:cu|cpp|cc|c)(?::\s*No such file|', needed by)
    - (?:Could not find(?:\s+any of.{0,120}? in)?|Cannot find source file|include could not find \w+ file):? '\S*?\b<vendored>[/\\]
    - Did you (?:run|initiali[sz]e|clone).{0,30}?(?:git submodule|submodules|--recursive)
    - Directory '\S*?\b<vendored>[/\\]\S+ is not installable
    - \b<vendored>[/\\]\S+ does not appear to be a Python project
  suspects:
    - \b((?:cutlass|cute|glm)/[\w./-]+\.(?:h|hpp))<no_file>

sdist-lacks-sources:
  summary: ["The build compiles {name}, which its source lacks.", The build compiles a file that its source lacks.]
  yard: "The source release leaves out the compiled part. Build from the repository, with `source: {git: URL, ref: TAG}`."
  own_machine: >-
    Some releases leave out the C++ and CUDA files, and install only where a prebuilt wheel fits. Install the same
    version from its repository, with `pip install --no-build-isolation git+URL@TAG`, or take another release.
  signs:
    - match: (?:ninja:\s*error:|No rule to make target) '(?:\S*/)?([\w+.-]+\.(?:cu|cpp|cc|cxx|c))', needed by
      except: \b<vendored>/
    - match: (?:cc1(?:plus)?|gcc|g\+\+|c\+\+|clang)\s*:\s*(?:fatal )?error:\s*(?:no such file or directory:\s*'\S+\.(?:cu|cpp|cc)\b|(?:\S*/)?([\w+.-]+\.(?:cu|cpp|cc|cxx)):\s*No such file)
      except: \b<vendored>/
    - C1083:\s*Cannot open source file:\s*'\S+\.(?:cu|cpp|cc)\b|No such file or directory:\s*'\S*pip-install-\S+\.(?:cu|cpp|cc)\b

objects-not-compiled:
  summary: The linker lacks an object file, because the step that compiles it did not run or failed unseen.
  own_machine: >-
    If you changed `ninja -v` to `ninja --version` in torch's cpp_extension.py, change it back, since that edit only
    hides the compiler's error. Delete the build folder, build again, and read the first error.
  errors:
    - (?:g\+\+|c\+\+|gcc|clang)[\d.+-]*\s*:\s*(?:error|错误)\s*(?::|：)\s*\S+\.o\s*(?::|：)\s*(?:No such file|没有那个文件)
    - \bld:\s*(?:cannot find|找不到) \S+\.o\b|clang\S*\s*error:\s*no such file or directory:\s*'\S+\.o\b|LNK1181:.{0,200}?\.obj\b
  hints:
    - MAX_JOBS=N\) 1\.\d+\.\d

missing-link-library:
  summary: ["The linker cannot find lib{name}.", The linker cannot find a library.]
  yard:
    - "Add `system: [{conda}]` to the package."
    - Add the conda-forge package that has the library to `system`.
  own_machine:
    - Add {folder} to LIBRARY_PATH.
    - Install the development package that has lib{name}.so, and add its folder to LIBRARY_PATH.
    - Install the library's development package, and add its folder to LIBRARY_PATH.
  names:
    cuda: {conda: cuda-driver-dev, folder: "$CUDA_HOME/lib64/stubs (in conda, lib/stubs), the driver's stand-in,"}
    cudart*: {conda: cuda-cudart-dev, folder: "the toolkit's lib64 folder (in conda, lib), which must hold libcudart.so,"}
    cublas*: {conda: libcublas-dev}
    curand: {conda: libcurand-dev}
    cufft: {conda: libcufft-dev}
    cufile: {conda: libcufile-dev}
    cudnn: {conda: libcudnn-dev}
    nccl: {conda: nccl}
    nvrtc: {conda: cuda-nvrtc-dev}
    nvidia-ml: {conda: cuda-nvml-dev}
    aio: {conda: libaio}
    uring: {conda: liburing}
    numa: {conda: libnuma}
    ibverbs: {conda: rdma-core}
    z: {conda: zlib}
  proofs:
    - match: (?:cannot find|unable to find library|library not found for|找不到|ne peut (?:pas )?trouver|no se puede encontrar|impossibile trovare|невозможно найти)\s*(?-i:-l)(?::lib)?([\w+-]+)
      unless: async_io:\s*please install|async_io requires the dev libaio|test\.c -o
    - \bld:\s*(?-i:-l)([\w+-]+) (?:kann nicht gefunden|が見つかりません)
    - match: LNK1(?:181|104):\s*(?:cannot open (?:input )?file|无法打开(?:输入)?文件)\s*'(\w+)\.lib
      except: \b(?:m|aio|cufile|dl|rt|pthread)\.lib
  signs:
    # DeepSpeed probes for libaio and cuFile by linking, and goes on without them.
    - match: (?:cannot find|找不到)\s*(?-i:-l)([\w+-]+)
      except: -l(?:aio|cufile)\b
    - \bld:\s*cannot find \S*lib([\w+-]+)\.(?:so|a)
    - libcuda\.so cannot found
    - links to(?::| target) 'CUDA::(\w+)' but the target was not found
    - set to NOTFOUND\..{0,200}?(?:_LIBRARY|_LIB\b|\bLIB\w+).{0,20}? linked by target
    - Failed to find (nvToolsExt)|Could not find \w+_LIB\w* using the following names|Unable to find (cudart) library
    - match: Could NOT find (?:CUDA(?:Toolkit)? \(missing:\s*CUDA_CUDART|(?:CUDNN|NCCL) \(missing:\s*\w+_LIBRAR\w+\))
      except: -- Could NOT
    - (?:ninja:\s*error:|No rule to make target) '/\S*/lib([\w+-]+)\.(?:so|a)[\d.]*', needed by
    - (?:g\+\+|c\+\+|gcc):\s*error:\s*/\S*/lib([\w+-]+)\.(?:so|a)[\d.]*:\s*No such file
    - nvlink fatal\s*:\s*Could not (?:find|open) (?:library|input file) '\S*?(?:lib|-l)(cu\w+)
  hints:
    - cannot find (?-i:-l)([\w+-]+)

torch-api-removed:
  summary: ["The source uses {name}, which this torch does not have.", The source uses something that this torch does not have.]
  yard:
    - Use a newer release in `versions`, `exclude` this torch, or add one of `patches` that uses {successor}.
    - Use a newer release in `versions`, `exclude` this torch, or port the source with `patches`.
  own_machine:
    - Use a newer release of the package or an older torch, or change the source to use {successor}.
    - Use the torch that the package was written for, or the release of the package that was made for your torch.
  names:
    AT_CHECK: {successor: TORCH_CHECK}
    THCudaCheck: {successor: C10_CUDA_CHECK}
    THCCeilDiv: {successor: "at::ceil_div"}
    TH*: {successor: ATen/cuda/CUDAContext.h and its relatives}
    DeprecatedTypeProperties: {successor: tensor.scalar_type() for tensor.type()}
  proofs:
    - <header>(THC?(?:/\w+|\w*)\.(?:h|cuh))<is_missing>
    - <error>(?:identifier |use of undeclared identifier |there are no arguments to )?'(AT_CHECK|(?-i:THC)\w+|THArgCheck|THError)\b
    - (?:cannot convert|no suitable conversion function from|invalid initialization|could not convert).{0,40}?(DeprecatedTypeProperties).{0,40}?ScalarType
    - (torch\.utils\.ffi) is deprecated
    - <error>.{0,60}?(DeprecatedTypeProperties)'.{0,30}?(?:c10|at)::ScalarType
  signs:
    - match: <header>((?:ATen|c10|torch/csrc|caffe2)/[\w/]+\.(?:h|hpp|cuh))<is_missing>
      except: <header>ATen/ATen\.h<is_missing>|cmake_macros|CUDAContext\.h:\s*\D
    - \b(\w+)' (?:is not a member of|in namespace) '(?:at|c10|torch)\b
    - (?:namespace|class) '(?:at|c10|torch)(?:::\w+)*' has no member '(\w+)
    - <error>'(?:const )?(?:(?:class|struct|using) (?:\w+ = (?:class |struct )?)?|\w+' \{aka '(?:const )?(?:class |struct )?)?(?:at|c10|torch)::.{0,80}? has no member named '(\w+)
    - no member named '(\w+)' in (?:namespace )?'(?:at|c10|torch)\b
    - <error>'((?:at|c10|torch)::[\w:]+)' has not been declared
    - No module named '(torch\._six)
    - cannot import name '(\w+)' from 'torch\.utils\.cpp_extension
    - <error>.{0,60}?\b((?-i:THC(?:State|uda)\w*|TH(?:Float|Long|Int)?Tensor\b))
    - <error>(?:identifier )?'(AT_(?:ASSERTM|ERROR|WARN|DISPATCH_\w+|CUDNN_CHECK)|TH[A-Z][a-z]+(?:Tensor|Blas|Storage)\w*|(?-i:D?CHECK_(?:EQ|NE|[GL][ET]))|AT_CHECK)'\s*<undeclared>
    - no matching function for call to '((?:at|c10|torch)::[\w:]+)\(
    - <error>no (?:type|template) named '(\w+)' in (?:namespace )?'(?:at|c10|torch)\b
    - <error>'(\w+)'\s*不是'(?:at|c10|torch)(?:::\w+)*'的成员
    - <error>.{0,60}?\b((?-i:THC[A-Z_]\w+))
    - error C2039:\s*'(\w+)'\s*:.{0,30}?'(?:at|c10|torch)\b
    - use of undeclared identifier '((?-i:(?:TORCH|AT|C10)_[A-Z_\d]+|D?CHECK_(?:EQ|NE|[GL][ET])))\b
    - \b((?-i:(?:TORCH|AT|C10)_[A-Z_\d]+|PackedTensorAccessor\w*|getCurrentCUDA\w+))'\s*(?:<undeclared>|is not a template)
  suspects:
    - \b(THC?/\w+\.(?:h|cuh))<no_file>

cxx-standard-too-low:
  summary:
    - The package compiles with an older C++ standard than the C++{name} that its headers need.
    - The package compiles with an older C++ standard than its headers need.
  yard: >-
    wheelyard tries again with a higher -std. If that fails too, raise the standard in the source with
    `patches`, or `exclude` this torch.
  own_machine:
    - Change the package's -std flags, or CMAKE_CXX_STANDARD and CMAKE_CUDA_STANDARD, to C++{name}.
    - Raise the package's -std flags, or CMAKE_CXX_STANDARD, to C++17; from torch 2.14 on, to C++20.
  proofs:
    - C\+\+(\d\d) or later compatible compiler is required
    - You need C\+\+\s*(\d\d) to compile
    - requires compiler and library support for the ISO C\+\+
  signs:
    - match: (?:is|are) only available (?:from C\+\+(\d\d) onwards)
      needs: error:.{0,80}?(?:is not a member of|in namespace) 'std
    - error:.{0,100}?only available with '-std=(?:c|gnu)\+\+(\d\d)
    - match: <error>(?:no (?:member|type|template) named )?'(?:optional|nullopt\w*|variant|string_view|\w+_v|conjunction|disjunction|bool_constant|in_place\w*|(?:enable_if|conditional|decay|remove_\w+|invoke_result|void)_t|make_unique|\w*index_sequence|clamp|apply|byte|span|bit_cast)' (?:is not a member of|in namespace) 'std\b
      unless: is defined in header '(?:optional|variant|string_view|memory|algorithm|span)
    - <error>namespace 'std' has no member '(?:optional|nullopt\w*|variant|string_view|\w+_v|in_place\w*|bool_constant|disjunction|bit_cast|conjunction|enable_if_t|invoke_result_t|void_t)\b
    - error\b.{0,60}?(?:requires? (?:at least |a minimum of )?C\+\+\s*(\d\d)|C\+\+ versions less than C\+\+\d\d are not supported|C\+\+\d\d (?:or (?:later|newer|higher) )?is required)
    - <error>.{0,80}?requires (?:at least )?'(?:-std=|/std:)c\+\+(\d\d)
    - <error>.{0,80}?(?:(?:is|are) a C\+\+(\d\d) (?:feature|extension)|requires compiler flag '/std:c\+\+)
    - (?:c10|ATen)[/\\]\S+\.h(?:\(\d+\)|:\d+:\d+):\s*error:\s*(?:data member initializer is not allowed|expected '\(' for function-style cast)
    - boxing\.h:\d+:\d+:\s*error:\s*expected primary-expression before 'void

glibc-math-conflict:
  summary: The system's glibc declares math functions differently from this toolkit's math_functions.h.
  yard: >-
    A package or a `system` entry brought newer glibc headers into the build. Remove it, or set
    `toolchain: {cuda}` to 13.2 or later.
  own_machine: >-
    Build in a container with glibc 2.40 or older, or with conda's compilers and sysroot_linux-64=2.28. CUDA 13.2
    and later accept the new glibc.
  proofs:
    - exception specification is incompatible with that of previous function '(?:sinpi|cospi|rsqrt|tanpi)
    - mathcalls[\w-]*\.h.{0,20}?error.{0,60}?exception specifi
    - (?:sinpi|cospi|rsqrt)f?\((?:double|float)[^)]{0,40}\).{0,40}? has a different exception specifier
  signs:
    - match: <error>.{0,100}?\b(?:sinpi|cospi|sincospi|rsqrt)f?\b
      needs: mathcalls\.h|different exception specifier

nvcc-frontend-bug:
  summary:
    - This nvcc release rejects valid C++ ({name}).
    - This nvcc release rejects valid C++.
  yard:
    - "{in_yard}"
    - "Set `toolchain: {cuda}` to a newer minor, or `toolchain: {gcc}` to an older release."
  own_machine:
    - "{at_home}"
    - Use a newer nvcc of the same major version, or an older gcc through CC and CXX.
  names:
    structured binding*:
      in_yard: "wheelyard tries again with -std=c++20. If that fails too, set `toolchain: {cuda}` to a newer minor."
      at_home: Compile with -std=c++20, use a newer nvcc, or copy the binding to a plain variable before the lambda.
    parameter pack*:
      in_yard: "Set `toolchain: {gcc: 10}`, or a `cuda` of 11.6.2 or later."
      at_home: Use gcc 10 through CC and CXX, or CUDA 11.6.2 or later.
  proofs:
    - (structured bindings?) cannot be captured|cannot capture.{0,20}? structured binding
    - (parameter packs) not expanded with
    - pybind11/(?:detail/\.\./)?cast\.h.{0,20}?error\W{1,4}expected (?:template-name|identifier|primary-expression)
    - (?:cicc|cudafe\+\+|ptxas)' died (?:due to signal 11|with status 0xC0000005)
    - Internal Compiler Error \(codegen\)|internal error:\s*assertion failed.{0,60}?\.c\b
    - expected template-name before.{0,200}?cast_op_type
    - std_function\.h:(?:435|530):\d+:\s*<error>
  signs:
    - match: ATen/core/boxing/impl/boxing\.h:\d+:\d+:\s*error:\s*expected primary-expression
      except: before 'void
    - ATen/core/(?:List_inl|ivalue_inl)\.h.{0,20}?error:\s*need 'typename
    - basic_string\.tcc.{0,20}?error:\s*cannot call member function.{0,300}? without object
    - /c\+\+/[\d.]+/chrono.{0,20}?internal compiler error
    - /c\+\+/[\d.]+/tuple:\d+:\d+:\s*error:\s*(?:mismatched argument pack|body of constexpr function|wrong number of template)
    - nn/cloneable\.h:\d+:\d+:\s*error:\s*invalid .?static_cast|invalid 'static_cast' from type 'const torch::OrderedDict
    - pybind11[/\\]\S*\.h\(\d+\):\s*error:\s*too few arguments for template template parameter
    - match: \(\d+\):\s*internal error|nvcc error\s*:\s*'\S+' died|ptxas fatal\s*:\s*(?:Internal|Segmentation)
      except: signal (?:2|9|15)\b|writing file
    - pybind11/cast\.h.{0,12}?<error>no matching function for call to 'collect_arguments
    - <error>member 'torch::jit::\S+ may not be initialized|torch[/\\]\S+\(\d+\):\s*error:\s*a member with an in-class initializer must be const
    - compiled_autograd\.h\(\d+\):\s*error C2872|error C2872:\s*'std'.{0,60}?compiled_autograd\.h
    - \.cu\.o\] Error 139|FAILED:\s*\[code=139\].{0,400}?nvcc\s
    - <error>.{0,60}?(?:reference to local binding|(structured binding)).{0,60}?(?:captured|enclosing function)
    - \.cudafe1\.stub\.c:\d+:\d+:\s*<error>
  hints:
    - basic_string\.tcc:\s*In instantiation of.{0,400}?_CharT = char(?:16|32)_t

source-toolchain-drift:
  summary:
    - The package's source clashes with this toolkit's or this compiler's headers, over {name}.
    - The package's source clashes with this toolkit's or this compiler's headers.
  yard:
    - Use a newer release in `versions`, or add one of `patches` to {mend}.
    - Use a newer release in `versions`, mend the source with `patches`, or choose the `toolchain` that it was written for.
  own_machine:
    - Use a newer release of the package, or edit its source to {mend}.
    - Use a newer release of the package, or the toolkit and gcc that it was written for.
  names:
    "*bfloat16*": {mend: include cuda_fp16.h and cuda_bf16.h before it defines `half`}
    "*half*": {mend: include cuda_fp16.h and cuda_bf16.h before it defines `half`}
    "*int*_t": {mend: include <cstdint>}
    "FLT_*": {mend: include <cfloat>}
    numeric_limits: {mend: include <limits>}
    runtime_error: {mend: include <stdexcept>}
  proofs:
    - (?:invalid redeclaration of type name|conflicting declaration|redefinition of|typedef redefinition).{0,40}?\b(_*nv_bfloat162?|_*half2?)\b
    - <error>(?:identifier |unknown type name )?'(?:std::)?(u?int(?:8|16|32|64|ptr|max)_t|FLT_MAX|FLT_MIN|FLT_EPSILON|DBL_MAX)' (?:does not name a type|was not declared|has not been declared|is undefined|is not a member|in namespace|不是一个类型名|在此作用域中尚未声明)
    - match: namespace '(?:\w+::)?(?:cub|thrust|cuda)(?:::\w+)*' has no member '(\w+)
      except: cuda::ptx|(?:at|c10|torch)::cuda
    - \b(\w+)' (?:is not a member of|in namespace) '(?:cub|thrust)\b
    - <error>(?:class |')+(?:struct )?cudaDeviceProp' has no member (?:named )?'(\w+)
  signs:
    - namespace 'std' has no member '(u?int\w+_t|<std_name>)\b
    - \b(<std_name>)' (?:is not a member of|in namespace) 'std\b
    - <error>(?:identifier )?'(texture)' is not a template|identifier '(?:cudaBindTexture\w*|cudaUnbindTexture|cusparse[SDCZX](?:csr(?:mv|mm|sv|sm|gemm|geam|2csc|2dense)|dense2|hyb|gtsv)\w*|tex[123]D\w*|PFN_cu\w+)' is undefined
    - <error>function '(atomicAdd)\(.{0,40}? has already been defined
    - cuda_(?:fp16|bf16)\.h(?:pp)?\(\d+\):\s*error
    - <error>more than one (?:operator|conversion function|instance of overloaded function).{0,200}?(?:__half|nv_bfloat16)
    - version of CUB in your include path is not compatible
    - <error>more than one instance of overloaded function 'std::__to_address
    - \b((?-i:CUFFT|CUSPARSE)_\w+|cudaThreadSynchronize|nvtx\w+)' (?:was not declared|is undefined)
    - nvToolsExt\w*\.h.{0,12}?<error>(?:invalid redeclaration|redefinition|conflicting|.{0,60}?has already been (?:declared|defined))
    - match: <error>'(?:std::)?(\w+)' (?:(?:is not a member of|in namespace) 'std|<undeclared>)
      needs: is defined in header '\w+|did you forget to '#include
    - <error>more than one user-defined conversion from '(?:const )?(?:__half|_*nv_bfloat16)|<error>(?:reference to )?'(half|nv_bfloat16)' is ambiguous
    - <error>(?:unknown type name|no type named|use of undeclared identifier) '(u?int(?:8|16|32|64|ptr)_t|FLT_MAX)
    - <error>.{0,80}?(cuCtxCreate_v4|CUctxCreateParams|cudaMemLocation)|<error>too few arguments in function call.{0,120}?(?:cuCtxCreate|cudaGraph\w+|cudaStreamGetCaptureInfo|cudaMemPrefetchAsync)
    - \b((?-i:CUDNN_CONVOLUTION_\w+_(?:PREFER_FASTEST|WORKSPACE_LIMIT|NO_WORKSPACE)|cudnnGetConvolution\w+Algorithm|cudnnSetRNNDescriptor\w*|cuda(?:Bind|Unbind)Texture\w*|textureReference|texture|PFN_cu\w+|CUB_\w+|DBL_(?:MIN|EPSILON)|assert|U?INT(?:32|64)?_M(?:AX|IN)))'\s*<undeclared>
    - <error>function '(\w+)\([^)]{0,80}?(?:half|bfloat16)[^)]{0,80}\)' has already been defined
    - <error>.{0,80}?\b(lerp)\b.{0,60}?(?:conflicts with|is ambiguous)
    - <error>.{0,60}?(?:not a class or struct name|is not a template|expected template-name).{0,160}?thrust::((?:unary|binary)_function|identity)
    - <error>no (?:operator '\S+ matches these operands|suitable (?:conversion function|constructor|user-defined conversion)).{0,120}?\b(__half2?|__nv_bfloat162?)\b
    - error C2039:\s*'(\w+)'\s*:.{0,30}?'(?:thrust|cub)\b
    - <error>.{0,40}?(?:PyThreadState|_ts\b|_frame\b|PyFrameObject|PyArray_Descr|PyLongObject).{0,40}? has no member|<header>(?:longintrepr\.h|math_functions\.hpp|(?:texture|surface)_fetch_functions\.h)

wheel-guess-cross-device:
  summary: setup.py downloaded a prebuilt wheel, and could not move it to another file system.
  yard: Set the package's variable that forces a source build, such as NAME_FORCE_BUILD, in `env`.
  own_machine: >-
    Install again with `--no-cache-dir`, or with TMPDIR on the same file system as pip's cache. Or give pip the
    wheel's address, which follows "Guessing wheel URL".
  proofs:
    - (?:Invalid cross-device link|Errno 18\]|WinError 17\]).{0,200}?\.whl
    - match: Invalid cross-device link|\[Errno 18\]
      needs: Guessing wheel URL|Raw wheel path|wheel_filename
  hints:
    - Invalid cross-device link
    - in run os\.rename\(wheel_filename

wheel-guess-network:
  summary: setup.py could not download the prebuilt wheel that it looks for.
  yard: Builds have no network. Set the package's variable that forces a source build, such as NAME_FORCE_BUILD, in `env`.
  own_machine: >-
    Download the address that follows "Guessing wheel URL" some other way and install that file, or set
    HTTPS_PROXY. To compile instead, set {force_build}.
  signs:
    - match: <urlopen error|urllib\.error\.(?:URLError|ContentTooShortError)|Remote end closed connection|Connection reset by peer|retrieval incomplete|(?:Connection|operation) timed out|IncompleteRead|TimeoutError|error:\s*timed out|SSL(?:EOF)?Error|\[SSL[:\]]|WinError 100(?:54|60)|Connection (?:refused|aborted)|Network is unreachable|Tunnel connection failed|HTTP Error (?:403|407|429|5\d\d)
      needs: Guessing wheel URL|urlretrieve\(wheel_url
      unless: Precompiled wheel not found.{0,600}?running build
    - match: (?-i:\berror):\s*(?:<urlopen error|Remote end closed connection|retrieval incomplete)
      needs: bdist_wheel|flash.attn|mamba.ssm|causal.conv1d

download-in-build:
  summary: ["The build tries to download {name}, and cannot.", "The build tries to download something, and cannot."]
  yard: >-
    Builds have no network. Provide it through `system` or `requires`, or turn the download off with `env`,
    `config_settings` or `patches`.
  own_machine: Check the network and HTTPS_PROXY. For CMake, FETCHCONTENT_SOURCE_DIR_NAME can name a copy on disk.
  signs:
    - error:\s*downloading '(https?://[\w./+%~-]+)' failed
    - Failed to clone repository:\s*'(https?://[\w./+%~-]+)?
    - Each download failed

incomplete-source:
  summary: ["The build reads {name}, which its source lacks.", The build reads a file that its source lacks.]
  yard: A release often leaves such a file out. Set `source` to the package's git repository, or add the file with `patches`.
  own_machine: A release often leaves such a file out. Install from the package's git repository.
  proofs:
    - match: No such file or directory:\s*'(?:[\w./+-]*/)?(requirements[\w-]*\.txt|README[\w.]*|LICENSE[\w.]*|VERSION(?:\.txt)?|_?version\.py)(?:\x27|\x22)
      needs: <building>
      except: Could not open requirements file
  signs:
    - can.t open file '\S*pip-install-\S*/([\w-]+\.py)|setuptools.scm was unable to detect version

warnings-as-errors:
  summary: The package takes warnings for errors, and this compiler has a new one.
  yard: Remove the -Werror flag with `patches`, or choose an older `toolchain`.
  own_machine: Remove -Werror from the package's flags, or use the compiler that it was written for.
  signs:
    - cc1(?:plus)?:\s*(?:all|some) warnings being treated as errors

cmake4-policy:
  summary: CMake 4 refuses a project that asks for a CMake older than 3.5.
  yard: >-
    Add `env: {CMAKE_POLICY_VERSION_MINIMUM: "3.5"}` to the package, or `requires: ["cmake<4"]`.
  own_machine: Set CMAKE_POLICY_VERSION_MINIMUM=3.5 in the environment, or build with "cmake<4".
  proofs:
    - Compatibility with CMake.{1,8}?3\.5 has been removed
    - add -DCMAKE_POLICY_VERSION_MINIMUM=3\.5 to try configuring
    - Policy CMP\d+ may not be set to OLD behavior because this version of CMake no longer

relocation-overflow:
  summary: The library grew past the 2 GiB that the linker can address, usually from too many GPU targets.
  yard: >-
    List fewer `gpus`, or compress the device code with `env: {NVCC_APPEND_FLAGS: -Xfatbin=-compress-all}`.
  own_machine: >-
    Name fewer targets in TORCH_CUDA_ARCH_LIST, or set NVCC_APPEND_FLAGS=-Xfatbin=-compress-all.
  proofs:
    - relocation truncated to fit|relocation overflows? omitted|relocation R_\w+ out of range|relocation overflow
    - failed to convert GOTPCREL relocation|PC-relative offset overflow in
    - 截断重寻址至相符|LNK1248|\.nv_fatbin' (?:is too (?:large|big)|will not fit)

hidden-kernel-template:
  summary: One file launches a kernel template that another file defines, which nvcc no longer links from CUDA 13 on.
  yard: "Use a newer release in `versions`, or add `env: {NVCC_APPEND_FLAGS: -static-global-template-stub=false}`."
  own_machine: Set NVCC_APPEND_FLAGS=-static-global-template-stub=false, delete the build folder, and build again.
  signs:
    - match: hidden symbol '_Z\w+(?-i:EEv)\w+' isn.t defined
      needs: cudafe1|\.cu\.o\b|nvcc
    - cudafe1\.cpp:\(\.text\S*:\s*undefined reference to 'void [\w:]+<

cxx11abi-mismatch:
  summary: The extension and torch were built with different C++ ABIs (_GLIBCXX_USE_CXX11_ABI).
  yard: >-
    The package sets _GLIBCXX_USE_CXX11_ABI itself, or leaves it out: make it follow torch with `env` or
    `patches`. Import an outside wheel under the flavour that it was built for.
  own_machine: >-
    Print `torch._C._GLIBCXX_USE_CXX11_ABI`, and install the wheel whose cxx11abiTRUE or cxx11abiFALSE agrees,
    for your torch release. A rebuild mends it too. {how_to_rebuild}
  proofs:
    - <undefined_symbol>ZN?K?\d\w*?(?-i:__cxx11|B5cxx11)
    # Torch has moved its functions to std::optional release by release, so that type points to the release.
    - match: <undefined_symbol>ZN?K?\d\w*?(?-i:[A-Z_a-z0-9]Ss(?:[^a-z]|[a-z]{0,3}(?:\b|[A-Z0-9])))
      except: St8opt
    - undefined (?:reference to|symbol:?) '(?:at|c10|c10d|torch|caffe2)::[^\x27]{0,200}?(?:std::__cxx11|std::string\b|abi:cxx11)

torch-version-mismatch:
  summary: The extension was built against another torch than the one that loads it.
  yard: >-
    The source holds or downloads a binary for another torch: force a source build with `env`. Import an
    outside wheel under the flavour that it was built for.
  own_machine: >-
    Install the wheel for your exact torch, or rebuild the extension. {how_to_rebuild}
  proofs:
    - <undefined_symbol>(?:Z[A-Z]{0,3}(?:2at|3c10|4c10d|5torch|6caffe2)|ZN8pybind11\w*?2at6Tensor|(?:at|c10|c10d|torch|caffe2)::|aoti_torch_|torch_\w+)
    - Symbol not found(?::|\s+in flat namespace)\s*'_?_Z[A-Z]{0,3}(?:2at|3c10|5torch|6caffe2)
    - match: xFormers wasn.t buil[dt] with CUDA support
      needs: was built for:?\s*PyTorch
  signs:
    - libtorch_cuda_(?:cu|cpp)\.so:\s*cannot open shared object
    - operator torchvision::nms does not exist
    - <undefined_symbol>(?-i:TH(?:C|Float|Long|Storage))\w+
    - Couldn.t load custom C\+\+ ops\. This can happen if your PyTorch and
    - <raised>:.{0,80}?(?:compiled|built) (?:with|against|for|using) (?:Py)?torch:? (?:version:? )?v?\d.{0,60}?\bbut\b
    - (?:entry point|输入点)\s*\S*@(?:at|c10|torch)@|\[WinError 127\].{0,200}?\.pyd
    - <raised>:.{0,80}?(?:compiled|built) (?:with|against|for) (?:a )?(?:different|another|incompatible) (?:version of )?(?:Py)?torch
    - (?:DLL load failed(?:\s+while importing \w+)?|\[WinError 127\])\s*:?\s*(?:The specified procedure could not be found|找不到指定的程序|指定されたプロシージャ|지정된 프로시저|Die angegebene Prozedur|La proc\S+dure sp|Не найдена указанная процедура)
  hints:
    - match: PyTorch \S+ with CUDA \w+ \(you have
      except: you have \S+\+cpu
    - Skipping import of cpp extensions due to incompatible torch version

missing-cuda-runtime-lib:
  summary: ["The extension needs {name}, which is not installed or not on the library path.", The extension needs a CUDA library that is not there.]
  yard: >-
    The wheel links a CUDA library that this flavour's torch does not bring. Declare the nvidia package for it
    with `patches`. Import an outside wheel under a flavour of its own CUDA major.
  own_machine:
    - "{at_home}"
    - >-
      The number after .so is usually the CUDA major that the wheel is for. Install the wheel that agrees with
      `torch.version.cuda`, with `--no-cache-dir`; if it does agree, put the library's folder on LD_LIBRARY_PATH.
  names:
    libcuda.so*: {at_home: "That library comes with the NVIDIA driver. Install the driver, or start the container with `--gpus all`."}
  proofs:
    - match: \b(lib(?:cudart|cublas|cusparse|cusolver|curand|cufft|cufile|cudnn|cupti|nccl|nvrtc|nvJitLink|nvToolsExt|nvshmem|nvjpeg|npp|nvinfer|cutensor|cudss|nvcomp)[\w-]*\.so[\d.]*)<unloadable>
      except: dso_loader|Could not load dynamic library
  signs:
    - \b(libcuda\.so[\d.]*):\s*cannot open shared object
    - (lib(?:cudart|cublas|cudnn|nvrtc)\S*) not found in the system path
    - match: (?:failed to (?:open|load)|(?:could not|unable to|cannot) (?:find|load|locate|open)(?:\s+(?:module|library|any of))?|Library not loaded):? '(?:@rpath/)?((?:lib)?(?:cudart|cublas|cusparse|cusolver|curand|cufft|cudnn|nccl|nvrtc)[\w.-]*?\.(?:so[\d.]*\d|dll|dylib))
      except: dso_loader|undefined symbol|CUDA SETUP
    - \b((?:lib)?(?:cudart|cublas|cusparse|cusolver|curand|cufft|cudnn|nccl|nvrtc)[\w-]*\.(?:so[\d.]*|dll)) (?:=> not found|is not found)
    - version '(libcu\w+\.so[\d.]*\d)' not found
  suspects:
    - CUDA Setup failed despite

glibc-too-old:
  summary: ["The binary needs glibc {name}, and this system's is older.", The binary needs a newer glibc than this system has.]
  yard: >-
    The source holds or downloads a binary that was built on a newer system. Have it compiled, with `env` or
    `patches`.
  own_machine: >-
    Use a wheel that was built on an older system (manylinux_2_28), build from source here, or run in a newer
    container. Do not replace the system's glibc. {how_to_rebuild}
  proofs:
    - GLIBC_(\d[\d.]*\d)' not found
    - version 'GLIBC_(\d[\d.]*\d)
  signs:
    - match: undefined reference to '\w+@GLIBC_(2\.[1-9]\d)
      except: libcufile
    - undefined symbol:\s*(?:__libc_single_threaded|__isoc23_\w+)|GLIBC_ABI_\w+' not found

libstdcxx-too-old:
  summary: ["The binary needs {name}, which the libstdc++ in use lacks.", The binary needs a newer libstdc++ than the one in use.]
  yard: >-
    The package links past wheelyard's compiler wrappers, or ships a binary. Make it use $CXX with `patches`, or
    lower `toolchain: {gcc}`.
  own_machine: >-
    Update the libstdc++ that the message names (in conda, `conda install -c conda-forge libstdcxx-ng`), or
    rebuild with an older gcc. {how_to_rebuild}
  proofs:
    - ((?:GLIBCXX|CXXABI)_\d[\d.]*\d)' not found
    - version '((?:GLIBCXX|CXXABI)_\d[\d.]*\d)
  signs:
    - undefined symbol:\s*(?:_ZSt28__throw_bad_array_new_length|_ZNSt15__exception_ptr13exception_ptr(?:9_M_addref|10_M_release)|__cxa_call_terminate|_ZSt21ios_base_library_init|_ZNSt7__cxx11\d+basic_o?stringstream)
    # DeepSpeed's probe for cuFile prints hundreds of these under conda's linker, and goes on.
    - match: undefined reference to .{0,200}?@((?:GLIBCXX|CXXABI)_\d[\d.]*\d)
      unless: libcufile\.so:\s*undefined reference

no-kernel-image:
  summary: The binary has no code that runs on this GPU.
  yard: >-
    Add this GPU's compute capability to `gpus`; it may need a flavour with a newer CUDA. If the package leaves
    that GPU out itself, `force_gpus: true` compiles every file for it.
  own_machine: >-
    Rebuild with TORCH_CUDA_ARCH_LIST set to what `torch.cuda.get_device_capability()` gives. If
    `torch.cuda.get_arch_list()` lacks it too, change torch first. {how_to_rebuild}
  proofs:
    - no kernel image is available|cudaErrorNoKernelImageForDevice|CUDA_ERROR_NO_BINARY_FOR_GPU
  signs:
    - (?:error|failed|failure)\b.{0,80}?invalid device function|cudaErrorInvalidDeviceFunction
    - match: with CUDA capability sm_\d+ is not compatible with the current PyTorch
      unless: error:\s
    - cuda (?:execution failed with |runtime )?error:? \(?(?:209|98)\b|cuda runtime error \(48\)|has no device code compatible with CUDA arch
    - kernel \S+ is for sm\d+-sm\d+, but was built for|CUDA error:\s*named symbol not found
    - <raised>:.{0,60}?(?:\bno|not find(?:\s+an?)?) (?:compatible|suitable) (?:\S+ )?(?:extension|kernel|binary|cubin)s? for (?:compute capability|sm_?\d)

unsupported-ptx:
  summary: The driver is older than the toolkit that made this binary's PTX.
  yard: >-
    Add this GPU's own compute capability to `gpus`, so that it needs no PTX, or lower `toolchain: {cuda}`.
  own_machine: >-
    Update the driver until `nvidia-smi` shows the toolkit's CUDA version, or rebuild with this GPU's own
    capability in TORCH_CUDA_ARCH_LIST. {how_to_rebuild}
  proofs:
    - PTX was compiled with an unsupported toolchain|cudaErrorUnsupportedPtxVersion|CUDA_ERROR_UNSUPPORTED_PTX_VERSION
  signs:
    - application ptx input.{0,40}?Unsupported \.version
    - cuda (?:execution failed with |failed with |runtime )?error:? \(?222\b

built-without-cuda:
  summary: The package was built without its CUDA code.
  yard: >-
    Set the package's switch for CUDA in `env` or `config_settings`; its setup.py or CMakeLists.txt names it.
  own_machine: >-
    With a CUDA build of torch installed and nvcc in CUDA_HOME, rebuild with FORCE_CUDA=1 (or the package's own
    switch). {how_to_rebuild}
  proofs:
    - match: (?:not (?:been )?(?:compiled|built) with|(?:compiled|built) without) (?:GPU|CUDA)\b
      except: \b(?:Py)?Torch (?:is |was )?(?:not )?(?:compiled|built)|bitsandbytes was compiled|(?:AT_ERROR|TORCH_CHECK|runtime_error)\s*\(
    - implementation for device cuda(?::\d+)? not found
  signs:
    - match: name '_C' is not defined
      needs: Failed to load custom C\+\+ ops|ms_deform_attn
    - match: Could not run '\w+::[\w.]+' with arguments from the 'CUDA' backend
      except: (?:aten|quantized|prims?|c10d)::\w
    - xFormers wasn.t buil[dt] with CUDA support
    - bitsandbytes was compiled without GPU support|libbitsandbytes_cpu\.so:\s*undefined symbol|operator wasn.t built
    - Error:.{0,60}?(?:CUDA (?:extension|kernel|op)s? (?:is |are |was |were )?not (?:installed|built|compiled|available))
    - No module named '(?:mmcv\._ext|fused_layer_norm_cuda|amp_C)\b
    - <raised>.{0,60}?(?:No compiled with cuda|(?:compiled|built) (?:in|for|with|as) CPU.only|CPU.only build)
    - <raised>:.{0,80}?(?:requires (?:the )?cuda extensions|(?:CUDA|GPU) (?:support|version) (?:is |was )?not (?:enabled|compiled|built)|(?:installed|built|compiled) without (?:the )?(?:--cuda_ext|libnatten)|CUDA (?:is )?not (?:enabled|supported|available) in this build)
    - Device API (?:cuda|gpu) is not enabled|compiled with CPU_ONLY flag
    - module '[\w.]*(?:_C|_ext|_backend)' has no attribute '\w*(?:cuda|gpu)
    - <raised>:.{0,60}?\b\w+ (?:is )?not (?:compiled|built) (?:for|on) (?:GPU|CUDA)
  hints:
    - CUDA extension not installed|Failed to load custom C\+\+ ops\. Running on CPU

wheel-platform-mismatch:
  summary: The wheel is for another Python, system or CPU than the one that installs it.
  yard: Add the Python and the CPU that you need to `axes`. Import an outside wheel only for the cell in its name.
  own_machine: >-
    Choose the wheel whose tags, such as cp312 and x86_64, are among those that `pip debug --verbose` lists, and
    keep its file name.
  proofs:
    - is not a supported wheel on this platform
    - (?:wheel|dependency|distribution) is incompatible with the current platform
    - \.whl' is not compatible with the (?:current|target) Python
    - (?:has no|doesn.t have a source distribution or) wheels? (?:with a matching|for the current platform)
    - Python version mismatch:\s*module was compiled for Python
  signs:
    - undefined symbol:\s*(?-i:_?Py[A-Z_])\w+
    - no wheels (?:are available )?with a matching (?:Python|platform)|only has wheels (?:for|with) the following
    - environment does not support the identified abi tags
    - Module use of python\d+\.dll conflicts|incompatible architecture \(have|wrong ELF class

wheel-for-another-torch:
  summary: The wheel needs another torch than the one that is installed, and the command may not replace torch.
  yard: Add that torch to `axes`, or set `on_demand`.
  own_machine: >-
    Take the install line for your own torch from the yard's Install page. If this environment has no torch,
    install torch first.
  proofs:
    - Could not find a version that satisfies the requirement torch==[\d.]+\* \(from [\w.-]+\) \(from versions:\s*none\)
    - A source distribution is required for 'torch' because
    - match: requirements are unsatisfiable
      needs: A source distribution is required for 'torch' because

no-wheel-on-index:
  summary:
    - The installer may take only wheels of {name}, and its index has none that fits.
    - The installer may take only wheels, and its index has none that fits.
  yard: A requirement has only a source release. Add it to the matrix.
  own_machine: >-
    If the index is a yard, `python -m wheelyard install` with the package's name has the wheel built, or says
    why it cannot be. Check also that the yard's address names your torch.
  proofs:
    - \b([a-z][\w.-]*)(?:[=<>]\S*)? ha(?:s|ve) no usable wheels
    - Wheels are required for '([\w.-]+)' because building from source is disabled

wheel-inconsistent-version:
  summary: The version in the wheel's name is not the one in its metadata, so the installer discards it.
  yard: The package renames its wheel after building it. Turn that off with `env` or `patches`.
  own_machine: >-
    Install the wheel by its path or address instead of through an index, or rename it so that its version is
    the one in its METADATA.
  proofs:
    - (?:has|with) (?:an )?inconsistent version|has different version in metadata
    - metadata version '\S+' does not match (?:given version|the (?:wheel )?filename)|has wheel '\S+\.whl' with (?:a )?different version
    - Wheel version does not match filename|metadata version '\S+' does not match '\S+' from the wheel filename|version in the wheel filename.{0,80}?does not match

no-such-release:
  summary: The package index has no such release.
  yard: Check the version against the package's page on the index. For a version that is in git alone, set `source`.
  own_machine: Check the version against the package's page on the index, or install from its git repository.
  proofs:
    - the package index has no release \S+ of \S+

# A cause with no `yard` remedy is a matter of somebody's own machine, and is not looked for in a yard's builds.

index-unreachable:
  summary: The installer cannot reach the package index or the repository.
  own_machine: >-
    Check the network, HTTPS_PROXY and the index's address. Behind a proxy with its own certificate, name that
    certificate in PIP_CERT and SSL_CERT_FILE.
  signs:
    - fatal:\s*(?:unable to access 'http|Could not read from remote repository|early EOF)|CondaHTTPError|CondaSSLError|RPC failed; curl|Failed to (?:fetch|download):?\s*'http.{0,300}?(?:timed out|dns error|error sending request|certificate)
    - (?:Could not install packages due to an \w+|urllib3\.exceptions\.\w+):\s*HTTPS?ConnectionPool
    - match: Could not find a version that satisfies the requirement \S+ (?:\(from \S+ )?\(from versions:\s*none
      needs: Retry\(total=0|Could not fetch URL
    - (?:Failed to connect to|Could not resolve host:?) [\w-]+\.\w|gnutls_handshake\(\) failed|GnuTLS recv error|ssl module in Python is not available.{0,600}?No matching
    - pip\._vendor\.urllib3\.exceptions\.\w+:.{0,120}?(?:Read timed out|Connection broken)|Could not find a suitable TLS CA certificate bundle

damaged-download:
  summary: A downloaded file is cut short, or is not the file that was expected.
  own_machine: >-
    Download it again, with `--no-cache-dir`. If you saved the file yourself, check its size, since a web page saved
    under a wheel's name gives this message too.
  proofs:
    - DO NOT MATCH THE HASHES|Hash mismatch for|Wheel '\S+ located at \S+ is invalid
  suspects:
    - BadZipFile|Invalid zip|end of central directory record

python-version-unsupported:
  summary: The package does not support this version of Python.
  own_machine: Make an environment with a Python that the package supports, or take a release that supports yours.
  proofs:
    - requires a different Python|current Python version \(?\S+ (?:is not allowed|does not satisfy)|Python requirement:?.{0,80}? is incompatible
  signs:
    - unsupported operand type\(s\) for \|:\s*'(?:type|types\.GenericAlias|_GenericAlias)'|TypeError:\s*'type' object is not subscriptable
    - <raised>:.{0,60}?(?:requires Python\s*(?:>=|version )?\s*3\.\d|Python 3\.\d+\+? (?:or \w+ )?is (?:required|not supported))
  suspects:
    - SyntaxError:\s*(?:future feature annotations|Missing parentheses in call to 'print)|No module named 'imp(?:[^\w.]|$)|KeyError:\s*'linux2
    - (?:module '(?:collections|importlib|inspect|time|ast|typing|functools|platform|configparser)' has no attribute|cannot import name '\w+' from 'collections'\s)|cannot import name '\w+' from 'typing'\s|mutable default <class
    - match: SyntaxError:\s*invalid syntax
      needs: python(?:2\.7|3\.[45])[/\\]|\basync\s*=\s*True

no-matching-distribution:
  summary:
    - The index has no release of {name} that fits this requirement, Python and system.
    - The index has no release that fits this requirement, Python and system.
  own_machine: >-
    Compare the requirement with the versions that the index lists. Check the name, and whether the package has files
    for your Python and system. Builds such as `+cu124` are on their maker's own index, and some packages are only in git.
  suspects:
    - Could not find a version that satisfies the requirement ([\w.-]*\w)
    - No matching distribution found for ([\w.-]*\w)
    - there (?:is no version|are no versions) of ([\w.-]*\w)|was not found in the package registry
    - Unable to find installation candidates for ([\w.-]*\w)|which doesn.t match any versions
    - PackagesNotFoundError|ResolvePackageNotFound|does not exist \(perhaps a (?:typo|missing channel)
    - HTTP error 40[34] while getting|Could not find suitable distribution for Requirement|No local packages or working download links
    - match: \.whl\b.{0,40}?(?:HTTP Error 404|404 Not Found)|404 Client Error.{0,200}?\.whl
      unless: Guessing wheel URL|Precompiled wheel not found|urlretrieve\(wheel_url

install-replaced-torch:
  summary: The install changed torch, and other packages need the torch that was there.
  own_machine: >-
    Install your own torch again. Then install the package with `--no-deps`, or name your torch on the same command
    line, as in `torch==2.6.0`, so that the installer chooses a release that fits it.
  suspects:
    - requires torch[=<>~!]\S+ but you have torch \S+ which is incompatible

dependency-conflict:
  summary: The requirements contradict each other.
  own_machine: >-
    The message names the packages that disagree. An extension's release often needs one exact torch, so take the
    release that was made for yours, or loosen your own pin.
  suspects:
    - have conflicting dependencies|ResolutionImpossible|UnsatisfiableError|Could not solve for environment specs
    - version solving failed|requirements are unsatisfiable
    - <error>\S+ [\d.]+\S* is installed but \S+ is required by

bad-install-command:
  summary: The installer does not accept this command.
  own_machine: >-
    Check the folder, the file's name and the quotes. pip 23.1 dropped `--install-option`; pass such options with
    `--config-settings`, or in the variables that the package names.
  signs:
    - no such option:\s*--|is not installable\. Neither 'setup\.py|does not appear to be a Python project|is not a valid (?:wheel filename|editable requirement)|Invalid wheel filename
    - ERROR:\s*Invalid requirement:|Could not open requirements file|looks like a filename, but the file does not exist|error:\s*option --\S+ not recognized|externally-managed-environment
    - can.t open file '\S*setup\w*\.py|error:\s*could not create '\S+\.(?:so|pyd)'\s*:\s*No such file|error:\s*package directory '\S+ does not exist|File 'setup\.py' (?:or '\S+ )?not found
  suspects:
    - \bcd:\s*can.t cd to|Could not install packages due to an \w+:\s*\[Errno 2\] No such file or directory:\s*'\S+\.whl\b

outdated-packaging:
  summary: The package's setup.py or pyproject.toml is in a form that this setuptools or pip refuses.
  yard: 'Add an older setuptools to `requires`, such as "setuptools<66", or mend the file with `patches`.'
  own_machine: >-
    Take a newer release of the package, or install an older setuptools, such as "setuptools<66", and build with
    `--no-build-isolation`.
  signs:
    - Multiple top-level (?:packages|modules) discovered|error in \S+ setup command:|Invalid dash-separated (?:key|options)|setup script specifies an absolute path
    - match: InvalidVersion:\s*Invalid version
      needs: <building>

path-too-long:
  summary: A path in the build is longer than Windows allows.
  own_machine: >-
    Build in a short folder, and point TMP at one too. Turn on LongPathsEnabled in Windows, and run
    `git config --global core.longpaths true`.
  proofs:
    - Filename too long|Filename longer than 260|\[WinError 206\]|does not have Windows Long Path support|The command line is too long
    - C1083:\s*(?:Cannot open compiler generated file|无法打开编译器生成|.{0,80}?:\s*Invalid argument)
  signs:
    - No such file or directory:\s*'[A-Z]:\\\S{200}

permission-denied:
  summary: The install may not write where it tries to.
  own_machine: >-
    Install into a virtual environment of your own, from a folder that you own. An earlier `sudo` may have left files
    in the source's build folder or in ~/.cache. If the path has torch_extensions in it, set TORCH_EXTENSIONS_DIR to a
    folder of your own.
  suspects:
    - \[Errno (?:13|30)\]|\[WinError 5\]|\(os error 13\)|could not (?:create|delete) '\S+\s*Permission denied

job-time-limit:
  summary: The batch system ended the job at its time limit.
  own_machine: Ask for more time or more cores, and compile for your own GPU alone with TORCH_CUDA_ARCH_LIST.
  proofs:
    - CANCELLED AT \S+ DUE TO TIME LIMIT|PBS:\s*job killed:\s*walltime|TERM_RUNLIMIT

library-not-mappable:
  summary: A library could not be mapped into memory, most often because its disk is mounted with `noexec`.
  own_machine: >-
    Check the disk with `findmnt -T PATH`, and move the environment, TMPDIR or TORCH_EXTENSIONS_DIR to a disk that can
    run programs. Too low a `ulimit -v` gives the same message.
  proofs:
    - failed to map segment from shared object

text-encoding:
  summary: Python reads a file or a compiler's output in the wrong encoding.
  own_machine:
    - >-
      {on_windows}Set PYTHONUTF8=1. If it is the compiler's output that cannot be read, also set VSLANG=1033, with
      Visual Studio's English language pack installed. The real error, if there is one, then shows.
    - Set PYTHONUTF8=1 and LC_ALL=C.UTF-8, and build again.
  suspects:
    - match: Unicode(?:De|En)codeError
      needs: <building>|cpp_extension|setup\.py

not-portable:
  summary: The package's source or flags are written for Linux and gcc, and this compiler refuses them.
  own_machine:
    - "{on_macos}Use a release that supports macOS, or take the flag out of setup.py. For OpenMP, install Homebrew's libomp."
    - Edit the source to {mend}, or build under Linux or WSL 2.
    - Build under Linux or WSL 2, or look for a release or a fork that supports your system.
  names:
    long: {mend: "use int64_t for `long`, which has 32 bits on Windows"}
    "M_*": {mend: define _USE_MATH_DEFINES before its first include}
    OPT: {mend: "skip the lines of setup.py that read Python's OPT variable, which Windows lacks"}
  signs:
    - D8021|clang(?:\+\+)?:\s*error:\s*(?:unsupported (?:option|argument)|the clang compiler does not support)
    - C1083:.{0,60}?\b(?:unistd|pthread|dlfcn|sys/(?:time|mman|socket|resource|ioctl)|cxxabi|execinfo|x86intrin)\.h
    - match: identifier '(?:uint|ushort|ulong|ssize_t|__builtin_\w+|__int128\w*|__asm__|not|and|or)' is undefined|asm operand type size\(\d\) does not match|C2065:\s*'(?:uint|ushort|ulong|ssize_t|__attribute__|__PRETTY_FUNCTION__|and|or|not)'\s*:|error C(?:2975|2398|2466|2057|7555)
      needs: <windows>
    - (?:only supports? Linux|<raised>:\s*Unsupported (?:platform|OS|operating system)\b|is not supported on Windows|Windows is not (?:\w+ )?supported)
    - match: calling a __host__ function\('_*(?:floor|ceil|round|pow|sqrt|min|max|isnan|isinf)|is undefined in device code|expression must have a constant value|error C(?:2131|2169)|error C3861:\s*'(?:__builtin_\w+|posix_memalign|aligned_alloc|clock_gettime)|LNK1181:.{0,60}?'(?:m|aio|cufile|dl|rt|pthread|stdc\+\+)\.lib
      needs: <windows>
    - No module named '(?:fcntl|resource|pwd|termios)(?:[^\w.]|$)|module 'os' has no attribute '(?:uname|sched_getaffinity|geteuid)
    - LNK20\d\d.{0,200}?(?:data(?:_ptr)?|item|accessor)<(long)\b
    - \b((?-i:M_(?:PI\w*|E|LOG\w+|LN\d+|SQRT\w+|[12]_\w*PI)))'\s*(?:is undefined|undeclared|未声明)
    - match: NoneType' object has no attribute 'split
      needs: in opt\.split\(\)
      name: OPT
  proofs:
    # DeepSpeed's source has symbolic links, which Windows unpacks as plain files.
    - {match: "No module named 'op_builder", needs: '\\setup\.py'}
  errors:
    - \\\w+\.cu\(\d+\):\s*error:\s*name must be a namespace name

msvc-not-conforming:
  summary: The headers need standard behaviour that MSVC gives only on request.
  own_machine: Run `set CL=/Zc:__cplusplus /Zc:preprocessor` and `set DISTUTILS_USE_SDK=1` in the x64 Native Tools prompt, and build again.
  signs:
    - <error>.{0,60}?traditional preprocessor|<error>.{0,200}?/Zc:(?:__cplusplus|preprocessor)\b[^/-]{0,20}\bcl\b
    - cutlass::platform' has no member '\w+_v\b|\w_v'\s*(?:is not a member of|不是)\s*'cutlass::platform

macos-toolchain:
  summary: The compiler, its C++ library and the deployment target do not fit each other on this Mac.
  own_machine: >-
    Install the command line tools again with `xcode-select --install`. Build with CC=clang, CXX=clang++ and
    MACOSX_DEPLOYMENT_TARGET set to your macOS version.
  signs:
    - MACOSX_DEPLOYMENT_TARGET mismatch|invalid deployment target for -stdlib|is unavailable:\s*introduced in macOS|only available on macOS \d
    - match: <error>'(?:algorithm|array|atomic|c(?:assert|math|std\w+|string)|complex|functional|iostream|memory|string|tuple|type_traits|utility|vector)' file not found
      needs: /Users/|/var/folders/|macosx|Xcode|CommandLineTools

unsupported-cpu:
  summary: The code uses instructions that this CPU does not have.
  own_machine: >-
    Compare the CPU's flags in `lscpu` with what the package needs, and build from source on this machine. On ARM,
    take a release that supports it, or remove the x86 flags and headers from the source.
  signs:
    - Illegal instruction(?:\s*\(core dumped|:\s*4)|signal:? SIGILL|Fatal Python error:\s*Illegal instruction|0xc000001d|WinError -1073741795
    - <header>(?:[a-z]mm|x86)intrin\.h<no_file>|unrecognized command.line option '-m(?:avx2?|sse[\d.]*|fma|f16c)\b
  errors:
    - CMake Error.{0,160}?requires (?:\S+ ){0,2}?(?:AVX|AMX)

host-code-in-kernel:
  summary: A kernel uses a constant or a function that this compiler gives only to the host's code.
  own_machine: >-
    Make the constant that the message names a macro, or call CUDA's own function with arguments of one type, such
    as `powf`. For a constexpr function, give nvcc `--expt-relaxed-constexpr`. MSVC is stricter here than gcc.
  errors:
    - (?:<compiler_error>\s*:\s*)?identifier '[^\x22]{1,100}' is undefined in device code
    - (?:<compiler_error>|\berror)\s*:\s*calling a (?:constexpr )?__host__ function

mixed-system-headers:
  summary: The compiler takes the C library's headers from two places, or in the wrong order.
  own_machine: >-
    Take /usr/include out of CPATH, CPLUS_INCLUDE_PATH and any `-isystem` flag. Use either conda's compilers or the
    system's for the whole build, and check that the C library's development package is installed.
  signs:
    - /c\+\+/\S+/cmath:\d+:\d+:\s*fatal error:\s*'math\.h|Never use <bits/\S+ directly|<error>'(?:__(?:BEGIN|END)_NAMESPACE_\w+|timespec_get)'\s*(?:<undeclared>|in '::)
  proofs:
    - /c\+\+/\S+/cstdlib:\d+:\d+:\s*fatal error:\s*'stdlib\.h

windows-line-endings:
  summary: A shell script has Windows line endings, so each of its lines ends in a stray character.
  own_machine: Convert the script with `sed -i 's/\r$//'`, or clone again with `git -c core.autocrlf=false clone`.
  proofs:
    - \$'\\r':\s*(?:command not found|未找到命令)|\^M:\s*bad interpreter|(?:bash|sh|python3?)\\r':\s*No such file
    - nvalid command name '(?:install|develop|build)\b

op-not-buildable:
  summary:
    - The package was asked to compile {name}, an optional part whose requirements this machine lacks.
    - The package was asked to compile an optional part whose requirements this machine lacks.
  own_machine: >-
    The warnings above the error say what that part needs. Install it, or leave the part out. For DeepSpeed, unset
    DS_BUILD_OPS and set only the DS_BUILD variables of the parts that you use.
  suspects:
    - Unable to (?:pre-compile|JIT load the) (\w+)

bad-compiler-flag:
  summary: The compiler's command line has a flag or a word that the compiler does not accept.
  own_machine: >-
    Read the command above the error. Look for a path with a space in it, an empty variable, and a flag of another
    compiler in CFLAGS, CXXFLAGS, NVCC_APPEND_FLAGS or setup.py. nvcc takes the host compiler's flags after -Xcompiler.
  errors:
    - nvcc fatal\s*:\s*(?:A single input file is required|Don't know what to do with|redefinition of argument|Unknown option|'\S+ expected a number|No input files specified)
    - (?:g\+\+|gcc|c\+\+|cc1plus)[\d.-]*\s*:\s*error:\s*(?:unrecogni[sz]ed (?:command.line )?option|bad value)

conda-linker:
  summary: The linker that comes with conda's Python cannot read this system's libraries or this compiler's objects.
  own_machine: >-
    Run `conda install -c conda-forge gxx_linux-64`, and activate the environment again. Or rename
    $CONDA_PREFIX/compiler_compat/ld, so that the system's linker is used.
  proofs:
    - compiler_compat/ld:\s*(?:cannot find (?:-l(?:c|m|pthread|dl|rt)(?:[^\w+-]|$)|/(?:usr/)?lib(?:64)?/lib(?:c|m|mvec|pthread)[._])|.{0,300}?(?:unable to initialize decompress status|unknown type \[0x13\] section))
  signs:
    - match: \.o:\s*file not recognized
      needs: compiler_compat

compiler-rejects-headers:
  summary: The first error is in CMake's test program, or inside the headers of torch, CUDA or the system, so the compilers probably do not fit each other or those headers.
  own_machine:
    - "{on_windows}Use the MSVC toolset and the CUDA toolkit of this torch's time, or a newer torch. Check also the package's /std flag."
    - Use the CUDA toolkit of `torch.version.cuda`, with a gcc of the same age in CC and CXX. Check also the package's -std flag, and that no second CUDA or CUB is on the include path.
  errors:
    - (?:\btorch[/\\](?:lib[/\\])?include|/include/c\+\+|\\MSVC|/usr/include|\bcuda[\d.-]*/(?:bin/\.\./+)?(?:targets/[\w-]+/)?include|\bv\d\d\.\d[/\\]include|\bcub[/\\](?:device|block|agent|warp|thread)|\bthrust[/\\](?:system|detail)|/targets/[\w-]+/include|\binclude[/\\]pybind11|\binclude[/\\](?:cub|thrust|crt|cuda))[/\\][\w./\\+-]{1,120}?<compiler_error>
    - CMake Error at \S+CMake(?:Test\w+Compiler|DetermineCompilerId)\.cmake
  suspects:
    - is not able to compile a simple test program|Compiling the CUDA compiler identification source file.{0,60}? failed

broken-install:
  summary: A file of an installed package is missing or damaged.
  own_machine: >-
    Uninstall the package until pip finds no more copies, delete what is left of its folder, and install it again. If
    the file is still missing, that release leaves it out, so take another.
  suspects:
    - FileNotFoundError:\s*\[Errno 2\] No such file or directory:\s*'\S*(?:site|dist)-packages[/\\]
    - Cannot uninstall \S+.{0,60}?(?:RECORD file|distutils installed project)|NotADirectoryError:.{0,200}?\.egg[/\\]
    - \.so[\d.]*\d:\s*(?:file too short|invalid ELF header)

stale-build:
  summary: Files from an earlier build are in the way.
  own_machine: Delete the source's `build` folder and its compiled modules, or the package's folder in ~/.cache/torch_extensions, and build again.
  signs:
    - Does not match the generator used previously|is different than the directory \S+ where CMakeCache\.txt was created|\.so:\s*(?:file too short|invalid ELF header)
    - file_baton\.py', line \d+,? in wait|Running '\S*(?:pip-build-env|builds-v\d)\S+ '--version' failed with

torch-headers-not-found:
  summary: The compiler was not told where torch's headers are.
  yard: "If the package has `links_torch: false`, remove that. Otherwise add torch's include folders to its build with `patches`."
  own_machine: >-
    Build with torch's CppExtension or CUDAExtension, or with `find_package(Torch)` in CMake. For a command of your own,
    `torch.utils.cpp_extension.include_paths()` gives the folders. torch before 1.0 has no torch/extension.h.
  signs:
    - match: <header>(?:torch/(?:extension|script|library|types|torch)|ATen/ATen)\.h<is_missing>
      unless: torch/lib/include

package-own-header-missing:
  summary: ["The source includes {name}, which is not in the package or on its include path.", The source includes a header that is not there.]
  yard: >-
    If the release leaves the header out, set `source` to the package's git repository. If the header belongs to a
    library, add that to `system` or `requires`.
  own_machine: >-
    If the header is the package's own, this release is incomplete, so take another, or install from a recursive clone
    of its repository. If it belongs to another library, install that and add its include folder to CPATH.
  signs:
    - match: <header>([\w./+-]+\.(?:h|hpp|hh|cuh|inl|inc))(?:'\s*(?::|：)\s*(?:No such file|没有那个文件)|' file not found)
      except: \bwarning:\s*\S+:\s*No such|<header>torch/(?:extension|script|library|types)\.h

windows-dll-load:
  summary: Windows cannot load the extension, or a DLL that it needs.
  own_machine: >-
    The wheel is usually for another torch or CUDA than yours, so compare its name with `torch.__version__`. Import
    torch before the extension, and install Microsoft's Visual C++ Redistributable. A rebuild mends it too. {how_to_rebuild}
  suspects:
    - DLL load failed|\[WinError (?:126|127|182|193|1114)\]|Could not find module '.{0,300}?\(or one of its dependencies

torch-not-imported:
  summary: The extension was loaded before torch, so torch's libraries were not found.
  own_machine: >-
    Put `import torch` before the extension's import. If it is there already, the extension is for another torch, or
    does not link torch's libraries, so rebuild it.
  signs:
    - \blib(?:c10|torch|torch_cpu|torch_python)\.so<unloadable>|<undefined_symbol>THPVariable\w+|Library not loaded:\s*@rpath/lib(?:c10|torch\w*)\.dylib

driver-too-old:
  summary: The NVIDIA driver is older than this torch's or this extension's CUDA needs.
  own_machine: >-
    `nvidia-smi` shows the newest CUDA that the driver runs. Update the driver, or install torch and the extension for
    a CUDA of that major version.
  signs:
    - driver version is insufficient|NVIDIA driver on your system is too old|cudaErrorInsufficientDriver|forward compatibility was attempted on non supported HW|cuda (?:runtime )?error:? \(?35\b|unsupported display driver / cuda driver
    - Could not find CUDA driver entry point|libcuda\.so[\d.]*:\s*undefined symbol|<undefined_symbol>(?-i:cu(?:TensorMap|LaunchKernelEx|GetProcAddress|Multicast|GreenCtx))

no-gpu-at-run-time:
  summary: The program needs a GPU, and sees none.
  own_machine: >-
    Check that `nvidia-smi` works here and that CUDA_VISIBLE_DEVICES is not empty. Start a container with
    `--gpus all`, and on a cluster use a node that has a GPU.
  suspects:
    - Found no NVIDIA driver on your system|No CUDA GPUs are available|no CUDA-capable device is detected|Failed to infer device type|CUDA unknown error|Error:\s*Failed to initialize NVML|0 active drivers
    - <raised>:.{0,60}?(?:CUDA (?:is )?(?:not |un)available|is_available\(\) (?:should be True|is False)|not able to use GPU|No GPUs? (?:found|detected|available)|CUDA driver initialization failed)

numpy-mismatch:
  summary: A compiled module was built for another major version of NumPy than the installed one.
  own_machine: Run `pip install "numpy<2"`, or update torch and the extension to releases that were built for NumPy 2.
  signs:
    - numpy\.(?:dtype|ndarray) size changed|_ARRAY_API not found\s*Traceback|numpy\.core\.multiarray failed to import|RuntimeError:\s*Numpy is not available
  suspects:
    - compiled using NumPy 1\.x cannot be run in|module compiled against (?:API|ABI) version

torch-release-unsupported:
  summary: The package was written for another release of torch.
  own_machine: Install the torch that the package's notes or requirements name, or the release of the package that was made for your torch.
  signs:
    - module 'torch(?:\.[\w.]+)?' has no attribute|cannot import name '\w+' from 'torch(?:vision)?[^\w-]|No module named 'torch(?:vision)?\.(?:[a-z]|_(?-i:[a-z]))\w*
    - <raised>:.{0,80}?(?:requires? (?:Py)?torch\s*(?:versions? )?(?:>=?\s*|between |at least )?v?\d|version of (?:Py)?torch is (?:not supported|too old)|(?:Py)?torch\s*(?:version )?(?:>=\s*)?[\d.]+\+? (?:or \w+ )?is required|Unsupported (?:Py)?torch version)
    - <raised>:.{0,80}?(?:(?:compatible with|only supports?|needs?) (?:Py)?torch\s*(?:versions? )?[=<>]*\s*v?\d|(?:Py)?torch (?:version )?\S+ is (?:not supported|too old)|upgrade (?:your |to )?(?:Py)?torch\b)
    - match: <header>torch/(?:extension|script|library|types)\.h
      needs: torch/lib/include
    - Legacy autograd function with non-static forward|Parameter \w+ has unsupported type|object has no attribute '(?:_?register_fake|custom_op|impl_abstract)
    - match: TypeError:\s*(?:_jit_compile|_write_ninja_file\w*|_get_build_directory|_import_module_from_library|custom_fwd|custom_bwd)\(\) (?:got|missing|takes)
  errors:
    - <compiler_error>(?:\s+C\d+)?:\s*(?:invalid (?:initialization|conversion)|cannot convert|no suitable|no instance of|too (?:few|many) arguments|could not convert|no match|incomplete type|invalid use of|argument of type|argument list for|call of overloaded|more than one|\W{0,3}\w+'\s*:\s*(?:cannot convert|no overloaded))[^:]{0,120}?\b(?:at|c10|torch)::\w

wrong-package:
  summary: Python imports something else of the same name, such as a source folder or an unrelated project.
  own_machine: >-
    Print the module's `__path__`. If it is a folder beside your script, move that or run from elsewhere. If it is an
    unrelated project from the index, as `apex` is, uninstall it and install from the package's own repository.
  signs:
    - Class advice impossible in Python3|UnencryptedCookieSessionFactoryConfig|<raised>:.{0,60}?placeholder (?:wheel|package)
  suspects:
    - match: cannot import name '\w+' from '[\w.]+' \(unknown location
      except: name '<compiled>
    - (?:Error:\s*)?No module named '[\w.]+'; '[\w.]+' is not a package
    - module '\w+' has no attribute '__version__

package-version-mismatch:
  summary: Two packages, or a package and its compiled part, are of releases that do not fit each other.
  own_machine: >-
    Install the versions that the package's requirements name. If the two are parts of one package, uninstall every
    copy and rebuild. {how_to_rebuild}
  signs:
    - is used but incompatible
    # pybind11 says these when two compiled modules disagree, or when one is installed twice.
    - type not registered yet|generic_type:.{0,120}?(?:already (?:defined|registered)|unknown base type)
  suspects:
    - \(\):\s*incompatible (?:function|constructor) arguments|\(\) expected at most \d+ argument
    - TypeError:\s*\S+ (?:got an unexpected keyword argument|missing \d+ required positional|takes (?:from \d+ to )?\d+ positional arguments)
    - match: Error:\s*No module named '[a-z]\w*\.[\w.]*\w
      except: named '<compiled>[^\w.]
    - match: (?:too many|not enough) values to unpack
      needs: (?:_C|_cuda|_gpu)\.\w+\(|unpad_input\(|rasterizer\(
    - match: module '[a-z][\w.]*' has no attribute '\w
      except: attribute '(?:<compiled>|ds_opt_)|partially initialized
    - match: cannot import name '\w+
      except: name '(?:<compiled>|csrc\b|lib\w)|partially initialized
    - match: <raised>:.{0,120}?(?:requires? \S+\s*[=<>]=?\s*\d.{0,60}?\bbut (?:found|got|the)\b|version \(?\d\S* does not match|versions? mismatch|(?:requires|install) the latest version of|please (?:upgrade|update|downgrade) |(?:incompatible|unsupported) version of)
      except: Driver/library
    - VersionConflict|is required for a normal functioning of this module, but found
    - <raised>:.{0,80}?Requires \S+ version\s*>=|module '<compiled>' has no attribute
    - \w miss(?:ing)? in module _

jit-module-missing:
  summary: An extension that compiles on first use did not compile, and this log does not show why.
  own_machine: >-
    Delete the extension's folder in ~/.cache/torch_extensions (or in TORCH_EXTENSIONS_DIR), and run again in one
    process. The compiler's error then shows. It needs nvcc, ninja and a C++ compiler.
  suspects:
    - torch_extensions[/\\]\S+\.so<unloadable>|Error building extension '\w+|has no attribute 'ds_opt_\w+
    - match: Error:\s*(?:No module named|DLL load failed)|\.so<unloadable>
      needs: in _import_module_from_library
    # From Python 3.6 on, an ordinary import raises ModuleNotFoundError, but older torch's JIT loader does not.
    - match: \bImportError:\s*No module named \x27[a-z]\w*\x27|Error:\s*No module named '\w+_plugin\b
      unless: python3\.?[45]\b
    - cannot import name 'csrc\b|Ninja build failed|CalledProcessError:\s*Command '\S+ \S+(?:main|cuda_utils|__triton_launcher)\.c\b
    - ImportError:\s*(?:can.?not|could not|failed to|unable to) (?:compile|build)\s
  hints:
    - line \d+, in (?:_import_module_from_library|_jit_compile)|Setting up PyTorch plugin \S+ Failed

extension-not-installed:
  summary: ["The package's compiled part, {name}, is not installed.", The package's compiled part is not installed.]
  own_machine: >-
    If you run Python inside the package's source folder, leave it, since the source hides the installed package.
    Otherwise the compiled part was skipped or is a package of its own. Install it with `-v --no-build-isolation`,
    and read why it is not compiled.
  suspects:
    - (?:Error[:(]\s*')?No module named '(<compiled>)(?:[^\w.]|$)
    - cannot import name '(<compiled>|lib\w+)(?:[^\w.]|$)
    - name '(<compiled>)' is not defined|(?:_OpNamespace|module '\w+)' (?:'\w+' object has no attribute|has no attribute '_C\b)
    - \.(?:so|pyd)\b.{0,120}?\bStopIteration
    - match: (?:Error|library):\s*/\S+\.so<unloadable>
      except: torch_extensions
    - (?:Could not|Cannot|Unable to|Failed to) (?:find|locate|load) (?:the )?(?:shared (?:object|library)|compiled|module '_\w+_(?:cpu|cuda))
    # A package that swallows the failed import is left with None, or with nothing.
    - NoneType' object has no attribute '(?:origin|\w*(?:fwd|bwd)\w*|\w+_(?:forward|backward|cuda))\b
    - match: NoneType' object is not callable
      needs: \w_(?:fn|func|cuda|function)\(
    - <raised>:.{0,80}?<compiled_part> (?:(?:is |are |was |were |has |have )?not (?:been )?(?:available|installed|built|compiled|found)|(?:could not|cannot) be (?:loaded|imported|found))
    - <raised>:.{0,120}?(?:(?:failed to|could not|cannot|unable to) (?:load|import|find)|install|compile) (?:\S+ ){0,3}?<compiled_part>\b
    - cannot import name '(_\w+|C)' from partially initialized
    - <raised>:.{0,60}?(?:Could not|Cannot|Unable to) (?:find|locate) '(lib\w+\.so)\b|(?:No such operator|Unknown builtin op:) \w+::|Found empty '\S+ meta package|Error:\s*operator \w+::\w+ does not exist
    - so_dir\.glob.{0,120}?StopIteration|<raised>:.{0,80}?(?:(?:please|forget to|need to|must) (?:first )?(?:compile|build)\b|has not been (?:built|compiled)|is not compiled)
    - Required library version not found|Could not find the \w+ CUDA binary|CUDA binary not found at
  hints:
    - import \S+ \w+ fail\b

missing-python-module:
  summary: ["The Python module {name} is not installed in this environment.", A Python module is not installed in this environment.]
  own_machine: >-
    Install the package that provides it, with `python -m pip`, so that it goes to the Python that runs your program.
    If that package is installed, this release lacks the module, so take the release that your program was written for.
  suspects:
    - (?:Error|python[\d.]*)[:(]\s*'No module named '([\w.]*\w)
    - No package metadata was found for ([\w.-]*\w)|DistributionNotFound|packages that were not found in your environment
    - (?:ImportError|ModuleNotFoundError):.{0,200}?(?:not (?:be )?installed|please install|requires the \S+ (?:library|package))
    - name '((?:xformers|flash|apex|triton|deepspeed|spconv|torch_(?:scatter|sparse|cluster))\w*)' is not defined
    - match: (?:<raised>|\bimport).{0,120}?:\s*No module named '([\w.]*\w)
      except: named '<compiled>|Failed to initialize NumPy|Error(?:[:(]\s*')No module
    - PackageNotFoundError:\s*\w|ImportError:\s*'\S+ requires '[a-z][\w-]+
    - <raised>:.{0,100}?(?:(?:xformers|flash.?att\w*|apex|triton|deepspeed|bitsandbytes|sage.?attention|natten|mamba.ssm|causal.conv1d|mmcv\S*)\S* (?:\d )?(?:is |was )?not (?:available|installed|found)|please (?:run '|use ')?(?:pip )?install )
    - match: ModuleNotFoundError:\s*\w
      except: No module named|<compiled_part>
  hints:
    - ^\W{0,3}No module named '([\w.]*\w)

missing-shared-library:
  summary: ["The library {name} is not installed or not on the library path.", A shared library is not installed or not on the library path.]
  own_machine: Install the package that has the library, or add the library's folder to LD_LIBRARY_PATH.
  suspects:
    - \b(lib[\w.+-]*\.so[\d.]*)<unloadable>|Library not loaded:\s*\S+\.dylib|Could not locate \w+\.dll

device-link-missing:
  summary: The CUDA code is split across files, and the build does not link its device code.
  own_machine: >-
    Compile with `-rdc=true`, and link with `dlink=True` in CUDAExtension or CUDA_RESOLVE_DEVICE_SYMBOLS in CMake.
    torch links device code only through ninja, so install that too.
  signs:
    - (?:undefined (?:symbol|reference to)|LNK20\d\d).{0,40}?__cudaRegisterLinkedBinary|ptxas fatal\s*:\s*Unresolved extern function

registered-twice:
  summary: Two libraries, or two copies of one, register the same operators with torch.
  own_machine: >-
    The message names both places. Uninstall the package until pip finds no more copies, delete compiled modules that
    older builds left, and install one copy.
  signs:
    - Only a single TORCH_LIBRARY can be used|with the same name and overload name multiple times

module-init-missing:
  summary: The compiled file does not define a Python module of its own name.
  own_machine: >-
    Delete the compiled file, and rebuild with the Python that runs it. The name in PYBIND11_MODULE must be the
    file's, as TORCH_EXTENSION_NAME is. Load a library that only registers operators with `torch.ops.load_library`.
  signs:
    - does not define (?:module export|init) function|LNK2001.{0,60}?\bPyInit_

undefined-symbol:
  summary: The extension needs a function that neither it nor its libraries have.
  own_machine: >-
    Either a library is of another version than at the build, or the build left out a file, often its CUDA part.
    `c++filt` shows the function's name. Delete the build folder and rebuild. {how_to_rebuild}
  suspects:
    - (?:undefined symbol|Symbol not found):\s*(?:\S|$)|symbol not found in flat namespace

load-error-hidden:
  summary: A compiled library did not load, and the message hides the loader's reason.
  own_machine: >-
    Run `python -c "import ctypes, torch; ctypes.CDLL('PATH')"` with the library's path, and diagnose what it prints.
    Most often the wheel is for another torch or CUDA than yours.
  suspects:
    - match: (?:<raised>|CRITICAL)(?::\w+)?:\s*(?:Could not|Failed to|Unable to) load (?:\S+ ){0,3}?librar(?:y|ies)\b
      unless: cannot open shared|undefined symbol|Symbol not found|WinError|Could not find module|Error:\s*No module named

no-prebuilt-wheel:
  summary: No prebuilt wheel fits this torch, CUDA and Python, so the package compiles itself. The log does not show that build's error.
  own_machine: >-
    The 404 is not the failure. Take a torch and a Python for which the package's releases have a wheel, or get the
    wheel from a yard. To compile it, install with `-v --no-build-isolation`, allow an hour or more, and read the first error.
  hints:
    - match: Precompiled wheel not found
      unless: Successfully (?:installed|built)
    - match: HTTP Error 404
      needs: Guessing wheel URL|urlretrieve\(wheel_url
      unless: Successfully (?:installed|built)

unknown:
  summary: No known cause shows in this log.
  yard: Read the log from its first error, with `wheelyard logs`. `env`, `requires`, `system` and `patches` change the build.
  own_machine: >-
    Keep the whole log (`pip install -v ... > build.log 2>&1`) and read it from the first line with "error" or
    "FAILED". The summary at its end does not hold the cause.
  errors:
    - <compiler_error>
    - (?:nvcc|ptxas|nvlink) (?:fatal|error)\s*:|CMake Error
    - match: Segmentation fault
      unless: Warning:.{0,200}?(?:\blibcudart\.so[\d.]*<unloadable>|undefined symbol)
    - {match: undefined reference to, except: libcufile}
    - error LNK(?:2001|2019)|meson\.build:\d+:\d+:\s*ERROR
  exceptions:
    - match: (?-i:\berror):\s*\[(?:Errno|WinError) \d
      except: Errno 18\]
    - match: (?-i:\b[A-Z]\w*(?:Error|Exception)):\s*\S
      except: HTTP Error 404|CalledProcessError|Error compiling objects|Error building extension
  summaries:
    - match: (?-i:FAILED:)|\berror:|\bfatal:|(?-i:Error):|build stopped|\] Error \d
      except: HTTP Error 404|not a git repository|subprocess-exited-with-error
  traces:
    - (?-i:\b[A-Z]\w*(?:Error|Exception|Interrupt|Iteration)\b)|\b(?:failed|failure|cannot|can.t|could not|couldn.t|unable to|not found|no such|missing|invalid|unsupported|aborted|core dumped|timed out)\b

---

# What a log shows of the machine, the installer and the package. An empty fact lets a wording apply only there.

- match: \\(?:site-packages|Users|Program Files|Temp)\b|\bcl\.exe|Microsoft Visual|WinError|\.win-amd64|DLL load failed|(?-i:\b(?:error|warning) (?:C|D|LNK|STL)\d{4})|STL1002|vcvars|is not recognized as an
  facts: {on_windows: ""}
- match: \.macosx-\d|xcrun|/opt/homebrew|/Library/Developer|-darwin\.so
  facts: {on_macos: ""}
- match: (?:conda\d?|forge\d?|mamba)/(?:envs|lib|bin)/|-conda-linux-gnu
  facts:
    in_conda: ""
    install_compiler: Run `conda install -c conda-forge gxx_linux-64`, and activate the environment again
- match: /usr/lib64/python|/opt/rh/|-redhat-linux|Red Hat|\b(?:CentOS|Rocky Linux|AlmaLinux|Fedora|Amazon Linux)\b|\.el[789]\b
  facts:
    on_redhat: ""
    install_system: Run `dnf install {dnf}`
    install_compiler: Run `dnf install gcc-c++ make`
    find_header: "`dnf provides` finds it by the header's name."
- match: dist-packages|/usr/lib/(?:gcc/)?\w+-linux-gnu|\b(?:Ubuntu|Debian)\b
  facts:
    install_system: Run `apt install {apt}`
    install_compiler: Run `apt install build-essential`
    find_header: "`apt-file search` finds it by the header's name."

- match: The build backend returned an error|\buv (?:pip|sync|add|run)\b|[/\\]uv[/\\](?:cache|builds-v|sdists-v)
  facts:
    with_uv: ""
    reinstall: uv pip install --reinstall --no-deps --no-build-isolation --no-cache
- match: ChefBuildError|pypoetry|\bpoetry (?:add|install)\b|not a problem with poetry
  facts: {with_poetry: ""}

# These packages download a prebuilt wheel unless they are told to compile.
- {match: "flash[_-]attn", facts: {force_build: FLASH_ATTENTION_FORCE_BUILD=TRUE for flash-attn}}
- {match: "causal[_-]conv1d", facts: {force_build: CAUSAL_CONV1D_FORCE_BUILD=TRUE for causal-conv1d}}
- {match: "mamba[_-]ssm|selective_scan_cuda", facts: {force_build: MAMBA_FORCE_BUILD=TRUE for mamba-ssm}}
- {match: "fast[_-]hadamard", facts: {force_build: FAST_HADAMARD_TRANSFORM_FORCE_BUILD=TRUE for fast-hadamard-transform}}
- {match: "grouped[_-]gemm", facts: {force_build: GROUPED_GEMM_FORCE_BUILD=TRUE for nv-grouped-gemm}}
- {match: "transformer[_-]engine", facts: {force_build: NVTE_PYTORCH_FORCE_BUILD=TRUE for Transformer Engine}}
- {match: "deep[_-]gemm", facts: {force_build: DG_FORCE_BUILD=1 for DeepGEMM}}
- {match: gptqmodel, facts: {force_build: GPTQMODEL_FORCE_BUILD=1 for GPTQModel}}

# What holds where the log shows nothing else.
- facts:
    install_system: Install {apt} on Debian and Ubuntu, or {dnf} on RHEL and Fedora
    install_compiler: Install build-essential on Debian and Ubuntu, or gcc-c++ on RHEL and Fedora
    find_header: "`apt-file search` or `dnf provides` finds it by the header's name."
    reinstall: pip install --force-reinstall --no-deps --no-build-isolation --no-cache-dir
    force_build: the package's FORCE_BUILD variable if it has one
    how_to_rebuild: To rebuild, use `{reinstall}`, and set {force_build}, or the same prebuilt wheel is fetched again.
