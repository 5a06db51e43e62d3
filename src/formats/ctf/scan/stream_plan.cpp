// A run of packets whose heads bound their events becomes a segment unread. Any other run is
// *walked*: decoded once here, to learn its times and to cut it where a chunk is full or the
// counter was reset. The last run of a stream is always walked, since no later packet bounds the
// events that some tracers write after a packet's end; it also tests whether the heads are true.

#include "formats/ctf/scan/stream_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/ctf/decode/extent_reader.hpp"
#include "formats/ctf/scan/counter_report.hpp"

namespace tracebraid::ctf {
namespace {

constexpr std::size_t walk_read_bytes = std::size_t{128} * 1024;

/// barectf before 2.3.1 can stamp an event before it opens the event's packet.
bool writes_early_events(const Trace& trace) {
  const auto part = [&](std::string_view key) {
    return parse_unsigned(trace.setting(key)).value_or(0);
  };
  return trace.setting("tracer_name") == "barectf" &&
         std::array{part("tracer_major"), part("tracer_minor"), part("tracer_patch")} <
             std::array<std::uint64_t, 3>{2, 3, 1};
}

/// One pass over a stream under given rules.
class StreamWalk {
public:
  StreamWalk(const StreamRuns& runs, const GivenCounter& given, const CounterRules& rules,
             bool trust_heads)
      : rules_(rules),
        widest_(runs[0].first.stream->widest_timestamp()),
        survey_(widest_, given),
        state_{.time = rules.start, .counter_bits = rules.bits, .scale = rules.scale} {
    for (std::size_t index = 0; index < runs.size(); ++index) {
      const PacketRun& run = runs[index];
      is_repeating_ = run.repeated_until > run.extent.begin;
      const bool is_of_a_piece = !is_repeating_ || run.repeated_until >= run.extent.end;
      if (trust_heads && run.is_timed && is_of_a_piece && index + 1 < runs.size()) {
        trust(run, runs[index + 1].first.begin_time);
      } else {
        walk(run);
      }
    }
  }

  std::vector<Segment> segments;
  bool has_early_events = false;
  bool has_trusted = false;

  [[nodiscard]] const CounterSurvey& survey() const { return survey_; }

private:
  using Step = ExtentReader::Step;
  using Origin = CounterSurvey::Origin;

  void trust(const PacketRun& run, std::uint64_t next_begin) {
    add({run.extent, state_, run.first.stream, run.first.begin_time,
         std::max(run.latest_end_time, next_begin), epoch_});
    state_ = {.time = run.last.end_time,
              .packet_end = run.last.end_time,
              .has_packet = true,
              .sequence_number = run.last.sequence_number,
              .discarded_events = run.last.discarded_events};
    survey_.skip_to(run.last.end_time);
    has_trusted = true;
  }

  void walk(const PacketRun& run) {
    open_ = {run.extent, state_, run.first.stream, ~std::uint64_t{0}, 0, epoch_};
    origin_ = run.follows_banner ? Origin::after_banner : Origin::event_or_packet;
    ExtentReader reader(run.extent, state_, walk_read_bytes);
    while (true) {
      if (scratch_.slots.size() > 1024 || scratch_.bytes.size() > 8192) {
        scratch_.clear();
      }
      const Step step = reader.next(scratch_);
      if (step == Step::done) {
        break;
      }
      const bool can_begin_segment = step == Step::event || step == Step::packet;
      if (can_begin_segment && is_new_reset(reader.step_start)) {
        cut(reader, {.counter_bits = rules_.bits, .scale = rules_.scale});
        open_.epoch = ++epoch_;
        reader = ExtentReader(open_.extent, open_.state, walk_read_bytes);
        continue;
      }
      if (is_repeating_ && step == Step::event && reader.cursor.position() > run.repeated_until) {
        cut(reader, state_);
        is_repeating_ = false;
      }
      // A packet that is one of many stays whole.
      const bool can_cut = step == Step::packet ||
                           (step == Step::event && reader.cursor.head().size > 8 * chunk_bytes);
      if (can_cut && reader.step_start - open_.extent.begin >= 8 * chunk_bytes) {
        cut(reader, state_);
      }
      take(step, reader);
      state_ = reader.state;
    }
    close();
  }

  bool is_new_reset(std::uint64_t position) {
    const StreamPlace place(open_.extent.file, position);
    if (rules_.resets.empty() || place == last_reset_ || !rules_.resets.contains(place)) {
      return false;
    }
    last_reset_ = place;
    return true;
  }

  void take(Step step, ExtentReader& reader) {
    const PacketHead& head = reader.cursor.head();
    StreamState& state = reader.state;
    if (step == Step::event) {
      cover(state.time);
      open_.steps_back = open_.steps_back || state.time < state.last_event_time;
      has_early_events = has_early_events || state.time < state.earliest;
      state.last_event_time = state.time;
      observe(reader.cursor.time(), reader.step_start, origin_);
    } else if (step == Step::packet) {
      if (reader.loss.any()) {
        cover(state.time);
      }
      observe({head.begin_time, head.stream->widths[Role::begin_time]}, reader.step_start, origin_);
    } else if (step == Step::fault) {
      cover(state.time);
    } else if (head.end_time != 0) {
      note_hidden_wraps(head, state);
      observe({head.end_time, head.stream->widths[Role::end_time]}, reader.step_start,
              Origin::packet_end);
    }
  }

  void note_hidden_wraps(const PacketHead& head, const StreamState& state) {
    const unsigned bits = head.stream->widths[Role::event_time];
    const bool has_events = head.content_bits > head.head_bits;
    if (has_events && bits != 0 && state.latest == state.packet_end && state.latest > state.time) {
      if (const std::uint64_t hidden = (state.latest - state.time) & ~low_bits(bits); hidden != 0) {
        open_.hidden_wraps[head.offset] = hidden;
      }
    }
  }

  void observe(RawTime time, std::uint64_t position, Origin origin) {
    if (time.bits != 0 && time.bits >= std::min(widest_, rules_.bits)) {
      survey_.observe(time.value, {open_.extent.file, position}, origin);
      origin_ = Origin::event_or_packet;
    }
  }

  void cover(std::uint64_t time) {
    open_.first_time = std::min(open_.first_time, time);
    open_.last_time = std::max(open_.last_time, time);
  }

  /// Ends the open segment before the reader's last step, and begins the next in `state`.
  void cut(const ExtentReader& reader, const StreamState& state) {
    Extent rest = open_.extent;
    rest.packet = reader.cursor.head().offset;
    rest.begin = open_.extent.end = reader.step_start;
    rest.gap_before = open_.extent.gap_after = {};
    open_.extent.ends_in_cut_packet = false;
    close();
    state_ = state;
    open_ = {rest, state_, open_.stream_class, ~std::uint64_t{0}, 0, epoch_};
  }

  void close() {
    const bool has_gaps =
        !open_.extent.gap_before.reason.empty() || !open_.extent.gap_after.reason.empty();
    if (open_.first_time > open_.last_time && has_gaps) {
      cover(state_.time);
    }
    if (open_.first_time <= open_.last_time) {
      add(open_);
    }
  }

  void add(const Segment& segment) {
    if (!is_repeating_) {
      segments.push_back(segment);
    }
  }

  const CounterRules& rules_;
  unsigned widest_;
  CounterSurvey survey_;
  StreamState state_;  // Before the reader's last step.
  Segment open_;
  Batch scratch_;
  Origin origin_ = Origin::event_or_packet;
  StreamPlace last_reset_;
  std::uint32_t epoch_ = 0;
  bool is_repeating_ = false;  // What another file gives only carries the clock and counters on.
};

void report_wrong_rate(const StreamRuns& runs, const GivenCounter& counter, std::uint64_t highest,
                       Diagnostics& diagnostics) {
  diagnostics.report({.code = "ctf.wrong_counter",
                      .file = runs[0].extent.file->file.name(),
                      .cause = fmt::format(
                          "its timestamps reach {}, but the counter of --counter-bits wraps after "
                          "{}, so that option is not used",
                          format_ticks(highest, counter.frequency),
                          format_ticks(counter.scale->period(), counter.frequency)),
                      .advice = "Check the counter's width and rate"});
}

}  // namespace

StreamPlan plan_stream(const StreamRuns& runs, const GivenCounter& counter, std::string_view source,
                       Diagnostics& diagnostics) {
  const auto goes_back = [](const PacketRun& a, const PacketRun& b) {
    return b.first.begin_time < a.last.begin_time;
  };
  const CounterRules plain{.bits = counter.bits};
  const bool trust_heads = counter.bits == 64 && counter.scale == nullptr &&
                           std::ranges::adjacent_find(runs, goes_back) == runs.end() &&
                           !writes_early_events(runs[0].extent.file->schema->metadata.trace);
  std::optional<StreamWalk> walk(std::in_place, runs, counter, plain, trust_heads);
  if (counter.scale != nullptr && walk->survey().highest() > counter.scale->period()) {
    report_wrong_rate(runs, counter, walk->survey().highest(), diagnostics);
    return plan_stream(runs, {.frequency = counter.frequency}, source, diagnostics);
  }
  CounterRules found = walk->survey().conclude();
  const auto differs = [&] {
    return found.bits != plain.bits || !found.resets.empty() || found.scale != nullptr;
  };
  if (walk->has_trusted && (walk->has_early_events || differs())) {
    found = walk.emplace(runs, counter, plain, false).survey().conclude();
  }
  report_counter(walk->survey(), found, *runs[0].first.stream, runs[0].extent.file->file, source,
                 diagnostics);
  const std::uint64_t wrap_period = walk->survey().wrap_period(found);
  if (differs()) {
    walk.emplace(runs, counter, found, false);
  }
  return {std::move(walk->segments), wrap_period};
}

}  // namespace tracebraid::ctf
