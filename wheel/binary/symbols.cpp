#include "wheel/binary/symbols.hpp"

#include <algorithm>
#include <initializer_list>

#include "base/text.hpp"

namespace wheelyard {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

// NVIDIA's C functions are a prefix and a capital: cudaMalloc is theirs, and cuda_add is not.
bool in_api(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    return name.size() > prefix.size() && name.starts_with(prefix) && name[prefix.size()] >= 'A' &&
           name[prefix.size()] <= 'Z';
  });
}

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

bool is_mangled_torch(std::string_view name) {
  if (!name.starts_with("_Z")) return false;
  // Before the outermost name stand letters for vtables, type information, guards and qualifiers.
  const std::string_view outermost = skip(name.substr(2), "GHIKNORSTVWZ");
  return starts_with_any(outermost, {"2at", "3c10", "4c10d", "5torch", "6caffe2", "8pybind11"}) ||
         skip(outermost, kDigits).starts_with("THP");
}

}  // namespace

SymbolOwner symbol_owner(std::string_view name) {
  if (is_mangled_torch(name) || starts_with_any(name, {"THP", "aoti_torch_", "torch_"})) {
    return SymbolOwner::torch;
  }
  if (in_api(name, {"cuda", "__cuda", "cublas", "cudnn", "cufft", "cuFile", "cupti", "curand", "cusolver",
                    "cusparse", "nccl", "nvJitLink", "__nvJitLink", "nvjpeg", "nvrtc", "nvtx"})) {
    return SymbolOwner::cuda;
  }
  if (in_api(name, {"cu", "nvml"})) return SymbolOwner::driver;
  return starts_with_any(name, {"Py", "_Py"}) ? SymbolOwner::python : SymbolOwner::other;
}

std::string_view driver_library(std::string_view name) {
  return name.starts_with("nvml") ? "libnvidia-ml.so.1" : "libcuda.so.1";
}

std::optional<bool> symbol_cxx11abi(std::string_view name) {
  if (!name.starts_with("_Z")) return std::nullopt;
  if (contains(name, "St7__cxx11") || contains(name, "B5cxx11")) return true;
  // The old std::string is "Ss" outside an identifier. Identifiers follow their length.
  while (!name.empty()) {
    if (name.starts_with("Ss")) return false;
    if (const auto length = parse_count(name.substr(0, name.find_first_not_of(kDigits)))) {
      name = skip(name, kDigits);
      name.remove_prefix(std::min<size_t>(*length, name.size()));
      continue;
    }
    // These digits are no length: S1_ and T0_ refer back, C1 and D2 construct and destroy, Lm4E is a number.
    const bool literal = name.size() > 1 && name[0] == 'L' && name[1] >= 'a';
    const bool numbered = literal || contains("ACDST", name.substr(0, 1));
    name.remove_prefix(literal ? 2 : 1);
    if (numbered) name = skip(name, kDigits);
  }
  return std::nullopt;
}

}  // namespace wheelyard
