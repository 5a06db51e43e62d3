#include "formats/ctf/decode/segment.hpp"

#include <fmt/core.h>

#include <limits>

#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/ctf/decode/extent_reader.hpp"

namespace tracebraid::ctf {
namespace {

constexpr std::size_t least_read_bytes = 4096;
constexpr std::size_t most_read_bytes = std::size_t{256} * 1024;
// Slots refer to one another by 32-bit offsets.
constexpr std::size_t most_batch_bytes = std::size_t{128} << 20U;

class SegmentDecoder final : public Decoder {
public:
  SegmentDecoder(const Segment& segment, const Demand& demand, Diagnostics& diagnostics)
      : segment_(segment),
        diagnostics_(diagnostics),
        batch_bytes_(segment.steps_back ? most_batch_bytes : demand.batch_bytes),
        values_(demand.values ? Values::keep : Values::skip),
        reader_(segment.extent, segment.state,
                std::clamp(demand.batch_bytes / 2, least_read_bytes, most_read_bytes)),
        packet_fields_(segment.stream_class->packet_fields.fields.size()) {}

  bool decode(Batch& batch) override {
    using Step = ExtentReader::Step;
    if (std::exchange(is_first_batch_, false)) {
      add(batch, segment_.extent.gap_before);
    }
    take_packet_fields(batch);
    do {
      switch (reader_.next(batch)) {
        case Step::event: add_events(batch); break;
        case Step::packet: begin_packet(batch); break;
        case Step::fault: skip_rest_of_packet(batch); break;
        case Step::packet_end: break;
        case Step::done: add(batch, segment_.extent.gap_after); return false;
      }
    } while (batch.size_in_bytes() <= batch_bytes_);
    return true;
  }

private:
  void take_packet_fields(Batch& batch) {
    if (reader_.cursor.head().stream == segment_.stream_class && reader_.fault == Fault::none) {
      packet_slot_ = reader_.cursor.copy_packet_fields(batch);
    }
  }

  /// Adds the event that was just read, and the ordinary ones after it.
  void add_events(Batch& batch) {
    const DecodedEvent event = reader_.event;
    StreamState& state = reader_.state;
    for (std::size_t field = 0; field < packet_fields_; ++field) {
      batch.slots[event.first_slot + field] = batch.slots[packet_slot_ + field];
    }
    const bool is_stray =
        state.time < std::max(state.last_event_time, state.earliest) || state.time > state.latest;
    std::int64_t error = is_stray ? error_of_stray() : hidden_ticks_;
    if (has_time_field_ &&
        reader_.cursor.time().bits == 0) {  // It is shown at the last one's time.
      error = no_bound;
    }
    batch.rows.push_back({&event.program->type, Reading{state.time}, no_time, error, segment_.clock,
                          segment_.stream, event.first_slot});
    if (can_burst_ && !is_stray && error == 0 && batch.size_in_bytes() <= batch_bytes_) {
      Burst burst{segment_.clock,     segment_.stream, packet_slot_, batch_bytes_,
                  state.counter_bits, state.time,      state.latest, values_};
      reader_.cursor.read_burst(burst, batch);
      state.time = burst.time;
    }
    state.last_event_time = state.time;
  }

  /// In ticks. Hidden wraps may be the very reason why an event seems out of order.
  [[gnu::noinline]] std::int64_t error_of_stray() {
    const std::int64_t doubt = doubt_time();
    return doubt == no_bound ? no_bound : std::max(doubt, hidden_ticks_);
  }

  /// Reports an event that is out of order or outside its packet, and returns its doubt in ticks.
  std::int64_t doubt_time() {
    const StreamState& state = reader_.state;
    const std::uint64_t second = segment_.stream_class->clock->frequency;
    if (state.time < state.last_event_time) {
      const std::uint64_t back = state.last_event_time - state.time;
      const bool is_short = std::min(reader_.cursor.time().bits, state.counter_bits) < 64;
      report(
          Severity::warning, "ctf.time_steps_back",
          fmt::format("the time of the event \"{}\" steps back by {}{}",
                      reader_.event.program->type.name, duration(back),
                      is_short ? ", which is likelier a reordering than a wrap" : ""),
          "Its error bound includes this. Let the tracer stamp and write an event under one lock");
      return back > second ? no_bound : static_cast<std::int64_t>(back);
    }
    const bool is_late = state.time > state.latest;
    const std::uint64_t distance =
        is_late ? state.time - state.latest : state.earliest - state.time;
    if (!std::exchange(packet_has_strays_, true)) {
      report(Severity::warning, "ctf.event_outside_packet",
             fmt::format("an event lies {} {} of its packet; the event's own time is used",
                         duration(distance), is_late ? "after the end" : "before the beginning"),
             "No event is lost. LTTng before 2.11 and barectf before 2.3.1 do this; update the "
             "tracer");
    }
    return distance > second ? no_bound : 0;
  }

  void begin_packet(Batch& batch) {
    take_packet_fields(batch);
    packet_has_strays_ = false;
    check_for_hidden_wraps();
    const RecordedLoss loss = reader_.loss;
    if (loss.packets != 0) {
      const std::uint64_t time = reader_.state.time;
      const std::string span = previous_end_ != 0 && time > previous_end_
                                   ? " in the " + duration(time - previous_end_)
                                   : "";
      report(Severity::warning, "ctf.lost_packets",
             fmt::format("{} lost{} before this packet", were(loss.packets, "packet"), span),
             "Give the tracer more or larger buffers, and check that all its files were copied");
      add(batch, {.reason = "lost packets", .lost_packets = loss.packets});
    }
    if (loss.events != 0) {
      report(Severity::warning, "ctf.discarded_events",
             fmt::format("{} discarded by the tracer before the end of this packet",
                         were(loss.events, "event")),
             "Give the tracer larger buffers, or enable fewer events");
      add(batch, {.reason = "discarded events", .lost_events = loss.events});
    }
    previous_end_ = reader_.state.packet_end;
  }

  void skip_rest_of_packet(Batch& batch) {
    const Cursor& cursor = reader_.cursor;
    const Extent& extent = segment_.extent;
    const bool is_known_cut = reader_.fault == Fault::out_of_data && cursor.end() >= extent.end &&
                              !extent.gap_after.reason.empty();
    if (is_known_cut) {
      return;
    }
    const std::uint64_t end = std::max(std::min(cursor.end(), extent.end), reader_.step_start);
    const std::uint64_t lost = (end - reader_.step_start + 7) / 8;
    report(Severity::damage, "ctf.bad_event", cursor.explain(reader_.fault),
           "The rest of the packet is skipped", lost);
    add(batch, {.reason = "damaged packet", .lost_bytes = lost});
  }

  void check_for_hidden_wraps() {
    const auto found = segment_.hidden_wraps.find(reader_.cursor.head().offset);
    hidden_ticks_ = 0;
    if (found != segment_.hidden_wraps.end()) {
      hidden_ticks_ =
          static_cast<std::int64_t>(std::min<std::uint64_t>(found->second, end_of_time));
      report(
          Severity::warning, "ctf.hidden_wraps",
          fmt::format("a packet ends more than a wrap of its timestamps after its last event, so "
                      "its events may be up to {} later than shown",
                      duration(found->second)),
          "Their error bounds include this");
    }
  }

  void add(Batch& batch, const Gap& gap) const {
    if (!gap.reason.empty()) {
      const std::uint64_t time =
          std::clamp(reader_.state.time, segment_.first_time, segment_.last_time);
      add_gap(batch, segment_.stream, segment_.clock, Reading{time}, gap);
    }
  }

  static std::string were(std::uint64_t count, std::string_view noun) {
    return counted(count, noun) + (count == 1 ? " was" : " were");
  }

  [[nodiscard]] std::string duration(std::uint64_t ticks) const {
    return format_ticks(ticks, segment_.stream_class->clock->frequency);
  }

  void report(Severity severity, const char* code, std::string cause, const char* advice = "",
              std::uint64_t lost_bytes = 0) const {
    diagnostics_.report({severity, code, segment_.extent.file->file.name(), reader_.step_start / 8,
                         lost_bytes, std::move(cause), advice});
  }

  const Segment& segment_;
  Diagnostics& diagnostics_;
  std::size_t batch_bytes_;
  Values values_;
  ExtentReader reader_;
  std::size_t packet_fields_;
  std::size_t packet_slot_ = 0;
  std::uint64_t previous_end_ = segment_.state.packet_end;
  bool has_time_field_ = segment_.stream_class->has_time_field;
  bool can_burst_ = !has_time_field_ && segment_.state.scale == nullptr;
  bool is_first_batch_ = true;
  std::int64_t hidden_ticks_ = 0;
  bool packet_has_strays_ = false;
};

}  // namespace

std::unique_ptr<Decoder> open_segment(const Segment& segment, const Demand& demand,
                                      Diagnostics& diagnostics) {
  return std::make_unique<SegmentDecoder>(segment, demand, diagnostics);
}

}  // namespace tracebraid::ctf
