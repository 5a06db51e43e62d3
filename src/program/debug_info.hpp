#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/input_file.hpp"
#include "program/function.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid {

/// A place in a function's source. What is not known is empty or 0.
struct SourceFrame {
  std::string_view function;
  std::string_view file;
  std::uint32_t line = 0;
};

/// Instructions that follow each other and come from one line.
struct LineRange {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  SourceFrame source;  ///< In the innermost inlined function.
  /// Tells apart the copies that inlining made of a line. Unique within a program.
  std::uint64_t copy = 0;
};

/// Source lines and inlined functions, from DWARF. A compilation unit is read when it is first
/// asked for. Safe to use from many threads; the texts that it gives live as long as it does.
class DebugInfo {
public:
  struct Files {
    InputFile main;
    std::optional<InputFile> supplement;
  };

  /// Addresses, those of `functions` too, are the file's own plus `load_bias`.
  DebugInfo(Files files, std::uint64_t load_bias, std::span<const Function> functions);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  ~DebugInfo();

  /// The function that holds `address`, then those that are inlined there. The last has the line of
  /// the instruction, and each other the line of its call of the next. Empty outside all units.
  [[nodiscard]] std::vector<SourceFrame> frames_at(std::uint64_t address) const;
  /// Visits all code that has a line, by address. `visit` must not use this object.
  void for_each_line(const std::function<void(const LineRange&)>& visit) const;

  /// What could not be read of the parts that were asked for so far.
  [[nodiscard]] std::optional<Problem> problem() const;

private:
  class Reader;

  [[nodiscard]] Reader& reader() const;

  Files files_;
  std::uint64_t load_bias_;
  std::vector<std::uint64_t> ends_from_zero_;
  mutable std::mutex mutex_;  ///< libdw is not thread-safe.
  mutable std::unique_ptr<Reader> reader_;
};

}  // namespace tracebraid
