#pragma once

#include <deque>
#include <map>
#include <string>

#include "formats/perfetto/read/state/walker.hpp"
#include "model/statement.hpp"

// Packets that are no events still tell of processes, counters, slices and stacks. Counters have
// the names and units that the trace processor gives them, so that queries carry over.

namespace tracebraid::perfetto::reader {

/// What the statements of one recording need from its earlier packets.
struct StatementState {
  struct Total {
    std::string name;
    std::uint64_t milliseconds = 0;
  };
  /// The sums of a payload whose packets only tell what has changed.
  struct Totals {
    std::uint64_t cleared_at = 0;
    std::uint64_t clusters = 1;
    std::map<std::uint64_t, Total> by_id;
  };
  /// What a sequence of perf samples counts.
  struct Sampling {
    std::vector<std::string> events;  ///< The one that triggers, and then its followers.
    std::uint64_t period = 1;
  };
  using Id = std::pair<std::uint32_t, std::uint64_t>;  ///< A payload, and a number within it.

  std::map<Id, std::string> names;
  std::map<Id, Totals> totals;                  ///< By payload and sequence.
  std::map<std::uint32_t, Sampling> samplings;  ///< By sequence.
  std::map<std::string, Stamp> last_gpu_readings;
  std::map<std::uint64_t, std::string_view> tracks_of_open_frames;    ///< By cookie.
  std::map<std::int64_t, std::deque<std::uint64_t>> expected_frames;  ///< The latest, by pid.
};

/// Adds the statements of the walker's packet to a batch.
class StatementWriter {
public:
  StatementWriter(Walker& walker, StatementState& state, StampConverter& convert, Batch& batch)
      : walker_(walker),
        packet_(walker.packet()),
        payload_(packet_.envelope->payload),
        state_(state),
        convert_(convert),
        batch_(batch) {}

  /// Whether the packet may make statements, or change what later ones mean.
  [[nodiscard]] static bool concerns(const Envelope& envelope);

  void add_all();

private:
  using Adder = void (StatementWriter::*)();
  [[nodiscard]] static Adder adder_of(std::uint32_t kind);

  // In processes.cpp.
  void add_process_tree();
  void add_generic_process_tree();
  void add_generic_rename();
  void add_process_descriptor();
  void add_thread_descriptor();
  void add_process_stats();

  // In system_counters.cpp.
  void add_system_stats();
  void add_cpu_stats(const ProtoReader& in);
  void add_cpu_frequency();
  void add_display_state();

  // In power.cpp.
  void add_battery();
  void add_power_rails();
  void add_energy();
  void add_residency();
  void add_kernel_wakelocks();
  void add_cpu_per_uid();
  void add_app_wakelocks();
  StatementState::Totals& totals();

  // In graphics.cpp.
  void add_frame();
  [[nodiscard]] bool is_expected_already(std::int64_t pid, std::uint64_t token);
  void add_gpu_counters();
  void add_gpu_memory();
  void add_gpu_frequency();
  void add_gpu_stage();

  // In samples.cpp.
  void take_sampling_defaults();
  void add_perf_sample();
  void add_streaming_profile();
  void add_sample(const Stamp& stamp, statement::Sample sample, std::uint64_t callstack);
  [[nodiscard]] std::string frame_name(std::uint64_t frame) const;

  void add_trigger();

  template <typename Statement>
  void add(const Stamp& stamp, const Statement& what) {
    const RowTime time = convert_(stamp, packet_.position, NoRoute::retry_at_end);
    statement::add(batch_, {packet_.recording->any_stream, time.clock, time.reading, time.error},
                   what);
  }
  void add_counter(std::string_view name, double value, const statement::Owner& owner = {});

  /// The name that this kind of payload has given to `id`; empty if it has not.
  [[nodiscard]] std::string& name_of(std::uint64_t id) {
    return state_.names[{packet_.envelope->kind, id}];
  }

  Walker& walker_;
  const Packet& packet_;
  std::string_view payload_;
  StatementState& state_;
  StampConverter& convert_;
  Batch& batch_;
};

/// The last value of an integer field, as a counter's value.
[[nodiscard]] inline double figure_in(std::string_view message, std::uint32_t field) {
  return static_cast<double>(static_cast<std::int64_t>(value_in(message, varint_tag(field))));
}

/// The last value of an int32 or int64 field.
[[nodiscard]] inline std::int64_t signed_in(std::string_view message, std::uint32_t field) {
  return static_cast<std::int64_t>(value_in(message, varint_tag(field)));
}

/// Calls `visit(bytes)` for each occurrence of a message or string field.
template <typename Visit>
void for_each_in(std::string_view message, std::uint32_t field, Visit&& visit) {
  for (ProtoReader in(message); in.next();) {
    if (in.tag() == bytes_tag(field)) {
      visit(in.bytes());
    }
  }
}

}  // namespace tracebraid::perfetto::reader
