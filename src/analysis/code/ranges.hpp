#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/code/images.hpp"
#include "model/value_ref.hpp"

namespace tracebraid::analysis {

/// Instructions that ran one after the other, wherever and however often.
struct CodeRange {
  std::string image;     ///< Empty if no ELF file describes them.
  std::string function;  ///< That holds the first. Empty without a symbol.
  CodeSpan span;         ///< In the image's own addresses, if there is one.
  std::uint64_t instructions = 0;
};

/// Numbers the distinct ranges among the events of a pass with `Selection::code`. For one thread.
class RangeTable {
public:
  struct Run {
    std::uint32_t range;  ///< Its place in `ranges()`.
    bool is_taken;        ///< Its last instruction branched.
  };

  /// None for any other event.
  [[nodiscard]] std::optional<Run> read(EventRef event);
  [[nodiscard]] const std::vector<CodeRange>& ranges() const { return ranges_; }

private:
  struct Slots {
    std::uint32_t start, end, instructions, taken, isa, function, image, image_address;
  };

  [[nodiscard]] static std::optional<Slots> slots_of(const EventClass& type);

  ClassCache<std::optional<Slots>> classes_;
  std::vector<CodeRange> ranges_;
  std::unordered_multimap<std::uint64_t, std::uint32_t> by_start_;
};

}  // namespace tracebraid::analysis
