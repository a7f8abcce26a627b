#include "base/base64.hpp"

#include <vector>

#include <openssl/evp.h>

#include "base/text.hpp"

namespace wheelyard {

std::optional<std::string> decode_base64(std::string_view text) {
  text = trim(text);
  const std::vector<unsigned char> input(text.begin(), text.end());
  if (input.empty()) return "";
  std::vector<unsigned char> bytes(input.size());
  const int size = EVP_DecodeBlock(bytes.data(), input.data(), static_cast<int>(input.size()));
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  if (size < padding) return std::nullopt;
  return std::string(bytes.begin(), bytes.begin() + size - padding);
}

}  // namespace wheelyard
