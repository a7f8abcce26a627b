#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace wheelyard {

class Sha256 {
 public:
  Sha256();
  Sha256& add(std::string_view bytes);
  // Each of these ends the hash.
  std::string hex();
  std::string base64url();  // unpadded, as in a wheel's RECORD

 private:
  std::string finish();
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

inline std::string sha256_hex(std::string_view bytes) {
  return Sha256().add(bytes).hex();
}

}  // namespace wheelyard
