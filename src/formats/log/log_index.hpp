#pragma once

#include <array>

#include "formats/log/fields.hpp"
#include "formats/log/settings.hpp"
#include "formats/log/timekeeper.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid::log {

inline constexpr std::size_t form_count = static_cast<std::size_t>(TextTime::Form::utc) + 1;

/// A log, and how to read it.
struct LogFile {
  InputFile file;
  Grammar grammar;
  Settings settings;

  /// Applies the first extraction that fits, and returns its place. `plain_event()` if none does.
  std::size_t extract(Entry& entry) const;
  [[nodiscard]] std::size_t plain_event() const { return settings.extractions.size(); }
};

/// How the stamps of one form become readings.
struct Timescale {
  ClockIndex first_clock =
      no_clock;  ///< That of its first epoch. None if such stamps do not count.
  std::int64_t origin = 0;
  std::vector<Timekeeper::Turn> turns;

  [[nodiscard]] Reading reading(std::int64_t time) const {
    return Reading{static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(origin)};
  }
};

/// What the scan of a log finds.
struct LogIndex {
  std::vector<ByteRange> ranges;
  std::vector<Chunk> chunks;  ///< Their ids are places in `ranges`.
  std::vector<Clock> clocks;
  ClockIndex main_clock = no_clock;
  std::array<Timescale, form_count> timescales;  ///< By TextTime::Form.
  std::vector<FieldTypes> fields;                ///< By event, as `LogFile::extract` numbers them.
};

/// Throws Error if it has no entry.
[[nodiscard]] LogIndex scan_log(const LogFile& log, Workers& workers, Diagnostics& diagnostics);

}  // namespace tracebraid::log
