#pragma once

#include <unordered_map>
#include <vector>

#include "formats/perf/symbols.hpp"
#include "tracepoints/tracepoint.hpp"

namespace tracebraid::perf {

/// The class of one attribute's samples.
struct SampleClass {
  /// A field that is not a tracepoint's.
  enum class Part : std::uint8_t {
    event,
    ip,
    period,
    image,
    stack,
    address,
    weight,
    data_source,
    counts,
    branches,
    raw,
  };

  EventClass type;
  const Tracepoint* tracepoint = nullptr;
  std::vector<Part> parts;  ///< They follow the context and the tracepoint's fields.
};

/// The classes of a recording's samples, by attribute.
class SampleClasses {
public:
  SampleClasses(const Recording& recording, const Symbols& symbols, Diagnostics& diagnostics);
  SampleClasses(const SampleClasses&) = delete;
  SampleClasses& operator=(const SampleClasses&) = delete;

  [[nodiscard]] const SampleClass& of(const Attribute& attribute) const {
    return classes_[attribute.index];
  }

private:
  TracedKernel kernel_;
  std::unordered_map<std::uint64_t, Tracepoint> tracepoints_;  ///< By id.
  std::vector<SampleClass> classes_;
};

}  // namespace tracebraid::perf
