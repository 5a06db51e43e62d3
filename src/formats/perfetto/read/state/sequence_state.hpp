#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "formats/perfetto/read/packets/proto_reader.hpp"
#include "model/time.hpp"
#include "reader/names.hpp"

// A packet means little without the packets before it on its sequence. What these built up is split
// in two: interned strings only grow, so the scan collects them once and all chunks share them;
// the rest is small, and each chunk keeps a copy for the sequences that it touches.

namespace tracebraid::perfetto::reader {

enum class Interned : std::uint8_t {
  category,
  event_name,
  annotation_name,
  annotation_text,
  source_location,
  log_body,
  kernel_symbol,
  function_name,
  mapping_path,
  // These are kept as the messages that they are.
  mapping,
  frame,
  callstack,
  gpu_stage,
  gpu_counters,
  app_wakelock,
};

/// The field by which each entry of InternedData gives its id.
inline constexpr Tag interned_id = varint_tag(1);

struct InternedString {
  Interned kind;
  std::uint64_t iid;
  Name text;
};

/// The strings that a sequence interned from one clearing of its state to the next.
class Generation {
public:
  Generation() = default;
  explicit Generation(std::uint64_t first_packet) : first_packet_(first_packet) {}

  [[nodiscard]] std::uint64_t first_packet() const { return first_packet_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// Null if there is no such string.
  [[nodiscard, gnu::always_inline]] Name find(Interned kind, std::uint64_t iid) const {
    const std::vector<Name>& dense = dense_[static_cast<std::size_t>(kind)];
    if (iid < dense.size() && dense[iid] != nullptr) [[likely]] {
      return dense[iid];
    }
    return find_sparse(kind, iid);
  }

  /// The first string under an id stays.
  void add(Interned kind, std::uint64_t iid, Name text);

  static auto members(auto& self) {
    return std::tie(self.first_packet_, self.size_, self.dense_, self.sparse_);
  }

private:
  static constexpr std::size_t kinds = static_cast<std::size_t>(Interned::app_wakelock) + 1;
  using Sparse = std::array<std::unordered_map<std::uint64_t, Name>, kinds>;

  [[nodiscard]] Name find_sparse(Interned kind, std::uint64_t iid) const;

  std::uint64_t first_packet_ = 0;
  std::size_t size_ = 0;
  std::array<std::vector<Name>, kinds> dense_;  // Writers mostly count their ids up from 1.
  std::unique_ptr<Sparse> sparse_;
};

/// An incremental clock, to which each timestamp adds.
struct RunningClock {
  ClockIndex clock = no_clock;
  std::uint32_t damages = 0;  ///< How often the file had been damaged when a snapshot last set it.
  std::uint64_t reading = 0;
  bool lost_packets = false;
};

struct RunningCounter {
  std::uint64_t track = 0;
  std::uint64_t whole = 0;
  double real = 0;
};

/// What a ThreadDescriptor sets for the track events of old writers.
struct LegacyThread {
  bool known = false;
  bool times_are_valid = false;
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  std::uint64_t time_us = 0;
  std::uint64_t thread_time_us = 0;
  std::uint64_t instructions = 0;
};

struct SequenceState {
  static constexpr std::uint32_t dropped_packets = ~std::uint32_t{0};

  bool seen = false;
  bool valid = false;         ///< It was cleared, and the tracer has dropped nothing since.
  std::uint32_t damages = 0;  ///< How often the file had been damaged when it was last cleared.
  /// The same at its last track event, or `dropped_packets` if the tracer has dropped some since.
  std::uint32_t damages_at_last_event = 0;
  std::uint32_t generation = 0;
  std::uint64_t cleared_at = 0;  ///< A position.

  std::uint32_t default_clock_id = 0;
  std::uint64_t default_track = 0;
  std::vector<std::uint64_t> default_counters;
  std::vector<std::uint64_t> default_real_counters;

  std::vector<RunningClock> clocks;
  std::vector<RunningCounter> counters;  ///< Sorted by track.
  LegacyThread thread;
};

/// The task that a CPU's last compact switch chose, which the next one does not repeat.
struct RunningTask {
  bool cpu_is_new = true;
  bool known = false;
  std::uint32_t damages = 0;
  std::uint64_t tid = 0;
  std::uint64_t priority = 0;
  std::string name;
};

}  // namespace tracebraid::perfetto::reader
