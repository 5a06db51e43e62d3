#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/input_file.hpp"

namespace tracebraid {

class ElfFile;

/// perf's older records pad a build id with zeros to 20 bytes, and cut a longer one to that.
[[nodiscard]] bool is_same_build(std::string_view one, std::string_view other);

/// Finds programs and their debug files in the folders of `--symbols`. A folder may be laid out as
/// perf's build-id cache, as /usr/lib/debug, as debuginfod's cache, as the traced machine's root,
/// or in no particular way. A file of another build is never taken, since its names would be wrong.
/// Safe to use from many threads.
class SymbolFolders {
public:
  /// With no folders, only a debug file that lies beside its program is found.
  SymbolFolders() = default;
  /// Throws Error if one is no folder. Files of another build are reported to `diagnostics`.
  SymbolFolders(std::vector<std::string> folders, Diagnostics& diagnostics);

  /// The program that the traced machine had at `path`. `build_id` is in lower-case hexadecimal,
  /// or empty where the trace does not say it: then the path decides alone.
  [[nodiscard]] std::optional<InputFile> find_binary(std::string_view path,
                                                     std::string_view build_id) const;
  /// A file that perf's cache keeps under a build id, such as "kallsyms".
  [[nodiscard]] std::optional<InputFile> find_cached(std::string_view build_id,
                                                     std::string_view name) const;
  /// The debug file of `program`, by its build id or its debug link. `elf` is its content.
  [[nodiscard]] std::optional<InputFile> find_debug_file(const InputFile& program,
                                                         const ElfFile& elf) const;
  /// The file with the DWARF that `elf` shares with other programs.
  [[nodiscard]] std::optional<InputFile> find_supplement(const ElfFile& elf) const;

private:
  struct Index;
  struct Search;

  [[nodiscard]] std::optional<InputFile> find(Search search) const;
  [[nodiscard]] std::vector<std::string> places_of_build(std::string_view build_id) const;
  [[nodiscard]] std::vector<std::string> files_named(std::string_view name) const;

  std::vector<std::string> folders_;
  Diagnostics* diagnostics_ = nullptr;
  std::shared_ptr<Index> index_;
};

}  // namespace tracebraid
