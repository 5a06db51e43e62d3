#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tracebraid {

/// The source lines and branch directions that instruction traces executed, and those they did not.
struct Coverage {
  struct Line {
    std::uint32_t number = 0;
    std::uint64_t count = 0;  ///< Runs of its most-run instruction, summed over its inlined copies.
  };

  /// One conditional branch instruction.
  struct Branch {
    std::uint32_t line = 0;
    std::uint64_t address = 0;  ///< In its image, as objdump shows it.
    std::uint64_t taken = 0;
    std::uint64_t not_taken = 0;
  };

  /// A function that has a symbol, so not one that is only inlined.
  struct Function {
    std::string name;
    std::uint32_t line = 0;
    std::uint64_t count = 0;  ///< Runs of its first instruction.
  };

  /// Each list is in the order of the lines.
  struct File {
    std::string path;
    std::vector<Function> functions;
    std::vector<Line> lines;
    std::vector<Branch> branches;
  };

  /// How much of the traces the result rests on. What was not followed may have run any line.
  struct Basis {
    std::uint64_t instructions = 0;                ///< That were followed.
    std::uint64_t instructions_without_lines = 0;  ///< Of those, the ones that no DWARF describes.
    /// The steps from one branch to the next that the traces hold, followed or not.
    std::uint64_t steps = 0;
    std::uint64_t steps_without_code = 0;  ///< No image has their code.
    std::uint64_t steps_lost = 0;          ///< Their address is not known, as after an overflow.
    std::uint64_t bytes = 0;               ///< Of the whole traces, whatever the window.
    std::uint64_t damaged_bytes = 0;
    std::uint64_t overflows = 0;  ///< Where an unknown amount of trace was never recorded.
  };

  std::vector<File> files;  ///< By path.
  Basis basis;
};

/// What `tracebraid coverage` prints.
[[nodiscard]] std::string to_text(const Coverage& coverage);
/// The end of that: what share of the traces was lost or had no code.
[[nodiscard]] std::string to_text(const Coverage::Basis& basis);
/// A tracefile for lcov and genhtml. Throws Error if there is no file to list.
[[nodiscard]] std::string to_lcov(const Coverage& coverage);

}  // namespace tracebraid
