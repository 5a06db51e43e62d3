#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/input_file.hpp"

namespace tracebraid::logic {

/// What the lines above the rows of an analyser's CSV file say.
///
///     Time [s],CLK,RCK                 Saleae Logic 2
///     Time[s], Channel 0, Channel 1    Saleae Logic 1, also with "Sample" or "Data[Hex]"
///     ; Samplerate: 24 MHz             sigrok, whose rows need have no time
///     logic,logic
struct TableHeader {
  struct Column {
    enum class Role : std::uint8_t {
      signal,
      time,   ///< Of the signals to its right.
      count,  ///< The same, but in samples, or in a unit that is not stated.
    };

    std::string name;
    Role role = Role::signal;
    int unit_digits = 9;  ///< A time is in units of ten to this power of nanoseconds.
    int base = 10;
  };

  /// None unless `head` has such a header.
  [[nodiscard]] static std::optional<TableHeader> find(std::string_view head);

  std::vector<Column> columns;
  char separator = ',';
  std::size_t lines = 0;  ///< Above the first row.
  bool is_sigrok = false;
  std::optional<std::uint64_t> sample_rate;
};

/// A blank line, a comment, or sigrok's mark of a frame.
[[nodiscard]] bool is_table_remark(std::string_view line);

}  // namespace tracebraid::logic
