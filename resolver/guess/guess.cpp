#include "resolver/guess/guess.hpp"

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/escape.hpp"

namespace wheelyard {
namespace {

// Longer than any file name that Linux allows.
constexpr size_t kMaxFileName = 255;

// The variant is the end of the local version, after whatever a *_LOCAL_VERSION variable put before it.
void read_variant(const std::string& local, Guess& guess) {
  static const RE2 grammar(
      R"((?:.*\+)??(?:sm(\d+[af]?)-?)?([a-z]+?[\d.]*)??(?:-?torch(\d.*?))?(?:-?cxx11abi(true|false|0|1))?)");
  std::string gpu;
  std::string abi;
  if (!RE2::FullMatch(local, grammar, &gpu, &guess.accelerator, &guess.torch, &abi)) return;
  if (!gpu.empty()) guess.gpu = Gpu::parse("sm_" + gpu);
  if (!abi.empty()) guess.cxx11abi = abi == "true" || abi == "1";
}

}  // namespace

std::optional<Guess> read_guess(std::string_view path) {
  // Not a wheel name's grammar: the version may hold a hyphen, the local part a `+`, and the ABI tag may
  // be missing.
  static const RE2 grammar(R"(([a-z0-9._-]+?)-(\d[^+]*?)(?:\+([a-z0-9.+_-]*?))?-([a-z]{2}\d+t?))"
                           R"((?:-([a-z]{2}\d+[a-z]*|abi3|none))?-([a-z0-9._]+)\.whl)");
  Guess guess{.file = percent_decode(path.substr(path.rfind('/') + 1))};
  std::string name;
  std::string version_text;
  std::string local;
  if (guess.file.size() > kMaxFileName ||
      !RE2::FullMatch(lower(guess.file), grammar, &name, &version_text, &local, &guess.python_tag,
                      &guess.abi_tag, &guess.platform)) {
    return std::nullopt;
  }
  const auto package = PackageName::parse(name);
  const auto version = Version::parse(version_text);
  if (!package || !version) return std::nullopt;
  guess.package = *package;
  guess.version = *version;
  read_variant(local, guess);
  return guess;
}

Facts read_facts(const std::function<std::optional<std::string>(std::string_view)>& parameter) {
  const auto value = [&](std::string_view name) { return lower(trim(parameter(name).value_or(""))); };
  // A `+` that was not encoded may have become a space on its way.
  Facts facts{.flavour = replace_all(value("flavour"), " ", "+"), .arch = value("arch")};
  if (!facts.flavour.empty() && !Version::parse(facts.flavour)) {
    throw InputError("flavour=" + quote(facts.flavour) + " is not a flavour", "write it like 2.6.0+cu124");
  }
  if (const std::string python = value("python"); !python.empty()) {
    facts.python = Python::parse(python);
    if (!facts.python) {
      throw InputError("python=" + quote(python) + " is not a CPython 3", "write it like cp312 or cp313t");
    }
  }
  if (const std::string abi = value("cxx11abi"); !abi.empty()) {
    if (abi != "true" && abi != "false") {
      throw InputError("cxx11abi=" + quote(abi) + " is not a truth value", "write true or false");
    }
    facts.cxx11abi = abi == "true";
  }
  return facts;
}

}  // namespace wheelyard
