#pragma once

#include "base/input_file.hpp"
#include "formats/log/pattern.hpp"
#include "formats/log/time_reader.hpp"

namespace tracebraid::log {

/// The group of a pattern that holds the time.
inline constexpr std::string_view time_group = "time";

/// Lines in which `pattern` occurs are entries.
[[nodiscard]] Grammar pattern_grammar(const Pattern& pattern, const TimeReader& times);

/// The rows of a CSV or JSON Lines file are entries. None if its start has no such column.
[[nodiscard]] std::optional<Grammar> column_grammar(const InputFile& file,
                                                    const std::string& time_column,
                                                    TimeReader times);

}  // namespace tracebraid::log
