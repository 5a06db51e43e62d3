// Two files that claim one trace, one clock and one stream, and that overlap in time, either hold
// the same packets there, as LTTng's snapshots do, or they are two recordings of a tracer that
// writes the same UUIDs into all, as GstShark does. One stream cannot have two histories of the
// same time.

#include "formats/ctf/recordings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/text.hpp"
#include "formats/ctf/scan/stream_plan.hpp"
#include "formats/ctf/source.hpp"

namespace tracebraid::ctf {
namespace {

struct TickSpan {
  std::uint64_t first = ~std::uint64_t{0};
  std::uint64_t last = 0;

  void cover(std::uint64_t begin, std::uint64_t end) {
    *this = {std::min(first, begin), std::max(last, end)};
  }
  [[nodiscard]] bool touches(TickSpan other) const {
    return first <= other.last && other.first <= last;
  }
  /// One packet may begin where another ends.
  [[nodiscard]] bool overlaps(TickSpan other) const {
    return (first < other.last && other.first < last) ||
           (first == other.first && last == other.last);
  }
};

bool has_whole_span(const PacketHead& head) {
  const RoleWidths& widths = head.stream->widths;
  return widths[Role::begin_time] == 64 && widths[Role::end_time] == 64 && head.end_time != 0;
}

/// What one file holds of one stream.
class StreamPart {
public:
  StreamPart(const TraceFolder& owner, bool is_earlier)
      : folder(&owner), is_of_earlier_input(is_earlier) {}

  const TraceFolder* folder;
  bool is_of_earlier_input;
  StreamRuns runs;

  [[nodiscard]] const StreamFile& file() const { return *runs[0].extent.file; }

  [[nodiscard]] TickSpan span() const {
    if (!span_) {
      span_ = find_span();
    }
    return *span_;
  }

  [[nodiscard]] std::vector<PacketHead> packets() const {
    const PacketHead& sample = runs[0].first;
    Diagnostics reported_before;
    std::vector<PacketHead> heads;
    for (const PacketRun& run : index_file(file(), 0, reported_before)) {
      const PacketHead& head = run.first;
      if (head.stream == sample.stream && head.stream_id == sample.stream_id &&
          (heads.empty() || heads.back().offset != head.offset)) {
        heads.push_back(head);
      }
    }
    return heads;
  }

private:
  [[nodiscard]] TickSpan find_span() const {
    TickSpan span;
    if (has_whole_span(runs.back().last)) {
      for (const PacketRun& run : runs) {
        span.cover(run.first.begin_time, run.latest_end_time);
      }
      return span;
    }
    if (const PacketHead& head = runs[0].first; head.stream->widths[Role::begin_time] == 64) {
      span.cover(head.begin_time, head.begin_time);
    }
    Diagnostics reported_later;
    for (const Segment& segment : plan_stream(runs, {}, "", reported_later).segments) {
      span.cover(segment.first_time, segment.last_time);
    }
    return span;
  }

  mutable std::optional<TickSpan> span_;
};

/// Of a packet, as far as its file has them.
std::uint64_t content_bytes(const StreamFile& file, const PacketHead& head) {
  return std::min((head.content_bits + 7) / 8, file.file.size() - head.offset);
}

/// Whether the shorter of two packets is the beginning of the other.
bool begin_alike(const StreamFile& a, const PacketHead& in_a, const StreamFile& b,
                 const PacketHead& in_b) {
  constexpr std::uint64_t block = std::uint64_t{128} * 1024;
  const std::uint64_t length = std::min(content_bytes(a, in_a), content_bytes(b, in_b));
  for (std::uint64_t at = 0; at < length; at += block) {
    const std::size_t size = std::min(block, length - at);
    if (a.file.read(in_a.offset + at, size) != b.file.read(in_b.offset + at, size)) {
      return false;
    }
  }
  return true;
}

struct Comparison {
  decltype(StreamFile::repeated_packets) repeated;  // In the later part.
  bool differs = false;
};

Comparison compare_parts(const StreamPart& earlier, const StreamPart& later) {
  const auto facts = [](const PacketHead& head) {
    return std::tuple(head.begin_time, head.end_time, head.sequence_number);
  };
  std::multimap<decltype(facts(PacketHead())), PacketHead> known;
  for (const PacketHead& head : earlier.packets()) {
    known.emplace(facts(head), head);
  }
  Comparison result;
  for (const PacketHead& head : later.packets()) {
    const auto twin = known.lower_bound(facts(head));
    if (twin == known.end() || twin->first != facts(head) ||
        !begin_alike(earlier.file(), twin->second, later.file(), head)) {
      const bool goes_on = !has_whole_span(head) && !result.repeated.empty() && known.empty();
      const TickSpan span =
          has_whole_span(head) ? TickSpan{head.begin_time, head.end_time} : later.span();
      result.differs = result.differs || (!goes_on && span.overlaps(earlier.span()));
      continue;
    }
    const std::uint64_t given = content_bytes(earlier.file(), twin->second);
    result.repeated[head.offset] =
        content_bytes(later.file(), head) <= given ? whole_packet : 8 * (head.offset + given);
    known.erase(twin);
  }
  return result;
}

std::string clock_identity(const Metadata& metadata) {
  return metadata.clocks.empty() ? "" : metadata.clocks.begin()->second.identity;
}

/// What makes a folder's times compare with those of another.
std::string claimed_identity(const TraceFolder& folder) {
  const Metadata& metadata = folder.schema->metadata;
  const std::string clock = clock_identity(metadata);
  return clock.empty() ? metadata.identity : clock;
}

/// LTTng draws a UUID for each trace, and takes that of its clock from the boot.
bool has_true_identity(const TraceFolder& folder) {
  return folder.schema->metadata.trace.setting("tracer_name").starts_with("lttng");
}

class RecordingComparer {
public:
  explicit RecordingComparer(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  void add(const TraceFolder& folder, bool is_of_earlier_input) {
    const Metadata& metadata = folder.schema->metadata;
    first_with_identity_.emplace(claimed_identity(folder), &folder);
    if (folder.has_false_identity) {
      false_identities_.insert(claimed_identity(folder));
    }
    if (metadata.identity.empty()) {
      return;
    }
    std::map<std::tuple<const StreamFile*, std::uint64_t, std::uint64_t>, StreamPart*> own;
    std::vector<StreamPart*> in_order;
    for (const PacketRun& run : folder.runs) {
      StreamPart*& part = own[{run.extent.file, run.first.stream->id, run.first.stream_id}];
      if (part == nullptr) {
        part = in_order.emplace_back(&parts_.emplace_back(folder, is_of_earlier_input));
      }
      part->runs.push_back(run);
    }
    for (const StreamPart* part : in_order) {
      const PacketHead& head = part->runs[0].first;
      std::vector<const StreamPart*>& namesakes = streams_[fmt::format(
          "{}\n{}\n{}\n{}\n{}", metadata.identity, clock_identity(metadata), head.stream->id,
          head.stream_id, head.stream->has(Role::stream_id) ? "" : part->file().file.base_name())];
      for (const StreamPart* other : namesakes) {
        if (!is_of_earlier_input && other->folder != &folder) {
          compare(*other, *part);
        }
      }
      namesakes.push_back(part);
    }
  }

  void conclude(TraceFolder& folder) {
    const std::string identity = claimed_identity(folder);
    if (false_identities_.contains(identity) && first_with_identity_.at(identity) != &folder) {
      folder.has_false_identity = true;
      report_false_identity(folder, *first_with_identity_.at(identity));
    }
    if (const auto copies = copies_.find(&folder);
        copies != copies_.end() && !copies->second.has_rival) {
      mark_repeats(folder, copies->second);
    }
  }

private:
  /// What a folder has in common with those before it.
  struct Copies {
    std::map<const StreamFile*, decltype(StreamFile::repeated_packets)> packets;
    const TraceFolder* original = nullptr;
    bool has_rival = false;
  };

  void compare(const StreamPart& earlier, const StreamPart& later) {
    const TraceFolder& folder = *later.folder;
    const Metadata& metadata = folder.schema->metadata;
    // The packets of a rotated trace are sorted, and then count once, when its streams are joined.
    const std::string rotation = rotation_key(folder);
    const bool is_joined = !earlier.is_of_earlier_input && !rotation.empty() &&
                           rotation == rotation_key(*earlier.folder);
    if ((is_joined && has_true_identity(folder)) || !earlier.span().touches(later.span())) {
      return;
    }
    const Comparison found = compare_parts(earlier, later);
    const bool is_same_host = host_name(metadata) == host_name(earlier.folder->schema->metadata);
    Copies& copies = copies_[&folder];
    if ((found.differs && !has_true_identity(folder)) || !is_same_host) {
      copies.has_rival = true;
      if (found.differs && !has_true_identity(folder) && later.runs[0].first.stream->clock &&
          (is_joined || !clock_identity(metadata).empty())) {
        false_identities_.insert(claimed_identity(folder));
      }
    } else if (!is_joined && !found.repeated.empty()) {
      for (const auto& [offset, until] : found.repeated) {
        std::uint64_t& known = copies.packets[&later.file()][offset];
        known = std::max(known, until);
      }
      copies.original = earlier.folder;
    }
  }

  void report_false_identity(const TraceFolder& folder, const TraceFolder& first) {
    diagnostics_.report(
        {.code = "ctf.false_identity",
         .file = folder.path,
         .cause = fmt::format("it has the UUID of {}, but one stream cannot have two histories of "
                              "the same time: the tracer writes that UUID into every recording, so "
                              "their clocks are not taken for one",
                              first.path),
         .advice = "If they are one clock, say so with --same-clock"});
  }

  void mark_repeats(TraceFolder& folder, const Copies& copies) {
    std::uint64_t count = 0;
    for (const std::unique_ptr<StreamFile>& file : folder.files) {
      if (const auto packets = copies.packets.find(file.get()); packets != copies.packets.end()) {
        file->repeated_packets = packets->second;
        count += packets->second.size();
      }
    }
    if (count != 0) {
      folder.index_again();
      diagnostics_.report(
          {.severity = Severity::note,
           .code = "ctf.repeated_packets",
           .file = folder.path,
           .cause = fmt::format("it shares {} with {}, whose events count once, under that name",
                                counted(count, "packet"), copies.original->path),
           .advice =
               "To read overlapping snapshots as one source, name the folder that holds them"});
    }
  }

  Diagnostics& diagnostics_;
  std::deque<StreamPart> parts_;
  std::map<std::string, std::vector<const StreamPart*>> streams_;
  std::map<std::string, const TraceFolder*> first_with_identity_;
  std::set<std::string> false_identities_;
  std::map<const TraceFolder*, Copies> copies_;
};

}  // namespace

// Firmware can have its UUID built in, so the UUID alone does not make two folders one trace.
std::string rotation_key(const TraceFolder& folder) {
  const Schema& schema = *folder.schema;
  const bool may_rotate = !schema.metadata.identity.empty() && !folder.has_false_identity &&
                          schema.program.widths[Role::stream_id] != 0;
  return may_rotate ? host_name(schema.metadata) + '\n' + schema.metadata.identity : "";
}

void compare_recordings(std::span<TraceFolder> folders, std::span<const TraceFolder* const> earlier,
                        Diagnostics& diagnostics) {
  RecordingComparer comparer(diagnostics);
  for (const TraceFolder* folder : earlier) {
    comparer.add(*folder, true);
  }
  for (const TraceFolder& folder : folders) {
    comparer.add(folder, false);
  }
  for (TraceFolder& folder : folders) {
    comparer.conclude(folder);
  }
}

}  // namespace tracebraid::ctf
