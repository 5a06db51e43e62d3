#include "hardware/rows/unfollowed.hpp"

#include "hardware/event_classes.hpp"

namespace tracebraid::coresight {

Unfollowed& Unfollowed::operator+=(const Unfollowed& more) {
  steps_without_code += more.steps_without_code;
  steps_lost += more.steps_lost;
  instructions += more.instructions;
  damaged_bytes += more.damaged_bytes;
  overflows += more.overflows;
  return *this;
}

const EventClass& unfollowed_class() {
  static const EventClass type{
      "tracebraid:unfollowed",
      {number_field("steps_without_code"), number_field("steps_lost"), number_field("instructions"),
       number_field("damaged_bytes"), number_field("overflows")}};
  return type;
}

void add_unfollowed(Batch& batch, std::uint32_t stream, Moment moment,
                    const Unfollowed& unfollowed) {
  const Slot values[] = {unfollowed.steps_without_code, unfollowed.steps_lost,
                         unfollowed.instructions, unfollowed.damaged_bytes, unfollowed.overflows};
  std::ranges::copy(
      values, batch.add(unfollowed_class(), stream, moment.clock, moment.reading, moment.error));
}

Unfollowed read_unfollowed(EventRef event) {
  const auto number = [&](std::uint32_t slot) { return event.field(slot).as_unsigned(); };
  return {number(0), number(1), number(2), number(3), number(4)};
}

}  // namespace tracebraid::coresight
