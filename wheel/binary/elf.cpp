#include "wheel/binary/elf.hpp"

#include <cstring>

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

namespace wheelyard {
namespace {

constexpr std::uint64_t kMaxTableSize = 48 << 20;
constexpr size_t kMaxLinks = 1000;  // of each: libraries, search folders and symbol versions
constexpr size_t kMaxLinkLength = 4096;

struct Section {
  Elf_Scn* handle = nullptr;
  GElf_Shdr header{};
};

template <typename Value>
Value* checked(Value* result) {
  if (result == nullptr) throw BadElf(elf_errmsg(-1));
  return result;
}

Section describe(Elf_Scn* handle) {
  Section section{checked(handle)};
  checked(gelf_getshdr(handle, &section.header));
  return section;
}

Elf_Data* load(const Section& section) {
  if (section.header.sh_size > kMaxTableSize) {
    throw BadElf("it has a table over the limit of " + format_size(kMaxTableSize));
  }
  Elf_Data* data = checked(elf_getdata(section.handle, nullptr));
  if (data->d_buf == nullptr && data->d_size != 0) throw BadElf("it has a table with no contents");
  return data;
}

class StringTable {
 public:
  StringTable(Elf* elf, size_t index) {
    const Elf_Data* data = load(describe(elf_getscn(elf, index)));
    bytes_ = {static_cast<const char*>(data->d_buf), data->d_size};
  }

  // A longer string is cut, so that many references to one huge string cost little.
  std::string_view at(std::uint64_t offset) const {
    if (offset >= bytes_.size()) throw BadElf("a name lies outside its string table");
    const std::string_view rest = bytes_.substr(offset, kMaxLinkLength);
    return rest.substr(0, rest.find('\0'));
  }

 private:
  std::string_view bytes_;
};

}  // namespace

struct ElfFile::State {
  int descriptor = -1;
  Elf* elf = nullptr;
  GElf_Ehdr header{};

  ~State() {
    elf_end(elf);
    if (descriptor >= 0) close(descriptor);
  }

  std::optional<Section> find(const std::function<bool(const GElf_Shdr&)>& wanted) const {
    for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf, handle)) != nullptr;) {
      if (const Section section = describe(handle); wanted(section.header)) return section;
    }
    return std::nullopt;
  }
  std::optional<Section> find(GElf_Word type) const {
    return find([&](const GElf_Shdr& section) { return section.sh_type == type; });
  }
};

ElfFile::ElfFile(const Path& file) : state_(std::make_unique<State>()) {
  [[maybe_unused]] static const unsigned initialised = elf_version(EV_CURRENT);
  state_->descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (state_->descriptor < 0) throw BadElf(std::strerror(errno));
  state_->elf = checked(elf_begin(state_->descriptor, ELF_C_READ, nullptr));
  if (gelf_getehdr(state_->elf, &state_->header) == nullptr) throw BadElf("it has no whole ELF header");
}

ElfFile::~ElfFile() = default;

bool ElfFile::is_gpu_code() const {
  return state_->header.e_machine == EM_CUDA || state_->header.e_machine == EM_AMDGPU;
}

std::optional<Arch> ElfFile::arch() const {
  if (state_->header.e_ident[EI_CLASS] != ELFCLASS64) return std::nullopt;
  if (state_->header.e_machine == EM_X86_64) return Arch::x86_64;
  if (state_->header.e_machine == EM_AARCH64) return Arch::aarch64;
  return std::nullopt;
}

ElfLinks ElfFile::links() const {
  ElfLinks links{.is_library = state_->header.e_type == ET_DYN};
  const auto section = state_->find(SHT_DYNAMIC);
  if (!section) {
    // Section headers come last, so they are what a file that is cut short loses.
    if (links.is_library && !state_->find(SHT_NOBITS))
      throw BadElf("it is cut short or has no section headers");
    return {};
  }
  const StringTable strings(state_->elf, section->header.sh_link);
  Elf_Data* data = load(*section);
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr && entry.d_tag != DT_NULL; ++i) {
    const std::uint64_t value = entry.d_un.d_val;
    if (entry.d_tag == DT_NEEDED) links.needed.emplace_back(strings.at(value));
    if (entry.d_tag == DT_SONAME) links.soname = strings.at(value);
    if (entry.d_tag == DT_FLAGS_1 && (value & DF_1_PIE) != 0) links.is_library = false;
    if ((entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH) && !strings.at(value).empty()) {
      for (const std::string_view folder : split(strings.at(value), ':')) links.rpaths.emplace_back(folder);
    }
    if (links.needed.size() > kMaxLinks || links.rpaths.size() > kMaxLinks)
      throw BadElf("it has too many links");
  }
  return links;
}

void ElfFile::each_needed_version(const std::function<void(std::string_view, std::string_view)>& take) const {
  const auto section = state_->find(SHT_GNU_verneed);
  if (!section) return;
  const StringTable strings(state_->elf, section->header.sh_link);
  Elf_Data* data = load(*section);
  size_t steps = 0;
  const auto offset = [&](std::uint64_t at) {
    if (at >= data->d_size || at % 4 != 0 || ++steps > kMaxLinks)
      throw BadElf("its symbol versions are damaged");
    return static_cast<int>(at);
  };
  GElf_Verneed library{};
  GElf_Vernaux version{};
  for (std::uint64_t i = 0, at = 0; i < section->header.sh_info; ++i, at += library.vn_next) {
    checked(gelf_getverneed(data, offset(at), &library));
    for (std::uint64_t j = 0, inner = at + library.vn_aux; j < library.vn_cnt;
         ++j, inner += version.vna_next) {
      checked(gelf_getvernaux(data, offset(inner), &version));
      take(strings.at(library.vn_file), strings.at(version.vna_name));
    }
  }
}

void ElfFile::each_symbol(const std::function<void(std::string_view, SymbolUse)>& take) const {
  const auto section = state_->find(SHT_DYNSYM);
  if (!section) return;
  const StringTable strings(state_->elf, section->header.sh_link);
  Elf_Data* data = load(*section);
  GElf_Sym symbol;
  for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
    const auto binding = GELF_ST_BIND(symbol.st_info);
    if (binding == STB_LOCAL) continue;
    const SymbolUse if_undefined = binding == STB_WEAK ? SymbolUse::optional : SymbolUse::needed;
    take(strings.at(symbol.st_name), symbol.st_shndx == SHN_UNDEF ? if_undefined : SymbolUse::defined);
  }
}

DeviceCode ElfFile::device_code() const {
  size_t names_index = 0;
  if (elf_getshdrstrndx(state_->elf, &names_index) != 0 || names_index == SHN_UNDEF) return {};
  const StringTable names(state_->elf, names_index);
  const auto section = state_->find([&](const GElf_Shdr& header) {
    return header.sh_type == SHT_PROGBITS && names.at(header.sh_name) == ".nv_fatbin";
  });
  if (!section) return {};
  const auto code = parse_fatbin(section->header.sh_size, [&](std::uint64_t offset, size_t size) {
    std::string bytes(size, '\0');
    const auto at = static_cast<off_t>(section->header.sh_offset + offset);
    if (pread(state_->descriptor, bytes.data(), size, at) != std::ssize(bytes))
      throw BadElf("it is cut short");
    return bytes;
  });
  if (!code) throw BadElf("its device code is malformed");
  return *code;
}

}  // namespace wheelyard
