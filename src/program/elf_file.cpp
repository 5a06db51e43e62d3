#include "program/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <utility>
#include <vector>

namespace tracebraid {
namespace {

std::string hex_digits(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) {
    digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  }
  return digits;
}

std::vector<std::pair<Elf_Scn*, GElf_Shdr>> sections_of(Elf* elf) {
  std::vector<std::pair<Elf_Scn*, GElf_Shdr>> sections;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr) {
      sections.emplace_back(section, header);
    }
  }
  return sections;
}

}  // namespace

ElfFile::ElfFile(const InputFile& file, Access access) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  if (file.location().empty()) {
    content_ = file.read(0, file.size());
    elf_ = elf_memory(content_.data(), content_.size());
    return;
  }
  descriptor_ = ::open(file.location().c_str(), O_RDONLY | O_CLOEXEC);
  elf_ = elf_begin(descriptor_, access == Access::read ? ELF_C_READ : ELF_C_READ_MMAP, nullptr);
  if (access == Access::mapped && elf_cntl(elf_, ELF_C_FDREAD) == 0) {
    ::close(std::exchange(descriptor_, -1));
  }
}

ElfFile::~ElfFile() {
  elf_end(elf_);
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

unsigned ElfFile::machine() const {
  GElf_Ehdr header;
  return gelf_getehdr(elf_, &header) != nullptr ? header.e_machine : EM_NONE;
}

std::string ElfFile::build_id() const {
  const void* bytes = nullptr;
  const ssize_t size = machine() != EM_NONE ? dwelf_elf_gnu_build_id(elf_, &bytes) : 0;
  return size > 0 ? hex_digits({static_cast<const char*>(bytes), static_cast<std::size_t>(size)})
                  : "";
}

bool ElfFile::has_lines() const {
  return find_section(".debug_line") != nullptr || find_section(".zdebug_line") != nullptr;
}

bool ElfFile::has_code() const {
  for (const auto& [section, header] : sections_of(elf_)) {
    if ((header.sh_flags & SHF_EXECINSTR) != 0) {
      return header.sh_type != SHT_NOBITS;
    }
  }
  return machine() != EM_NONE;  // Its section headers were stripped.
}

std::optional<ElfFile::Link> ElfFile::debug_link() const {
  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(elf_, &checksum);
  return name != nullptr ? std::optional(Link{name, build_id(), checksum}) : std::nullopt;
}

std::optional<ElfFile::Link> ElfFile::supplement_link() const {
  const Elf_Data* data = elf_getdata(find_section(".gnu_debugaltlink"), nullptr);
  if (data == nullptr || data->d_buf == nullptr) {
    return std::nullopt;
  }
  const std::string_view content(static_cast<const char*>(data->d_buf), data->d_size);
  const std::size_t end = content.find('\0');
  if (end == std::string_view::npos) {
    return std::nullopt;
  }
  return Link{std::string(content.substr(0, end)), hex_digits(content.substr(end + 1))};
}

void ElfFile::for_each_code_symbol(const SymbolVisitor& visit) const {
  for (const auto& [table, header] : sections_of(elf_)) {
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) {
      continue;
    }
    Elf_Data* data = elf_getdata(table, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name);
      GElf_Shdr section;
      if (name != nullptr && *name != '\0' &&
          gelf_getshdr(elf_getscn(elf_, symbol.st_shndx), &section) != nullptr &&
          (section.sh_flags & SHF_EXECINSTR) != 0) {
        visit(name, symbol, section);
      }
    }
  }
}

Elf_Scn* ElfFile::find_section(std::string_view name) const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) {
    return nullptr;
  }
  for (const auto& [section, header] : sections_of(elf_)) {
    const char* found = elf_strptr(elf_, names, header.sh_name);
    if (found != nullptr && found == name && header.sh_type != SHT_NOBITS) {
      return section;
    }
  }
  return nullptr;
}

}  // namespace tracebraid
