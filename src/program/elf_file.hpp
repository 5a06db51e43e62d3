#pragma once

#include <gelf.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/input_file.hpp"

namespace tracebraid {

/// libelf's view of a file. It reads only the parts asked for, so debug sections cost nothing.
/// A file that is not ELF has nothing in it.
class ElfFile {
public:
  enum class Access : std::uint8_t {
    read,
    /// For libdw, which wants each section whole: a kernel's DWARF would take gigabytes to read.
    mapped,
  };

  /// Another file that this one refers to.
  struct Link {
    std::string path;
    std::string build_id;
    std::uint32_t checksum = 0;  ///< CRC-32 of the whole file, where there is no build id.
  };

  using SymbolVisitor = std::function<void(const char* name, const GElf_Sym&, const GElf_Shdr&)>;

  explicit ElfFile(const InputFile& file, Access access = Access::read);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  [[nodiscard]] Elf* get() const { return elf_; }
  /// EM_NONE if the file is not ELF.
  [[nodiscard]] unsigned machine() const;
  /// In lower-case hexadecimal. Empty if it has none.
  [[nodiscard]] std::string build_id() const;
  [[nodiscard]] bool has_lines() const;
  /// False for a debug file, which only describes the code.
  [[nodiscard]] bool has_code() const;
  /// The file that its debug sections were moved to.
  [[nodiscard]] std::optional<Link> debug_link() const;
  /// The file into which dwz moved the DWARF that several programs share.
  [[nodiscard]] std::optional<Link> supplement_link() const;

  /// Visits the named symbols that lie in a section of code, each with that section.
  void for_each_code_symbol(const SymbolVisitor& visit) const;

private:
  /// One of that name with content in this file, or null.
  [[nodiscard]] Elf_Scn* find_section(std::string_view name) const;

  std::string content_;
  int descriptor_ = -1;
  Elf* elf_ = nullptr;
};

}  // namespace tracebraid
