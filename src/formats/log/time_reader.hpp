#pragma once

#include <optional>
#include <string>

#include "reader/text_time.hpp"

namespace tracebraid::log {

/// Reads the times of a log that the user describes.
struct TimeReader {
  std::string format;              ///< For strptime, with "%f" for a fraction. Empty: by its look.
  std::optional<int> unit_digits;  ///< A number is in units of ten to this power of nanoseconds.
  bool counts_ticks = false;       ///< A number is in ticks, whose frequency the user has given.
  char point = '.';

  /// False unless all of `text` is a time that can be read in only one way.
  [[nodiscard]] bool read(std::string_view text, TextTime& stamp) const;

  /// What to do about a time that `read` did not take.
  [[nodiscard]] static std::string_view advice(std::string_view text);
};

/// Of "s", "ms", "us" or "ns".
[[nodiscard]] std::optional<int> unit_digits_of(std::string_view unit);
/// Of a name that ends in its unit: "time_ms", "Time [s]", "t (us)".
[[nodiscard]] std::optional<int> unit_digits_in_name(std::string_view name);

}  // namespace tracebraid::log
