#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/source.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid::testing {

/// Two to five devices whose clocks and logging have the faults of `make-field-rig`, at random.
struct FieldRig {
  struct Event {
    Row row;
    Time truth;
  };

  std::vector<std::unique_ptr<Source>> sources;
  std::vector<std::vector<Event>> events;  ///< By source, in the order of its one chunk.
  Options options;
  std::string faults;  ///< In words.

  explicit FieldRig(std::uint64_t seed);
};

}  // namespace tracebraid::testing
