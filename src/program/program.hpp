#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/input_file.hpp"
#include "program/debug_info.hpp"
#include "program/function.hpp"
#include "program/symbol_folders.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid {

/// Bytes of a file that are in memory at `address`.
struct Segment {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint64_t file_offset = 0;
};

/// The code, function names and source lines of an ELF file or a raw memory image, at their
/// run-time addresses. What was stripped from the file comes from its debug file.
class Program {
public:
  /// Throws Error if the file cannot be read, and UsageError if it is raw and has no address.
  explicit Program(const Image& image, const SymbolFolders& folders = {})
      : Program(image, open(image), folders) {}
  /// The same with the content of `file`, whatever `image.path` names.
  Program(Image image, InputFile file, const SymbolFolders& folders = {});

  /// Names alone, as a list of symbols gives them. They are in order of address.
  Program(InputFile file, std::vector<Function> functions)
      : file_(std::move(file)), functions_(std::move(functions)) {}

  [[nodiscard]] const Image& image() const { return image_; }
  [[nodiscard]] const InputFile& file() const { return file_; }
  /// What is loaded from the file, all of it inside the file.
  [[nodiscard]] std::span<const Segment> segments() const { return segments_; }
  /// By address, one for each address.
  [[nodiscard]] std::span<const Function> functions() const { return functions_; }
  /// The function that holds `address`, or null.
  [[nodiscard]] const Function* function_at(std::uint64_t address) const;
  /// Whether a segment or a function lies at `address`.
  [[nodiscard]] bool holds(std::uint64_t address) const;
  /// Where a byte of the file is loaded, if it is.
  [[nodiscard]] std::optional<std::uint64_t> address_of(std::uint64_t file_offset) const;

  /// In lower-case hexadecimal. Empty if the file has none.
  [[nodiscard]] const std::string& build_id() const { return build_id_; }
  /// The separate file that names and lines were taken from, if there is one.
  [[nodiscard]] const std::optional<InputFile>& debug_file() const { return debug_file_; }
  /// Where the files are that it was made of.
  [[nodiscard]] std::vector<std::string> locations() const;
  /// Null without DWARF.
  [[nodiscard]] const DebugInfo* debug_info() const { return debug_info_.get(); }
  /// The function that holds `address`, then those that are inlined there. Empty if nothing is
  /// known of it. The texts live as long as this program.
  [[nodiscard]] std::vector<SourceFrame> frames_at(std::uint64_t address) const;

  /// False for a raw memory image.
  [[nodiscard]] bool is_elf() const { return is_elf_; }
  /// A shared library or a position-independent executable: loaded wherever there is room.
  [[nodiscard]] bool is_relocatable() const { return is_relocatable_; }
  /// What was added to the file's own addresses to put its lowest segment at `Image::address`.
  [[nodiscard]] std::uint64_t load_bias() const { return load_bias_; }

private:
  static InputFile open(const Image& image);
  void read_elf(const SymbolFolders& folders);

  Image image_;
  InputFile file_;
  std::vector<Segment> segments_;
  std::vector<Function> functions_;
  std::string build_id_;
  std::optional<InputFile> debug_file_;
  std::optional<InputFile> supplement_;
  std::shared_ptr<const DebugInfo> debug_info_;
  bool is_elf_ = false;
  bool is_relocatable_ = false;
  std::uint64_t load_bias_ = 0;
};

}  // namespace tracebraid
