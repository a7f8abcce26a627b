#include "wheel/binary/sonames.hpp"

#include <algorithm>

namespace wheelyard {

const std::vector<std::pair<LibraryOwner, Strings>>& library_owners() {
  static const std::vector<std::pair<LibraryOwner, Strings>> table{
      {LibraryOwner::system,
       {"ld-linux-aarch64.so.1",
        "ld-linux-x86-64.so.2",
        "libGL.so.1",
        "libICE.so.6",
        "libSM.so.6",
        "libX11.so.6",
        "libXext.so.6",
        "libXrender.so.1",
        "libanl.so.1",
        "libatomic.so.1",
        "libc.so.6",
        "libdl.so.2",
        "libexpat.so.1",
        "libgcc_s.so.1",
        "libglib-2.0.so.0",
        "libgobject-2.0.so.0",
        "libgthread-2.0.so.0",
        "libm.so.6",
        "libmvec.so.1",
        "libnsl.so.1",
        "libpthread.so.0",
        "libresolv.so.2",
        "librt.so.1",
        "libstdc++.so.6",
        "libutil.so.1",
        "libz.so.1"}},
      {LibraryOwner::python, {"libpython3*"}},
      {LibraryOwner::torch,
       {"libc10.so", "libc10_cuda.so", "libcaffe2_nvrtc.so", "libshm.so", "libtorch.so", "libtorch_cpu.so",
        "libtorch_cuda.so", "libtorch_cuda_linalg.so", "libtorch_global_deps.so", "libtorch_nvshmem.so",
        "libtorch_python.so"}},
      {LibraryOwner::driver, {"libcuda.so.1", "libnvidia-*.so*", "libnvcuvid.so.1", "libnvoptix.so.1"}},
      {LibraryOwner::cuda,
       {"libcublas*.so*", "libcudart*.so*", "libcudnn*.so*", "libcufft*.so*", "libcufile*.so*",
        "libcupti*.so*", "libcurand*.so*", "libcusolver*.so*", "libcusparse*.so*", "libnccl[.-]*",
        "libnpp*.so*", "libnvJitLink*.so*", "libnvToolsExt*.so*", "libnvjpeg*.so*", "libnvrtc*.so*",
        "libnvshmem_host*.so*"}},
  };
  return table;
}

LibraryOwner library_owner(std::string_view soname) {
  const std::string name(soname);
  for (const auto& [owner, globs] : library_owners()) {
    if (std::ranges::any_of(globs, [&](const std::string& glob) { return glob_matches(glob, name); }))
      return owner;
  }
  return LibraryOwner::other;
}

}  // namespace wheelyard
