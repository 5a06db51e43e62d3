#include "formats/perfetto/read/scan/scan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/perfetto/read/packets/packet_feed.hpp"
#include "formats/perfetto/read/scan/clock_scan.hpp"
#include "formats/perfetto/read/scan/descriptors.hpp"
#include "formats/perfetto/read/scan/seams.hpp"
#include "formats/perfetto/read/state/item_lists.hpp"
#include "formats/perfetto/read/state/walker.hpp"
#include "formats/perfetto/read/statements/statement_writer.hpp"
#include "reader/spans.hpp"

namespace tracebraid::perfetto::reader {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{128} * 1024;
/// A chunk that begins inside a compressed packet inflates all of it again, so this is rarely done.
constexpr std::size_t chunk_bytes_inside_block = std::size_t{1024} * 1024;

class Scanner {
public:
  Scanner(TraceIndex& index, Diagnostics& diagnostics)
      : index_(index), diagnostics_(diagnostics), walker_(index), clocks_(index) {}

  void scan_file(std::uint32_t file, Workers& workers);
  /// Returns what it learnt too late.
  Hindsight finish() {
    Hindsight late = clocks_.finish();
    late.seams = seams_.seams();
    return late;
  }

private:
  /// From where a sequence lost its state to where it is cleared.
  struct Outage {
    std::uint64_t offset = 0;
    bool is_recorded = false;
    std::uint64_t skipped_events = 0;
  };

  void move_to(PacketOffset at);
  void begin_part(std::uint32_t part);
  void begin_chunk(PacketOffset at);
  void end_chunk(std::uint64_t end_offset);
  void report_loss(const Loss& loss);
  void report_outage(std::uint32_t sequence);
  void take_loss(const Loss& loss);
  void take_packet(const Envelope& envelope);
  void take_track_event();
  void take_bundle();
  void take_log();
  void take_other();
  [[gnu::always_inline]] void add_event(const Stamp& stamp) {
    if (last_event_.clock == no_clock && stamp.clock != no_clock) [[unlikely]] {
      anchor_earlier_chunks(stamp);
    }
    spans_.add(stamp.clock, Reading{stamp.reading});
    last_event_.reading = stamp.reading;
    last_event_.clock = stamp.clock;
    last_event_.doubtful = stamp.doubtful;
  }
  void anchor_earlier_chunks(Stamp stamp);
  void add_gap_to_sequence();
  void need_stream() {
    if (walker_.packet().sequence->stream == no_stream) [[unlikely]] {
      add_stream(*walker_.packet().sequence);
    }
  }
  void add_stream(const Sequence& sequence);
  void report(Severity severity, std::string_view code, std::string cause, std::string_view advice);

  TraceIndex& index_;
  Diagnostics& diagnostics_;
  Walker walker_;
  ClockScan clocks_;
  SeamFinder seams_;

  std::uint32_t file_ = 0;
  std::uint32_t part_ = 0;
  std::uint64_t next_seam_ = no_position;
  std::uint64_t offset_ = 0;
  std::uint64_t position_ = 0;
  std::uint32_t damages_ = 0;
  std::uint32_t loss_stream_ = no_stream;
  std::map<std::uint32_t, Outage> outages_;  // By sequence.

  ChunkIndex* chunk_ = nullptr;
  std::size_t bytes_in_chunk_ = 0;
  bool chunk_has_gap_ = false;
  std::vector<ChunkIndex*> chunks_of_gaps_;  // They have no event, and lie at their anchors.
  Spans spans_;
  Spans other_spans_;
  Stamp last_event_;

  std::uint32_t last_kind_ = 0;
  PayloadTotals* last_totals_ = nullptr;
};

void Scanner::scan_file(std::uint32_t file, Workers& workers) {
  file_ = file;
  begin_part(0);
  last_event_ = {};
  const std::uint64_t size = index_.files[file].size();
  const bool is_known_cut = index_.files[file].is_cut();
  bool ends_in_loss = false;
  PacketFeed(index_.files[file], workers)
      .run(
          [&](PacketOffset at, const Envelope& envelope) {
            if (bytes_in_chunk_ >= chunk_bytes && chunk_ != nullptr &&
                (at.inner == 0 || bytes_in_chunk_ >= chunk_bytes_inside_block)) [[unlikely]] {
              end_chunk(at.offset);
            }
            if (position_ == next_seam_) [[unlikely]] {
              if (chunk_ != nullptr) {
                end_chunk(at.offset);
              }
              begin_part(part_ + 1);
            }
            move_to(at);
            take_packet(envelope);
          },
          [&](PacketOffset at, const Loss& loss) {
            move_to(at);
            ends_in_loss = loss.offset + loss.bytes == size;
            if (!is_known_cut || !ends_in_loss) {
              report_loss(loss);
            }
            take_loss(loss);
          });
  if (is_known_cut && !ends_in_loss) {
    move_to({size});
    take_loss({.cause = "the rest of the file cannot be unpacked", .offset = size});
  }
  if (chunk_ != nullptr) {
    end_chunk(size);
  }
  seams_.end_file(position_);
  for (ChunkIndex* chunk : std::exchange(chunks_of_gaps_, {})) {
    const Reading reading{chunk->anchor.reading};
    chunk->spans = {{chunk->anchor.clock, reading, reading}};
  }
  while (!outages_.empty()) {
    report_outage(outages_.begin()->first);
  }
}

void Scanner::begin_part(std::uint32_t part) {
  const std::vector<std::uint64_t>& seams = index_.hindsight.seams;
  const auto next = std::ranges::upper_bound(seams, position_);
  next_seam_ = next == seams.end() ? no_position : *next;
  part_ = part;
  loss_stream_ = no_stream;
}

void Scanner::move_to(PacketOffset at) {
  offset_ = at.offset;
  if (chunk_ == nullptr) [[unlikely]] {
    begin_chunk(at);
  }
}

void Scanner::begin_chunk(PacketOffset at) {
  index_.chunks.push_back(
      {.file = file_, .part = part_, .start = at, .first_packet = position_, .damages = damages_});
  chunk_ = &index_.chunks.back();
  chunk_->anchor = last_event_;
  walker_.begin_chunk(*chunk_);
  bytes_in_chunk_ = 0;
  chunk_has_gap_ = false;
}

void Scanner::end_chunk(std::uint64_t end_offset) {
  chunk_->file_bytes = end_offset - chunk_->start.offset;
  chunk_->packets = position_ - chunk_->first_packet;
  if (!spans_.empty()) {
    chunk_->anchor = last_event_;
  } else if (chunk_has_gap_) {
    chunks_of_gaps_.push_back(chunk_);
  }
  chunk_->spans = spans_.take();
  chunk_->other_spans = other_spans_.take();
  chunk_ = nullptr;
}

void Scanner::report_loss(const Loss& loss) {
  diagnostics_.report({.severity = Severity::damage,
                       .code = std::string(loss.code),
                       .file = index_.files[file_].name(),
                       .offset = loss.offset,
                       .lost_bytes = loss.bytes,
                       .cause = std::string(loss.cause),
                       .advice = "All other packets are read; copy or record the trace again if "
                                 "you need these"});
}

void Scanner::take_loss(const Loss& loss) {
  if (loss_stream_ == no_stream) {
    loss_stream_ = index_.add_stream(index_.add_recording(file_, part_, 0), "packets");
  }
  chunk_->loss = loss;
  chunk_->loss_stream = loss_stream_;
  chunk_has_gap_ = true;
  end_chunk(offset_);
  ++damages_;
}

void Scanner::take_packet(const Envelope& envelope) {
  static_cast<void>(walker_.step(envelope));
  ++position_;
  bytes_in_chunk_ += envelope.bytes.size() + 2;
  if (last_totals_ == nullptr || last_kind_ != envelope.kind) {
    last_kind_ = envelope.kind;
    last_totals_ = &index_.payloads[envelope.kind];
  }
  ++last_totals_->packets;
  last_totals_->bytes += envelope.bytes.size();

  const Packet& packet = walker_.packet();
  if (packet.follows_loss) [[unlikely]] {
    report_outage(packet.sequence->index);
    outages_[packet.sequence->index] = {offset_, true};
    add_gap_to_sequence();
  }
  if (envelope.clears_state) [[unlikely]] {
    report_outage(packet.sequence->index);
    seams_.take_clearing(packet);
  }
  switch (envelope.kind) {
    case payload::track_event: take_track_event(); break;
    case payload::ftrace: take_bundle(); break;
    case payload::android_log: take_log(); break;
    default: take_other();
  }
}

void Scanner::take_track_event() {
  const TrackEvent& event = walker_.track_event();
  if (event.head.status == TrackEvent::Status::good) [[likely]] {
    need_stream();
    seams_.take_track_event(walker_);
    clocks_.note_timestamp(walker_.packet(), event.head.has_legacy_time);
    if (event.duration) {
      add_event({event.head.stamp.reading + *event.duration, event.head.stamp.clock});
    }
    add_event(event.head.stamp);
    index_.doubtful_events += event.head.stamp.doubtful ? 1 : 0;
    return;
  }
  add_gap_to_sequence();
  if (event.head.status == TrackEvent::Status::malformed) {
    report(Severity::damage, "perfetto.malformed_packet", "a track event is malformed", "");
  } else {
    ++outages_.try_emplace(walker_.packet().sequence->index, Outage{offset_})
          .first->second.skipped_events;
  }
}

/// Ends the sequence's outage, if it has one.
void Scanner::report_outage(std::uint32_t sequence) {
  const auto found = outages_.extract(sequence);
  if (found.empty()) {
    return;
  }
  const Outage& outage = found.mapped();
  const std::uint32_t id = index_.sequences[sequence].id;
  const std::string skipped = outage.skipped_events == 1
                                  ? "1 event is skipped"
                                  : fmt::format("{} events are skipped", outage.skipped_events);
  Problem problem{.file = index_.files[file_].name(), .offset = outage.offset};
  if (outage.is_recorded) {
    problem.code = "perfetto.dropped_packets";
    problem.cause = fmt::format("the tracer dropped packets of sequence {}{}", id,
                                outage.skipped_events == 0 ? "" : ", and without them " + skipped);
    problem.advice = "Record with a larger buffer, or write to the file more often";
  } else {
    problem.code = "perfetto.lost_state";
    problem.cause =
        fmt::format("the names and defaults of sequence {} are lost, so {}", id, skipped);
    problem.advice = "With a ring buffer, record with incremental_state_config.clear_period_ms";
  }
  diagnostics_.report(std::move(problem));
}

void Scanner::take_bundle() {
  const FtraceBundle& bundle = walker_.bundle();
  const Packet& packet = walker_.packet();
  std::uint64_t first = ~std::uint64_t{0};
  std::uint64_t last = 0;
  bundle.for_each_time([&](std::uint32_t /*item*/, std::uint64_t time) {
    first = std::min(first, time);
    last = std::max(last, time);
  });
  if (first <= last) {
    clocks_.note_timestamp(packet, true);
    add_event({first, bundle.clock});
    add_event({last, bundle.clock});
  }
  clocks_.take_bundle(walker_);
  if (bundle.has_descriptors) {
    take_ftrace_descriptors(packet.envelope->payload,
                            index_.recordings[packet.sequence->recording]);
  }
  chunk_has_gap_ |= bundle.lost_events || bundle.malformed;
  if (bundle.lost_events) {
    index_.overflows_midway |= !walker_.task_before().cpu_is_new;
    report(Severity::warning, "perfetto.lost_ftrace_events",
           fmt::format("the kernel's buffer of CPU {} overflowed", bundle.cpu),
           "Record with a larger ftrace_config.buffer_size_kb");
  }
  if (bundle.malformed) {
    report(Severity::damage, "perfetto.malformed_packet",
           "a bundle of ftrace events is malformed, and only a part of it is read", "");
  }
}

void Scanner::take_log() {
  const Packet& packet = walker_.packet();
  ProtoReader in(packet.envelope->payload);
  while (in.next()) {
    if (in.tag() == tag::log::line) {
      need_stream();
      clocks_.note_timestamp(packet, true);
      add_event({value_in(in.bytes(), tag::log::timestamp), walker_.clock(clock_id::realtime)});
    }
  }
  if (in.malformed()) {
    add_gap_to_sequence();
    report(Severity::damage, "perfetto.malformed_packet",
           "a packet of log lines is malformed, and only a part of it is read", "");
  }
}

void Scanner::take_other() {
  const Packet& packet = walker_.packet();
  const Envelope& envelope = *packet.envelope;
  if (packet.stamp.clock != no_clock) {
    clocks_.note_timestamp(packet, envelope.kind == payload::service_event);
    // Writers give 0 to packets that are to come before all others.
    if (packet.stamp.reading != 0 && envelope.kind != payload::track_descriptor) {
      other_spans_.add(packet.stamp.clock, Reading{packet.stamp.reading});
    }
  }
  if (const ItemList* list = item_list_of(envelope.kind);
      list != nullptr && list->times != ItemList::Times::of_packet) {
    for (const Stamp& stamp : item_stamps(walker_, *list)) {
      if (stamp.clock != no_clock) {
        other_spans_.add(stamp.clock, Reading{stamp.reading});
      }
    }
  }
  chunk_->has_statements = chunk_->has_statements || StatementWriter::concerns(envelope);
  // This is only heard if no seam explains it, as the scan is otherwise repeated.
  if (seams_.take_description(walker_)) {
    report(Severity::warning, "perfetto.reused_track",
           fmt::format("two different tracks have the uuid {}, and are shown as one",
                       value_in(envelope.payload, tag::track::uuid)),
           "Give each track a uuid of its own in the program that writes the trace");
  }
  if (envelope.kind == payload::clock_snapshot) {
    if (const std::string fault = clocks_.take_snapshot(walker_); !fault.empty()) {
      report(Severity::warning, "perfetto.invalid_snapshot",
             "a clock snapshot is left out, because " + fault, "");
    }
  } else if (envelope.kind == payload::remote_clock_sync) {
    clocks_.take_remote_sync(packet);
  } else {
    take_description(packet, index_);
  }
}

/// What was lost before any event with a time goes beside the first.
void Scanner::anchor_earlier_chunks(Stamp stamp) {
  for (auto chunk = index_.chunks.rbegin();
       chunk != index_.chunks.rend() && chunk->file == file_ && chunk->anchor.clock == no_clock;
       ++chunk) {
    chunk->anchor = stamp;
  }
}

void Scanner::add_gap_to_sequence() {
  need_stream();
  chunk_has_gap_ = true;
}

void Scanner::add_stream(const Sequence& sequence) {
  index_.sequences[sequence.index].stream =
      index_.add_stream(sequence.recording, fmt::format("sequence{}", sequence.id));
}

void Scanner::report(Severity severity, std::string_view code, std::string cause,
                     std::string_view advice) {
  diagnostics_.report({.severity = severity,
                       .code = std::string(code),
                       .file = index_.files[file_].name(),
                       .offset = offset_,
                       .cause = std::move(cause),
                       .advice = std::string(advice)});
}

/// A statement tells whose it is by its stream.
void give_each_recording_a_stream(TraceIndex& index) {
  for (const Sequence& sequence : index.sequences) {
    if (index.recordings[sequence.recording].any_stream == no_stream) {
      index.add_stream(sequence.recording, "packets");
    }
  }
}

}  // namespace

std::unique_ptr<TraceIndex> scan_files(const std::vector<InputFile>& files, Workers& workers,
                                       Diagnostics& diagnostics) {
  for (Hindsight hindsight;;) {
    auto index = std::make_unique<TraceIndex>();
    index->files = files;
    index->hindsight = hindsight;
    Diagnostics found;
    Scanner scanner(*index, found);
    for (std::uint32_t file = 0; file < files.size(); ++file) {
      scanner.scan_file(file, workers);
    }
    // Seams come first, because what is learnt of clocks refers to the recordings that they make.
    if (Hindsight late = scanner.finish(); hindsight.seams.empty() && !late.seams.empty()) {
      hindsight = {.seams = std::move(late.seams)};
    } else if (!hindsight.knows_clocks() && late.knows_clocks()) {
      late.seams = std::move(hindsight.seams);
      hindsight = std::move(late);
    } else {
      place_joined_traces(*index, found);
      give_each_recording_a_stream(*index);
      diagnostics.report_all(found.problems());
      return index;
    }
  }
}

}  // namespace tracebraid::perfetto::reader
