#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/workers.hpp"
#include "formats/json/outline.hpp"
#include "formats/json/values.hpp"

namespace tracebraid::json {

/// Each name costs an event class, about 1 KB. Some programs put a serial number in every name.
inline constexpr std::size_t most_event_names = 200'000;

/// In the file's nanoseconds, which may be negative.
struct Times {
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t last = std::numeric_limits<std::int64_t>::min();

  [[nodiscard]] bool empty() const { return first > last; }
  void add(std::int64_t time) {
    first = std::min(first, time);
    last = std::max(last, time);
  }
};

struct ChunkIndex {
  ByteRange bytes;
  Times times;
  bool has_untimed = false;
};

/// A process or, if it has a `tid`, a thread.
struct Owner {
  std::int64_t pid = 0;
  std::optional<std::int64_t> tid;

  auto operator<=>(const Owner&) const = default;
};

/// What the scan of a file found.
struct TraceIndex {
  InputFile file;
  Outline outline;
  std::vector<ChunkIndex> chunks;
  Times times;
  bool has_fractions = false;  ///< Some time is no whole microsecond.
  /// Bytes at the end that make no sense, or 0 if the file only stops early.
  std::optional<std::uint64_t> broken_end;

  /// The numbers that stand for a "pid" or "tid" that is text.
  std::map<std::string, std::int64_t, std::less<>> text_ids;
  std::map<Owner, std::string> names;

  /// The `name_hash` of the first `most_event_names`. Empty if there are no more than those.
  std::unordered_set<std::size_t> kept_names;

  /// The number of a "pid" or "tid".
  [[nodiscard]] std::int64_t id_of(std::string_view text, std::int64_t otherwise) const;
  [[nodiscard]] std::int64_t id_of(const Value& id, std::int64_t otherwise) const {
    std::int64_t number = 0;
    return !id ? otherwise : read_integer(id, number) ? number : id_of(id.text, otherwise);
  }
};

[[nodiscard]] inline std::size_t name_hash(const Value& name) {
  return std::hash<std::string_view>()(name.text);
}

/// Reads all of the file, on all workers, and reports its damage.
[[nodiscard]] TraceIndex scan_trace(const InputFile& file, Outline outline, Workers& workers,
                                    Diagnostics& diagnostics);

}  // namespace tracebraid::json
