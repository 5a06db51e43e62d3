#include "formats/perfetto/write/relay.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "formats/perfetto/read/scan/source_description.hpp"
#include "formats/perfetto/write/rewriter.hpp"

namespace tracebraid::perfetto::relay {
namespace {

/// Cancels the sink's work when a failure takes away what that work refers to.
struct AbandonOnExit {
  PacketSink& sink;
  ~AbandonOnExit() { sink.abandon(); }
};

}  // namespace

Relay::Relay(const Braid& braid, std::uint32_t source, Layout& layout)
    : braid_(braid),
      number_(source),
      layout_(layout),
      source_(static_cast<const reader::PerfettoSource&>(*braid.sources()[source])),
      maps_(braid.alignment().maps[source]) {
  claim_machines(source, layout);
  if (layout.machine_of(source) == 0) {
    keep_own_ids_clear(layout);
  }
  for (const reader::ChunkIndex& chunk : index().chunks) {
    layout.include(span_of(chunk).first);
  }
}

void Relay::claim_machines(std::uint32_t source, Layout& layout) {
  const std::deque<reader::Recording>& recordings = index().recordings;
  const auto host = std::ranges::find(recordings, 0U, &reader::Recording::machine_id);
  const std::uint32_t main = host == recordings.end() ? 0 : host->first_of_machine;
  const bool has_several = std::ranges::any_of(
      recordings, [&](const reader::Recording& other) { return other.first_of_machine != main; });
  for (std::uint32_t number = 0; number < recordings.size(); ++number) {
    const std::uint32_t first = recordings[number].first_of_machine;
    const std::string label = reader::machine_label(index(), number);
    const std::string name = source_.description.name + (label.empty() ? "" : "/" + label);
    if (first != number) {
      destinations_.push_back({destinations_[first].machine, number * hash_multiplier});
    } else if (number != main) {
      destinations_.push_back({layout.add_machine(name)});
    } else {
      destinations_.push_back({layout.machine_of(source)});
      if (has_several) {
        layout.machines[layout.machine_of(source)].name = name;
      }
    }
  }
}

/// An input that was itself merged has used the first choice already.
void Relay::keep_own_ids_clear(Layout& layout) const {
  constexpr std::uint64_t own_id_count = std::uint64_t{1} << 40U;
  const auto takes_own_sequence = [&](const reader::Sequence& sequence) {
    return sequence.id - layout.own_sequence < Layout::own_sequence_count;
  };
  const auto takes_own_track = [&](const reader::Recording& recording) {
    return std::ranges::any_of(recording.tracks, [&](const auto& track) {
      return track.first - layout.own_ids < own_id_count;
    });
  };
  while (std::ranges::any_of(index().sequences, takes_own_sequence)) {
    layout.own_sequence += Layout::own_sequence_count;
  }
  while (std::ranges::any_of(index().recordings, takes_own_track)) {
    layout.own_ids += own_id_count;
  }
}

TimeSpan Relay::span_of(const reader::ChunkIndex& chunk) const {
  TimeSpan whole{end_of_time, no_time};
  for (const auto* spans : {&chunk.spans, &chunk.other_spans}) {
    for (const ReadingSpan& span : *spans) {
      if (span.clock != no_clock) {
        const TimeSpan times = map(span.clock).cover(span.first, span.last);
        whole = {std::min(whole.first, times.first), std::max(whole.last, times.last)};
      }
    }
  }
  return whole;
}

std::uint64_t Relay::wall_offset() const {
  for (const reader::ClockLink& link : index().links) {
    std::optional<Reading> wall;
    Time time = no_time;
    for (const ClockReading& reading : link.readings) {
      if (reading.clock == index().trace_clock) {
        time = map(reading.clock).place_one(reading.reading).time;
      }
      if (index().clocks[reading.clock].key.id == reader::clock_id::realtime) {
        wall = reading.reading;
      }
    }
    if (wall && time != no_time) {
      return ticks(*wall) - std::min(ticks(*wall), layout_.stamp(time));
    }
  }
  return 0;
}

void Relay::report_unknown_payloads() const {
  std::vector<std::string> names;
  for (const auto& entry : index().payloads) {
    if (role_of(entry.first) == Role::unknown) {
      names.push_back(reader::payload_name(entry.first));
    }
  }
  if (names.empty()) {
    return;
  }
  const bool is_cut = braid_.selection().window != TimeSpan{};
  braid_.diagnostics().report(
      {.severity = is_cut || moves_times() ? Severity::warning : Severity::note,
       .code = "perfetto.opaque_payloads",
       .file = index().files[0].name(),
       .cause = fmt::format("tracebraid does not know what these packets hold. {}Their timestamps "
                            "are converted, but any time inside them stays on its own clock: {}",
                            is_cut ? "Those outside the window are dropped, even if they have "
                                     "names or base values for the others. "
                                   : "",
                            join(names, ", ")),
       .advice = "Check their tracks against the input before you rely on them"});
}

bool Relay::moves_times() const {
  return std::ranges::any_of(index().chunks, [&](const reader::ChunkIndex& chunk) {
    return std::ranges::any_of(chunk.other_spans, [&](const ReadingSpan& span) {
      return std::ranges::any_of(std::array{span.first, span.last}, [&](Reading reading) {
        return layout_.stamp(map(span.clock).place_one(reading).time) != ticks(reading);
      });
    });
  });
}

/// The output has no place for the missing bound by which other commands show this.
void Relay::report_doubtful_events() const {
  if (const std::uint64_t count = index().doubtful_events; count != 0) {
    braid_.diagnostics().report(
        {.severity = Severity::note,
         .code = "perfetto.doubtful_times",
         .file = index().files[0].name(),
         .cause = fmt::format("{} may be too early, as times are sums of steps and "
                              "some steps may be among the lost packets",
                              counted(count, "event")),
         .advice = "`print` shows such events with no bound"});
  }
}

void Relay::write(PacketSink& sink) const {
  report_unknown_payloads();
  report_doubtful_events();
  const Cut cut(*this);
  const AbandonOnExit guard{sink};
  for (const CutChunk& chunk : cut.chunks()) {
    sink.submit([&](TextBuffer& packets) { Rewriter(*this, cut, chunk, packets).run(); });
  }
  sink.drain();
}

}  // namespace tracebraid::perfetto::relay
