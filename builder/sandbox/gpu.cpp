#include "builder/sandbox/gpu.hpp"

#include <re2/re2.h>

#include "base/process.hpp"

namespace wheelyard {
namespace {

std::optional<Device> find_device() {
  const auto gpu = Gpu::parse(trim(
      run_process({.command = {"nvidia-smi", "--id=0", "--query-gpu=compute_cap", "--format=csv,noheader"}})
          .output));
  static const RE2 newest_cuda(R"(CUDA (?:UMD )?Version\s*: (\d+\.\d+))");
  std::string version;
  RE2::PartialMatch(run_process({.command = {"nvidia-smi"}}).output, newest_cuda, &version);
  const auto driver = Cuda::parse(version);
  return gpu && driver ? std::optional(Device{*gpu, *driver}) : std::nullopt;
}

}  // namespace

std::optional<Device> first_device() {
  static const std::optional<Device> found = find_device();
  return found;
}

DriverFiles driver_files() {
  DriverFiles files;
  for (const auto& entry : std::filesystem::directory_iterator("/dev")) {
    if (entry.path().filename().string().starts_with("nvidia")) files.devices.push_back(entry);
  }
  static const RE2 library(R"(\slib(?:cuda|nvidia-[\w-]+)\.so[\d.]* \(libc6,[^)]*64[^)]*\) => (\S+))");
  const std::string listing = run_process({.command = {"/sbin/ldconfig", "--print-cache"}}).output;
  re2::StringPiece rest(listing);
  for (std::string path; RE2::FindAndConsume(&rest, library, &path);) files.libraries.emplace_back(path);
  return files;
}

}  // namespace wheelyard
