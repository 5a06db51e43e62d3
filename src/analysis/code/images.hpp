#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "hardware/isa/listing.hpp"
#include "model/braid.hpp"
#include "program/program.hpp"

namespace tracebraid::analysis {

using coresight::Isa;
using coresight::ListedInstruction;

/// A stretch of a program's code sections: instructions of one set, or data between them.
struct CodeSpan {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  Isa isa = Isa::other;  ///< `other` for data.
};

/// The instructions of a span. Empty where the file does not hold them, as a debug file does not.
[[nodiscard]] std::vector<ListedInstruction> instructions_of(const Program& program, CodeSpan span);

/// By address, as Arm's mapping symbols tell them. Empty if those were stripped.
[[nodiscard]] std::vector<CodeSpan> code_spans(const Program& program);

/// Whether it is an ELF file for a processor whose instruction traces can be read.
[[nodiscard]] bool is_traceable(const Image& image);

/// The programs that ranges name, each opened once and at its own addresses.
class Images {
public:
  explicit Images(const Braid& braid) : folders_(braid.options().symbols, known_already_) {}

  /// Paths of one file give one program.
  [[nodiscard]] const Program& open(const std::string& path);
  /// By path.
  [[nodiscard]] const std::map<std::string, Program>& programs() const { return programs_; }
  /// Tells of DWARF that could not be read.
  void report(Diagnostics& diagnostics) const;

private:
  Diagnostics known_already_;
  SymbolFolders folders_;
  std::map<std::string, Program> programs_;
};

}  // namespace tracebraid::analysis
