#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/source.hpp"

namespace tracebraid {

/// Which traces were recorded on one machine, and so share their CPUs, threads and processes.
///
/// Within a source, `Trace::machine` decides, and a trace that states none is a machine of its own.
/// Across sources a clock must be shared too, because many boards are called "localhost".
class Machines {
public:
  struct Entry {
    std::string name;
    std::uint32_t source = 0;  ///< The first that has a trace of it.
  };

  explicit Machines(std::span<const std::unique_ptr<Source>> sources);

  [[nodiscard]] const std::vector<Entry>& all() const { return all_; }
  /// A place in `all()`. Trace 0 has one even in a source that lists no traces.
  [[nodiscard]] std::uint32_t of(std::uint32_t source, std::uint32_t trace) const {
    return by_trace_[source][trace];
  }

private:
  std::vector<Entry> all_;
  std::vector<std::vector<std::uint32_t>> by_trace_;
};

}  // namespace tracebraid
