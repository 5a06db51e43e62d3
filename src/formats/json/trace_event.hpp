#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/json/values.hpp"

namespace tracebraid::json {

struct Argument {
  Value key;
  Value value;
};

/// An object of the Trace Event Format, whose keys these are. It refers to the text that was read.
struct TraceEvent {
  struct Usual {
    Value ph, name, cat, ts, dur, tts, tdur, pid, tid, id;
    Value args;
  };
  struct Rare {
    Value id2, scope, s, bp, bind_id, flow_in, flow_out;
  };

  Usual usual;
  Rare rare;  ///< Apart, so that an event without any need not clear them.
  bool has_rare = false;
  bool has_members = false;
  std::vector<Argument> arguments;  ///< The members of `args`.

  /// False if the parser is not at a well-formed object.
  bool read(Parser& parser);

  /// 0 if it has none, and is therefore no event.
  [[nodiscard]] char phase() const {
    return usual.ph.type == Value::Type::string && !usual.ph.text.empty() ? usual.ph.text[0] : '\0';
  }
  /// In nanoseconds. Nothing unless it is a complete event ("X") that has ended.
  [[nodiscard]] std::optional<std::int64_t> duration() const {
    std::int64_t length = 0;
    if (phase() == 'X' && read_nanoseconds(usual.dur, length) && length >= 0) {
      return length;
    }
    return std::nullopt;
  }
};

}  // namespace tracebraid::json
