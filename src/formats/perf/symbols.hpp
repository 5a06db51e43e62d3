#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "formats/perf/recording.hpp"
#include "program/program.hpp"

namespace tracebraid::perf {

/// Where the user and the recording's own folder have the kernel's names and code.
struct KernelFiles {
  std::optional<InputFile> kallsyms;
  std::optional<InputFile> kcore;
};

/// Finds the programs of a recording among the user's files, and the functions in them. Safe to use
/// from many threads.
class Symbols {
public:
  using Programs = std::vector<std::shared_ptr<const Program>>;

  /// An address, as far as it is known.
  struct Place {
    const MappedFile* file = nullptr;
    std::uint64_t file_offset = 0;
    const std::string* function = nullptr;
  };

  /// Throws Error if a file that the user named cannot be used.
  Symbols(const Recording& recording, const KernelFiles& kernel, const Options& options,
          Diagnostics& diagnostics);

  /// `layout` is the process's, or the kernel's if that is where the processor was.
  [[nodiscard]] Place find(CpuMode mode, Processes::Layout layout, std::uint64_t address) const;

  /// Read when it is first asked for. Null if it is not found.
  [[nodiscard]] const std::shared_ptr<const Program>& program_of(std::size_t file) const;
  /// What is at the same address in all processes: the kernel, and images with an address.
  [[nodiscard]] const Programs& resident() const { return resident_; }
  /// May be null.
  [[nodiscard]] const std::shared_ptr<const Kallsyms>& kallsyms() const { return kallsyms_; }
  /// Whether the user, or the recording itself, gave anything to look in.
  [[nodiscard]] bool has_any() const { return has_any_; }

private:
  struct Loaded {
    std::once_flag once;
    std::shared_ptr<const Program> program;
  };

  [[nodiscard]] std::string build_id_of(const MappedFile& file) const;
  [[nodiscard]] std::shared_ptr<const Program> load(const MappedFile& file) const;
  void add_image(const Image& image);
  void add_kallsyms(const KernelFiles& kernel);
  void add_kernel(std::shared_ptr<const Program> kernel);

  const Recording& recording_;
  Diagnostics& diagnostics_;
  SymbolFolders folders_;
  MappedFile kernel_;
  Programs images_;
  Programs resident_;
  std::shared_ptr<const Kallsyms> kallsyms_;
  mutable std::vector<Loaded> loaded_;
  bool has_kernel_ = false;
  bool has_any_ = false;
};

}  // namespace tracebraid::perf
