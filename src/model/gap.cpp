#include "model/gap.hpp"

namespace tracebraid {

const EventClass& gap_class(Gap::Kind kind) {
  static const EventClass loss{.name = "tracebraid:gap",
                               .fields = {{"reason", plain_type(Kind::text)},
                                          {"lost_events", plain_type(Kind::unsigned_integer)},
                                          {"lost_packets", plain_type(Kind::unsigned_integer)},
                                          {"lost_bytes", plain_type(Kind::unsigned_integer)}}};
  static const EventClass untraced = loss;
  return kind == Gap::Kind::loss ? loss : untraced;
}

bool is_gap(const EventClass& type) {
  static const EventClass* const classes[] = {&gap_class(), &gap_class(Gap::Kind::untraced)};
  return &type == classes[0] || &type == classes[1];
}

void add_gap(Batch& batch, std::uint32_t stream, ClockIndex clock, Reading reading,
             const Gap& gap) {
  // A gap is only known to lie near the reading, so its time has no bound.
  Slot* slots = batch.add(gap_class(gap.kind), stream, clock, reading, no_bound);
  slots[0] = batch.store(gap.reason);
  slots[1] = gap.lost_events;
  slots[2] = gap.lost_packets;
  slots[3] = gap.lost_bytes;
}

Gap read_gap(EventRef event) {
  return {event.field(0).text(), event.field(1).as_unsigned(), event.field(2).as_unsigned(),
          event.field(3).as_unsigned(),
          &event.type() == &gap_class() ? Gap::Kind::loss : Gap::Kind::untraced};
}

}  // namespace tracebraid
