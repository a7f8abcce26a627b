// The reader stays inside the section, reads in proportion to it, and takes sections that a linker joined.
#include "tests/fuzz/fuzz.hpp"
#include "wheel/binary/fatbin.hpp"

namespace wheelyard {

void check(std::string_view input) {
  size_t reads = 0;
  const auto code = parse_fatbin(input.size(), [&](std::uint64_t offset, size_t size) {
    REQUIRE(size > 0 && offset <= input.size() && size <= input.size() - offset);
    REQUIRE(++reads <= 2 + input.size() / 8);
    return std::string(input.substr(offset, size));
  });
  if (!code) return;
  const std::string section(input);
  REQUIRE(parse_fatbin(section + std::string(7, '\0') + section) == code);
  for (const Gpu& gpu : code->gpus()) REQUIRE(Gpu::parse(gpu.str()) == gpu);
}

}  // namespace wheelyard
