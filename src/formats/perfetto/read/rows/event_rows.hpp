#pragma once

#include <optional>
#include <string>

#include "formats/perfetto/read/state/processor_clocks.hpp"
#include "formats/perfetto/read/state/walker.hpp"
#include "model/gap.hpp"
#include "reader/row_builder.hpp"

// Each of these turns the walker's packet into rows, and returns how many of its events have
// something malformed in them. Such an event keeps the fields that come before the fault.

namespace tracebraid::perfetto::reader {

/// Adds a field of which only the number and the wire type are known.
void add_numbered_field(RowBuilder& row, ProtoReader in);

class TrackEventRows {
public:
  TrackEventRows(RowBuilder& row, StampConverter& convert);

  unsigned add(const Walker& walker);

private:
  /// A track with what it inherits from its parents.
  struct TrackContext {
    const Recording* recording = nullptr;
    std::uint64_t uuid = 0;
    const Track* track = nullptr;
    std::optional<Slot> name;
    std::optional<std::int32_t> pid;
    std::optional<std::int64_t> tid;
  };

  /// It holds until the next call.
  const TrackContext& context_of(const Recording& recording, std::uint64_t uuid);
  TrackContext find_context(const Recording& recording, std::uint64_t uuid);
  void begin_row(const Packet& packet, const TrackEvent& event, EventType type);
  void add_legacy_context(const TrackEvent& event);
  void add_legacy_flow(std::string_view legacy);
  void add_categories(const Packet& packet, const TrackEvent::Head& head);
  void add_counter(const Packet& packet, const CounterValue& value);
  bool add_details(const Packet& packet, std::string_view details);
  bool add_annotation(const Packet& packet, std::string_view bytes);
  void add_log_message(const Packet& packet, std::string_view message);
  void add_interned(const std::string& field, Name text);
  Slot shared_text(Name text);

  struct RecentText {
    Name text = nullptr;
    Slot slot = 0;
  };

  RowBuilder& row_;
  StampConverter& convert_;
  std::array<Slot, 4> type_names_{};
  std::array<TrackContext, 128> recent_tracks_;
  std::array<RecentText, 256> recent_texts_;
};

class FtraceRows {
public:
  FtraceRows(RowBuilder& row, StampConverter& convert) : row_(row), convert_(convert) {}

  unsigned add(const Walker& walker);

private:
  void begin_row(const std::string& name, std::optional<std::uint64_t> tid);
  void finish_row(std::uint64_t time);
  bool add_event(const FtraceBundle::Entry& entry);
  bool add_fields(std::string_view payload, const FtraceLayout* layout);
  void add_known_field(ProtoReader& in, const FtraceField& field);
  bool add_generic_fields(std::string_view payload);
  void add_switches(const RunningTask& before);
  void add_wakings(const RunningTask& before);
  [[nodiscard]] Slot task_name(std::uint64_t index) const;

  struct RecentThread {
    const Recording* recording = nullptr;
    std::uint64_t tid = 0;
    std::uint32_t pid = 0;
  };

  RowBuilder& row_;
  StampConverter& convert_;
  const Packet* packet_ = nullptr;
  const FtraceBundle* bundle_ = nullptr;
  std::vector<Slot> task_names_;
  std::array<RecentThread, 256> recent_threads_;
};

unsigned add_log_rows(Walker& walker, RowBuilder& row, StampConverter& convert);

/// What an ftrace event is called. Its layout is null if nothing is known of its fields.
struct FtraceIdentity {
  const std::string* name;
  const FtraceLayout* layout;
};
[[nodiscard]] FtraceIdentity identify(const FtraceEvent& event, const Recording& recording,
                                      NameCache& names);

inline constexpr Gap malformed_packet_gap{.reason = "malformed packet", .lost_packets = 1};
inline const std::string log_event_name = "android_log";

}  // namespace tracebraid::perfetto::reader
