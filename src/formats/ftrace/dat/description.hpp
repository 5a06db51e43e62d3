#pragma once

#include "formats/ftrace/dat/header.hpp"

namespace tracebraid::ftrace {

struct DatDescription {
  SourceDescription source;
  std::vector<ClockIndex> clock_of_instance;
};

/// `stated_clock` is for the instances whose clock the file does not name.
[[nodiscard]] DatDescription describe(const InputFile& file, const DatHeader& header,
                                      const std::string& stated_clock);

}  // namespace tracebraid::ftrace
