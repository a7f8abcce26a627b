#include "builder/toolchain/network_settings.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <nlohmann/json.hpp>
#include <re2/re2.h>
#include <unistd.h>

#include "base/certificates.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "builder/host/reporter.hpp"
#include "builder/toolchain/condarc.hpp"

namespace wheelyard {
namespace {

struct UserFile {
  std::string name;
  std::string text;  // without a BOM, and with plain line breaks
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UserFile, name, text)

class UserFiles {
 public:
  // Those that exist, in order.
  std::vector<UserFile> read(const std::vector<Path>& candidates) {
    constexpr std::int64_t kLimit = 4 << 20;
    constexpr std::string_view kBom = "\xEF\xBB\xBF";
    std::vector<UserFile> files;
    for (const Path& candidate : candidates) {
      const std::string name =
          candidate.string().starts_with("~/") ? home / candidate.string().substr(2) : candidate;
      std::error_code absent;
      if (!std::filesystem::is_regular_file(name, absent)) continue;
      if (access(name.c_str(), R_OK) != 0) {
        forbidden.push_back(name);
        continue;
      }
      const std::string text = replace_all(read_file(name, kLimit), "\r\n", "\n");
      std::erase_if(files, [&](const UserFile& file) { return file.name == name; });
      files.push_back({name, text.substr(text.starts_with(kBom) ? kBom.size() : 0)});
    }
    return files;
  }

  const Path home = environment_variable("HOME", "/");
  const Path config = environment_variable("XDG_CONFIG_HOME", home / ".config");
  Strings forbidden;  // this user may not read them, and so pip and conda pass over them too
};

Environment network_variables() {
  static const RE2 wanted(
      "(?i:(https?|no|all)_proxy)|PIP_(INDEX_URL|EXTRA_INDEX_URL|TRUSTED_HOST|PROXY)|"
      "(CONDA|MAMBA)_CHANNEL_ALIAS|WHEELYARD_DEBIAN_MIRROR|"
      "UV_(INDEX.*|DEFAULT_INDEX|EXTRA_INDEX_URL|INSECURE_HOST|HTTP_TIMEOUT|HTTP_RETRIES)");
  Environment found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    const std::string value = environment_variable(name.c_str());
    if (!value.empty() && RE2::FullMatch(name, wanted)) found[name] = value;
  }
  return found;
}

// In each of these three, later files win.
std::vector<UserFile> pip_files(UserFiles& user) {
  const std::string named = environment_variable("PIP_CONFIG_FILE");
  if (named == "/dev/null") return {};
  return user.read({"/etc/xdg/pip/pip.conf", "/etc/pip.conf", user.home / ".pip/pip.conf",
                    user.config / "pip/pip.conf", named});
}

std::vector<UserFile> uv_files(UserFiles& user) {
  const std::string named = environment_variable("UV_CONFIG_FILE");
  if (!named.empty()) return user.read({named});
  return user.read({"/etc/uv/uv.toml", "/etc/xdg/uv/uv.toml", user.config / "uv/uv.toml"});
}

Condarc conda_settings(UserFiles& user) {
  std::vector<Path> candidates;
  for (const Path& folder : {Path("/etc/conda"), user.config / "conda", user.home / ".conda"})
    candidates.insert(candidates.end(), {folder / ".condarc", folder / "condarc"});
  candidates.insert(candidates.end(), {user.home / ".condarc", user.home / ".mambarc",
                                       environment_variable("CONDARC"), environment_variable("MAMBARC")});
  Condarc conda;
  for (const UserFile& file : user.read(candidates)) conda.add(file.text, file.name);
  for (const char* name : {"CONDA_SSL_VERIFY", "MAMBA_SSL_VERIFY"})
    conda.verify_with(environment_variable(name));
  return conda;
}

// Every tool gets every authority that the user trusts.
std::string certificates(UserFiles& user, const std::vector<UserFile>& pip, const Condarc& conda) {
  std::vector<Path> bundles(kCertificateBundles.begin(), kCertificateBundles.end());
  // OpenSSL finds a folder's certificates by their hashed names.
  static const RE2 hashed(R"([0-9a-f]{8}\.\d+)");
  const std::string folders = environment_variable("SSL_CERT_DIR");
  for (const std::string_view folder : split(folders, ':')) {
    std::error_code absent;
    for (const Path& file : std::filesystem::directory_iterator(folder, absent)) {
      if (RE2::FullMatch(file.filename().string(), hashed)) bundles.push_back(file);
    }
  }
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT"})
    bundles.emplace_back(environment_variable(name));
  bundles.insert(bundles.end(), conda.certificates.begin(), conda.certificates.end());
  // The step parses pip.conf, but cannot see the files that it names.
  static const RE2 cert(R"((?im)^[ \t]*cert[ \t]*[=:]\s*(\S.*?)[ \t]*$)", RE2::Latin1);
  for (const UserFile& file : pip) {
    re2::StringPiece rest(file.text);
    for (std::string name; RE2::FindAndConsume(&rest, cert, &name);) bundles.emplace_back(name);
  }
  std::string all;
  for (const UserFile& file : user.read(bundles)) all += file.text + "\n";
  return all;
}

}  // namespace

Json network_settings() try {
  UserFiles user;
  const std::vector<UserFile> pip = pip_files(user);
  const Condarc conda = conda_settings(user);
  Environment home_files = {{".condarc", conda.merged}};
  for (const UserFile& file : user.read({user.home / ".netrc", environment_variable("NETRC")}))
    home_files[".netrc"] = file.text;
  Json settings = {{"env", network_variables()},
                   {"home_files", home_files},
                   {"pip", pip},
                   {"uv", uv_files(user)},
                   {"conda_verifies", conda.verifies},
                   {"certificates", certificates(user, pip, conda)}};
  settings["forbidden"] = user.forbidden;
  return settings;
} catch (const InputError& error) {
  throw Blocked(std::string("the settings for mirrors cannot be read: ") + error.what(), error.hint());
}

}  // namespace wheelyard
