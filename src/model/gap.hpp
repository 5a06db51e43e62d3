#pragma once

#include <cstdint>
#include <string_view>

#include "model/value_ref.hpp"

namespace tracebraid {

/// A place where events are missing. A count of 0 means that it is not known.
struct Gap {
  enum class Kind : std::uint8_t {
    loss,      ///< Events were dropped or damaged, so what they would have changed is not known.
    untraced,  ///< Nothing was to be recorded, as outside a filter. What was open is still so.
  };

  std::string_view reason;  ///< For people.
  std::uint64_t lost_events = 0;
  std::uint64_t lost_packets = 0;
  std::uint64_t lost_bytes = 0;
  Kind kind = Kind::loss;
};

/// The class of "tracebraid:gap", whose fields are the other members of Gap. Each kind has its own.
[[nodiscard]] const EventClass& gap_class(Gap::Kind kind = Gap::Kind::loss);
[[nodiscard]] bool is_gap(const EventClass& type);

void add_gap(Batch& batch, std::uint32_t stream, ClockIndex clock, Reading reading, const Gap& gap);

/// `event` is a gap.
[[nodiscard]] Gap read_gap(EventRef event);

}  // namespace tracebraid
