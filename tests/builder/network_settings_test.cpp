#include "builder/toolchain/network_settings.hpp"

#include <cstdlib>
#include <string>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "builder/host/reporter.hpp"

namespace wheelyard {
namespace {

class NetworkSettings : public testing::Test {
 protected:
  NetworkSettings() {
    set("HOME", home.path());
    for (const char* name :
         {"XDG_CONFIG_HOME", "CONDARC", "MAMBARC", "PIP_CONFIG_FILE", "UV_CONFIG_FILE", "NETRC"})
      set(name, "");
  }
  ~NetworkSettings() override {
    for (const auto& [name, value] : before_)
      value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
  }

  void set(const char* name, const std::string& value) {
    before_.emplace(name, environment_variable(name));
    setenv(name, value.c_str(), 1);
  }
  static Json condarc() {
    return Json::parse(network_settings().at("home_files").at(".condarc").get<std::string>());
  }

  const TempDir home;

 private:
  Environment before_;
};

TEST_F(NetworkSettings, AFolderOfCertificatesGivesThoseThatOpenSslWouldFind) {
  write_file(home / "trusted/0a1b2c3d.0", "the lab's authority");
  write_file(home / "trusted/server.key", "a secret");
  set("SSL_CERT_DIR", "/absent:" + (home / "trusted").string());
  const auto all = network_settings().at("certificates").get<std::string>();
  EXPECT_TRUE(contains(all, "the lab's authority"));
  EXPECT_FALSE(contains(all, "a secret"));
}

TEST_F(NetworkSettings, ACondarcGivesOnlyItsMirrorAndProxiesHoweverItWasSaved) {
  set("MIRROR_TOKEN", "abc");
  write_file(home / ".conda/.condarc",
             "channel_alias: https://old.example\nproxy_servers: {http: 'http://a:1'}\n");
  const std::string text = R"(channel_alias: https://mirror.example/t/${MIRROR_TOKEN}/$UNSET_NAME
pkgs_dirs:
  - /scratch/me/pkgs
always_softlink: true
pinned_packages: [python=3.8]
offline: true
custom_channels:
  pytorch: https://other.example
channels: [defaults, https://mirror.example/cloud/conda-forge/, https://later.example/conda-forge]
mirrored_channels:
proxy_servers:
  https: http://b:2  # the lab's
)";
  const Json expected = Json::parse(R"({"channel_alias": "https://mirror.example/t/abc/$UNSET_NAME",
      "custom_channels": {"conda-forge": "https://mirror.example/cloud"},
      "proxy_servers": {"http": "http://a:1", "https": "http://b:2"}})");
  for (const std::string& saved : {text, "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n")}) {
    write_file(home / ".condarc", saved);
    write_file(home / ".mambarc", "# nothing yet\n");
    EXPECT_EQ(condarc(), expected);
  }
}

TEST_F(NetworkSettings, AMalformedCondarcBlocksTheWorkAndIsNamed) {
  write_file(home / ".condarc", "ssl_verify: true\nproxy_servers: [a\n");
  try {
    network_settings();
    ADD_FAILURE();
  } catch (const Blocked& error) {
    EXPECT_TRUE(contains(error.what(), (home / ".condarc").string() + ":")) << error.what();
  }
}

TEST_F(NetworkSettings, HoldTheCertificatesThatTheFilesName) {
  write_file(home / "pip's.pem",
             "\xEF\xBB\xBF"
             "for pip\r\n");
  write_file(home / "conda.pem", "for conda\n");
  write_file(home / ".config/pip/pip.conf", "[global]\r\ncert = ~/pip's.pem \r\n");
  write_file(home / ".condarc", "ssl_verify: " + (home / "conda.pem").string());
  const Json settings = network_settings();
  for (const char* bundle : {"\nfor conda\n", "\nfor pip\n"})
    EXPECT_TRUE(contains("\n" + settings.at("certificates").get<std::string>(), bundle)) << bundle;
  EXPECT_EQ(settings.at("conda_verifies"), true);
  write_file(home / ".condarc", "ssl_verify: False");
  EXPECT_EQ(network_settings().at("conda_verifies"), false);
}

TEST_F(NetworkSettings, LeaveOutTheVariablesThatSteerAnInstall) {
  const Strings steering = {"CONDA_PKGS_DIRS",  "MAMBA_ROOT_PREFIX", "UV_TORCH_BACKEND",
                            "UV_EXCLUDE_NEWER", "PIP_CONSTRAINT",    "PIP_FIND_LINKS"};
  for (const std::string& name : steering) set(name.c_str(), "x");
  set("PIP_PROXY", "http://a:1");
  const Json env = network_settings().at("env");
  for (const std::string& name : steering) EXPECT_FALSE(env.contains(name)) << name;
  EXPECT_EQ(env.at("PIP_PROXY"), "http://a:1");
}

}  // namespace
}  // namespace wheelyard
