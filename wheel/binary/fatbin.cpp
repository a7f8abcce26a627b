// NVIDIA does not document the format. A section is a row of containers, with zeros between them:
//
//   container  0: u32 magic   6: u16 header size   8: u64 size of its entries
//   entry      0: u16 kind    4: u32 header size   8: u64 payload size   28: u32 target   40: u64 flags
#include "wheel/binary/fatbin.hpp"

#include <algorithm>
#include <cstring>

#include "core/torch/gpu_coverage.hpp"

namespace wheelyard {
namespace {

constexpr std::uint32_t kMagic = 0xBA55ED50;
constexpr size_t kContainerHeader = 16;
constexpr size_t kEntryHeader = 48;
constexpr std::uint16_t kPtx = 1;
constexpr std::uint16_t kCubin = 2;
constexpr std::uint64_t kArchSpecific = 0x100000;
constexpr std::uint64_t kFamilySpecific = 0x200000;

template <typename Number>
Number field(const std::string& header, size_t offset) {
  Number value = 0;
  std::memcpy(&value, header.data() + offset, sizeof value);
  return value;
}

bool cell_wheels(std::uint64_t header, std::uint64_t payload, std::uint64_t room) {
  return header <= room && payload <= room - header;
}

bool parse_entries(std::uint64_t at, std::uint64_t end, const ReadAt& read, DeviceCode& code) {
  while (at < end) {
    if (end - at < kEntryHeader) return false;
    const std::string entry = read(at, kEntryHeader);
    const auto header = field<std::uint32_t>(entry, 4);
    const auto payload = field<std::uint64_t>(entry, 8);
    if (header < kEntryHeader || !cell_wheels(header, payload, end - at)) return false;
    at += header + payload;

    const auto kind = field<std::uint16_t>(entry, 0);
    if (kind != kPtx && kind != kCubin) continue;
    const auto target = field<std::uint32_t>(entry, 28);
    if (target < 20 || target > 999) return false;
    Gpu gpu{.number = static_cast<int>(target)};
    const auto flags = field<std::uint64_t>(entry, 40);
    if ((flags & kFamilySpecific) != 0) gpu.suffix = 'f';
    if ((flags & kArchSpecific) != 0) gpu.suffix = 'a';
    (kind == kPtx ? code.ptx : code.cubins).insert(gpu);
  }
  return true;
}

}  // namespace

void DeviceCode::merge(const DeviceCode& other) {
  cubins.insert(other.cubins.begin(), other.cubins.end());
  ptx.insert(other.ptx.begin(), other.ptx.end());
}

std::vector<Gpu> DeviceCode::gpus() const {
  std::vector<Gpu> all;
  std::ranges::set_union(cubins, ptx, std::back_inserter(all));
  for (Gpu& gpu : all) gpu.ptx = ptx.contains(gpu);
  return all;
}

bool DeviceCode::runs_on(int device, Cuda cuda) const {
  return has_ptx_for(device) ||
         std::ranges::any_of(cubins, [&](Gpu code) { return cubin_runs_on(code, device, cuda); });
}

bool DeviceCode::has_ptx_for(int device) const {
  return std::ranges::any_of(ptx, [&](Gpu code) { return ptx_runs_on(code, device); });
}

std::optional<DeviceCode> parse_fatbin(std::uint64_t size, const ReadAt& read) {
  constexpr std::uint64_t kBlock = 512;
  DeviceCode code;
  for (std::uint64_t at = 0; at < size;) {
    const std::string block = read(at, std::min(kBlock, size - at));
    if (block.front() == '\0') {
      at += std::min(block.find_first_not_of('\0'), block.size());
      continue;
    }
    if (block.size() < kContainerHeader || field<std::uint32_t>(block, 0) != kMagic) return std::nullopt;
    const auto header = field<std::uint16_t>(block, 6);
    const auto entries = field<std::uint64_t>(block, 8);
    if (header < kContainerHeader || !cell_wheels(header, entries, size - at)) return std::nullopt;
    if (!parse_entries(at + header, at + header + entries, read, code)) return std::nullopt;
    at += header + entries;
  }
  return code;
}

std::optional<DeviceCode> parse_fatbin(std::string_view section) {
  return parse_fatbin(section.size(), [&](std::uint64_t offset, size_t size) {
    return std::string(section.substr(offset, size));
  });
}

}  // namespace wheelyard
