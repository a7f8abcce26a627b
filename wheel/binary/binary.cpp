#include "wheel/binary/binary.hpp"

#include <algorithm>

#include "wheel/archive/layout.hpp"
#include "wheel/binary/elf.hpp"
#include "wheel/binary/sonames.hpp"
#include "wheel/binary/symbols.hpp"

namespace wheelyard {
namespace {

constexpr std::int64_t kNameBudget = 64 << 20;

// The name that Python would import a member by, going by its path alone.
std::string dotted_name(const std::string& member) {
  const auto path = site_path(member);
  if (!path || !path->ends_with(".so")) return {};
  const auto parts = split(*path, '/');
  Strings names;
  for (const std::string_view part : parts) {
    const auto name = importable_name(part);
    if (!name || (names.size() + 1 < parts.size() && *name != part)) return {};
    names.push_back(*name);
  }
  if (names.back() == "__init__") names.pop_back();
  return join(names, ".");
}

void read_symbols(const ElfFile& elf, Binary& binary, NameBudget& budget) {
  const std::string module = dotted_name(binary.path);
  const std::string last = module.substr(module.rfind('.') + 1);
  const std::string init = "PyInit_" + last;
  const std::string export_hook = "PyModExport_" + last;
  bool has_entry = false;
  bool calls_python = false;
  elf.each_symbol([&](std::string_view name, SymbolUse use) {
    const SymbolOwner owner = symbol_owner(name);
    if (owner == SymbolOwner::python) {
      if (use != SymbolUse::defined) calls_python = true;
      if (use == SymbolUse::defined && (name == init || name == export_hook)) has_entry = true;
    } else if (owner != SymbolOwner::other && use != SymbolUse::optional) {
      (use == SymbolUse::defined ? binary.exports : binary.imports).push_back(budget.keep(name));
    }
  });
  // A library for torch.ops.load_library may have a PyInit that only returns null, to please a linker.
  if (binary.is_library && has_entry && calls_python) binary.module = module;
}

}  // namespace

std::string NameBudget::keep(std::string_view name) {
  spent_ += std::ssize(name) + static_cast<std::int64_t>(2 * sizeof(std::string));
  if (spent_ > kNameBudget) {
    throw BrokenWheel("the names in its binaries are over the limit of " + format_size(kNameBudget));
  }
  return std::string(name);
}

std::optional<Binary> read_binary(const std::string& path, const Path& copy, NameBudget& budget) {
  Binary binary{.path = path};
  try {
    const ElfFile elf(copy);
    if (elf.is_gpu_code()) return std::nullopt;
    binary.arch = elf.arch();
    const ElfLinks links = elf.links();
    binary.is_library = links.is_library;
    binary.soname = budget.keep(links.soname);
    for (const std::string& library : links.needed) binary.needed.push_back(budget.keep(library));
    for (const std::string& folder : links.rpaths) binary.rpaths.push_back(budget.keep(folder));
    elf.each_needed_version([&](std::string_view library, std::string_view version) {
      if (library_owner(library) == LibraryOwner::system) binary.versions.push_back(budget.keep(version));
    });
    read_symbols(elf, binary, budget);
    binary.device_code = elf.device_code();
    binary.gpus = binary.device_code.gpus();
    for (const Gpu& gpu : binary.gpus) budget.keep(gpu.code());
    for (const DeviceCode& file : binary.device_code.files) {
      for (const Gpu& gpu : file.gpus()) budget.keep(gpu.code());
    }
  } catch (const BadElf& error) {
    binary.damage = error.what();
  }
  return binary;
}

std::optional<std::string> importable_name(std::string_view file_name) {
  const std::string name(file_name.substr(0, file_name.find('.')));
  const auto is_letter = [](unsigned char c) {
    return c == '_' || c >= 0x80 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  const auto is_letter_or_digit = [&](unsigned char c) { return is_letter(c) || (c >= '0' && c <= '9'); };
  if (name.empty() || !is_letter(name.front()) || !std::ranges::all_of(name, is_letter_or_digit))
    return std::nullopt;
  return name;
}

bool Binary::links_torch() const {
  return std::ranges::any_of(needed,
                             [](const auto& name) { return library_owner(name) == LibraryOwner::torch; }) ||
         std::ranges::any_of(imports, [](const std::string& name) {
           return symbol_owner(name) == SymbolOwner::torch && !name.starts_with("torch_");
         });
}

}  // namespace wheelyard
