#pragma once

#include <optional>
#include <vector>

#include "formats/perfetto/read/state/item_lists.hpp"
#include "formats/perfetto/write/cut/cut.hpp"
#include "formats/perfetto/write/payloads.hpp"
#include "model/gap.hpp"

namespace tracebraid::perfetto::relay {

/// Writes one chunk's packets with their times on the timeline and their ids changed.
class Rewriter {
public:
  /// Notes in `needs`, if given, what the events that it writes refer to.
  Rewriter(const Relay& relay, const Cut& cut, const CutChunk& chunk, TextBuffer& packets,
           Needs* needs = nullptr);

  void run();

private:
  /// What becomes of a packet's payload.
  enum class Fate : std::uint8_t {
    dropped,
    kept,       // It may refer to the state of its sequence.
    kept_alone  // It refers to nothing, so a window need not keep that state for it.
  };

  void write_packet();
  void write_envelope(Fate fate, bool with_state);
  void write_ids(ProtoWriter& out) const;
  void add_packet(Time time, std::uint32_t kind, const std::function<void(ProtoWriter&)>& fill);
  void write_lost_clearing();
  void write_lost_ends();
  void write_gap(const Gap& gap, Time time);

  // Each of these writes the payload, and may change `time_`.
  Fate write_payload();
  Fate write_description();
  Fate write_sample();
  Fate write_items(const reader::ItemList& list);
  Fate write_track_event();
  Fate write_log();
  Fate write_profile();
  Fate write_power_rails();
  Fate write_bundle();

  void write_kept_items(const reader::ProtoReader& in, const reader::ItemList& list,
                        std::span<const std::optional<Time>> times, std::size_t& next);
  void write_track_event_fields(Time true_time);
  void write_legacy_event(std::string_view legacy, Time true_time);
  bool write_lost_atrace_ends();
  bool write_ftrace_event(const reader::FtraceBundle::Entry& entry, std::uint32_t index);
  bool write_compact_sched();
  void write_columns(std::uint32_t kind, std::uint32_t first_index, reader::CompactColumn times,
                     std::initializer_list<reader::CompactColumn> others);
  void write_bundle_field(const reader::ProtoReader& in, bool has_events);
  void annotate(std::string_view name, std::uint64_t value);
  void write_edited_field(std::uint32_t field, std::string_view message,
                          std::span<const Edit> edits);

  /// A reading of one of the packet's machine's clocks, or of the trace clock if it has no such.
  [[nodiscard]] Time time_of(std::uint32_t clock_id, std::uint64_t reading,
                             reader::NoRoute no_route = reader::NoRoute::keep_as_it_is);
  [[nodiscard]] Time ftrace_time(std::uint64_t reading);
  [[nodiscard]] std::uint64_t edited_value(const Edit& edit, std::uint64_t value);

  const Relay& relay_;
  const Layout& layout_;
  const Cut& cut_;
  const reader::ChunkIndex& chunk_;
  Needs* needs_;
  bool reads_all_bundles_;
  bool keeps_read_marks_;

  reader::ChunkWalker walker_;
  const reader::Packet& packet_;
  Retimer retime_;
  NameCache names_;
  EditValue edit_value_;

  ProtoWriter out_;
  Time time_ = no_time;
  Time last_event_time_ = no_time;
  TextBuffer added_;  // Whole packets that go after the current one.
  std::vector<std::pair<std::uint32_t, std::uint64_t>> kept_rows_;  // With their timestamps.
};

}  // namespace tracebraid::perfetto::relay
