#pragma once

#include "formats/log/calendar.hpp"
#include "formats/log/pattern.hpp"
#include "formats/log/time_reader.hpp"
#include "model/format.hpp"

namespace tracebraid::log {

/// Entries in whose message `pattern` occurs become events of this name, with what it captures.
struct Extraction {
  std::string event;
  Pattern pattern;
};

/// What the user says of one log.
struct Settings {
  Settings(const ReadRequest& request, const InputFile& file);

  std::optional<Pattern> pattern;
  std::optional<std::string> time_column;
  TimeReader times;
  DateSettings dates;
  std::optional<std::uint64_t> frequency;
  std::int64_t tick = 0;  ///< In nanoseconds.
  std::vector<Extraction> extractions;
};

[[nodiscard]] std::vector<FormatOption> log_options();

}  // namespace tracebraid::log
