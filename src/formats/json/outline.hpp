#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reader/text_lines.hpp"

// What lies around the events. A file is an array of them, or an object with such an array under
// "traceEvents". The other members can be of any size, so only their places are kept.

namespace tracebraid::json {

struct TopMember {
  std::string key;
  ByteRange value;
};

struct Outline {
  bool is_object = false;
  std::uint64_t events_begin = 0;
  std::vector<TopMember> members;
};

/// Reads up to the first event. Nothing if the file is no trace.
[[nodiscard]] std::optional<Outline> read_opening(const InputFile& file);

/// Reads from the end of the events. Returns where the file stops making sense, if it does.
[[nodiscard]] std::optional<std::uint64_t> read_closing(const InputFile& file, std::uint64_t offset,
                                                        Outline& outline);

}  // namespace tracebraid::json
