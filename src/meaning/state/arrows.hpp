#pragma once

#include <cstdint>
#include <vector>

#include "meaning/state/output.hpp"

namespace tracebraid::meaning {

/// A flow that has left, for a vocabulary to keep until it arrives.
struct Departure {
  FlowEnd from;
  NameId kind = 0;
  std::uint64_t arrow = 0;
  std::uint32_t heads_left = 1;
  bool stays_on_machine = true;
  bool is_shown = true;
};

/// Makes flows, and says which arrows the present event's mark takes part in.
class Arrows {
public:
  /// Matched messages have the numbers below `first_number`.
  Arrows(Output& output, std::uint64_t first_number) : output_(output), next_(first_number) {}

  struct Shape {
    NameId kind = 0;
    /// How many may arrive straight from here. Each one after those comes from the one before.
    std::uint32_t heads = 1;
    bool stays_on_machine = true;
  };

  /// `show` is the event's.
  Departure depart(const FlowEnd& from, bool show, const Shape& shape) {
    const Departure departure{from, shape.kind, next_, shape.heads, shape.stays_on_machine, show};
    for (std::uint32_t head = 0; head < shape.heads; ++head) {
      touch(next_++, shape.stays_on_machine);
    }
    return departure;
  }

  void arrive(Departure& departure, const FlowEnd& to, bool show) {
    touch(departure.arrow, departure.stays_on_machine);
    if (departure.is_shown && show) {
      add({departure.kind, departure.from, to});
    }
    if (departure.heads_left > 1) {
      ++departure.arrow;
    } else {
      departure.from = to;
      departure.is_shown = show;
    }
    departure.heads_left -= departure.heads_left != 0 ? 1 : 0;
  }

  /// A flow with no arrow.
  void add(const Flow& flow) {
    if (output_.wants.flows) {
      output_.activity.flows.push_back(flow);
    }
  }

  void touch(std::uint64_t arrow, bool stays_on_machine) {
    if (output_.wants.marks) {
      (stays_on_machine ? local : far).push_back(arrow);
    }
  }

  void keep(Keeper& keeper) { keeper(next_); }

  /// The arrows at the present event: those that stay on its machine, and those that may leave it.
  std::vector<std::uint64_t> local;
  std::vector<std::uint64_t> far;

private:
  Output& output_;
  std::uint64_t next_;
};

}  // namespace tracebraid::meaning
