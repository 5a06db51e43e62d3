#include "formats/ctf/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/text.hpp"
#include "formats/ctf/dump.hpp"
#include "formats/ctf/scan/stream_plan.hpp"

namespace tracebraid::ctf {
namespace {

std::string relative_to(std::string_view folder, std::string_view path) {
  return std::string(path.substr(std::min(folder.size() + (folder.empty() ? 0 : 1), path.size())));
}

class TraceSource final : public Source {
public:
  TraceSource(std::string name, std::vector<TraceParts> traces, const ReadRequest& request)
      : traces_(std::move(traces)), frequency_(setting_for(request.options.frequencies, name)) {
    description.name = std::move(name);
    description.format = "ctf";
    describe_traces();
    const std::vector<StreamRuns> streams = find_streams(request.diagnostics);
    std::vector<GivenCounter> counters;
    counters.reserve(streams.size());
    for (const StreamRuns& stream : streams) {
      counters.push_back(given_counter(*stream[0].first.stream, request.options));
    }
    std::vector<StreamPlan> plans(streams.size());
    request.workers.for_each(streams.size(), [&](std::size_t index, unsigned) {
      plans[index] =
          plan_stream(streams[index], counters[index], description.name, request.diagnostics);
    });
    for (std::uint32_t stream = 0; stream < plans.size(); ++stream) {
      for (Segment& segment : plans[stream].segments) {
        segment.stream = stream;
        segment.clock = clock_of(segment, plans[stream].wrap_period);
        segments_.push_back(std::move(segment));
      }
    }
    description.main_clock = description.clocks.empty() ? no_clock : 0;
  }

  [[nodiscard]] std::vector<Chunk> chunks(const Demand& /*demand*/) const override {
    std::vector<Chunk> result;
    result.reserve(segments_.size());
    for (const Segment& segment : segments_) {
      result.push_back(
          {result.size(),
           segment.extent.size(),
           {{segment.clock, Reading{segment.first_time}, Reading{segment.last_time}}}});
    }
    return result;
  }

  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const override {
    return open_segment(segments_[chunk.id], demand, diagnostics);
  }

  void dump(const TextSink& out, Diagnostics& /*diagnostics*/) const override {
    for (const TraceParts& trace : traces_) {
      for (const TraceFolder& folder : trace) {
        dump_folder(folder, out);
      }
    }
  }

  [[nodiscard]] std::span<const TraceParts> traces() const { return traces_; }

private:
  GivenCounter given_counter(const StreamProgram& stream, const Options& options) {
    const unsigned bits =
        std::clamp(setting_for(options.counter_bits, description.name).value_or(64), 1U, 64U);
    const std::uint64_t frequency = frequency_.value_or(stream.clock.value_or(Clock()).frequency);
    const std::uint64_t rate = setting_for(options.counter_rates, description.name).value_or(0);
    if (rate == 0 || rate == frequency) {
      return {.bits = bits, .frequency = frequency};
    }
    const ScaledCounter& scale = scales_.emplace_back(bits, rate, frequency);
    return {.frequency = frequency, .scale = scale.period() != 0 ? &scale : nullptr};
  }

  void describe_traces() {
    root_ = traces_[0][0].path;
    std::set<std::string> versions;
    for (const TraceParts& trace : traces_) {
      for (const TraceFolder& folder : trace) {
        root_ = common_folder(root_, folder.path);
        versions.insert(folder.schema->metadata.is_tsdl() ? "1.8" : "2");
      }
    }
    description.version = join(std::vector(versions.begin(), versions.end()), " and ");
    for (const TraceParts& trace : traces_) {
      const std::string name = relative_to(root_, trace[0].path);
      description.traces.push_back({name.empty() ? std::string(last_part(root_)) : name,
                                    trace[0].schema->metadata.trace.environment});
      description.traces.back().machine = description.traces.back().setting("hostname");
    }
  }

  std::vector<StreamRuns> find_streams(Diagnostics& diagnostics) {
    std::vector<StreamRuns> streams;
    for (std::uint32_t trace = 0; trace < traces_.size(); ++trace) {
      std::vector<PacketRun> runs;
      for (const TraceFolder& folder : traces_[trace]) {
        runs.insert(runs.end(), folder.runs.begin(), folder.runs.end());
      }
      for (StreamRuns& stream : gather_streams(runs, diagnostics)) {
        const StreamFile& file = *stream[0].extent.file;
        const std::optional<TimeField>& time_field = file.schema->metadata.time_field;
        description.streams.push_back(
            {std::string(file.file.base_name()), trace, time_field && time_field->is_inferred});
        streams.push_back(std::move(stream));
      }
    }
    tell_streams_apart(streams);
    return streams;
  }

  /// Where the files' names are not enough, all get their folders. What is still not told apart
  /// gets the ids in its packets.
  void tell_streams_apart(const std::vector<StreamRuns>& streams) {
    const auto count_names = [&] {
      std::map<std::string, unsigned> uses;
      for (const Stream& stream : description.streams) {
        ++uses[stream.name];
      }
      return uses;
    };
    if (count_names().size() == streams.size()) {
      return;
    }
    for (std::size_t index = 0; index < streams.size(); ++index) {
      description.streams[index].name =
          relative_to(root_, streams[index][0].extent.file->file.name());
    }
    const std::map<std::string, unsigned> uses = count_names();
    for (std::size_t index = 0; index < streams.size(); ++index) {
      const PacketHead& head = streams[index][0].first;
      if (std::string& name = description.streams[index].name; uses.at(name) > 1) {
        name += fmt::format("#{}.{}", head.stream->id, head.stream_id);
      }
    }
  }

  ClockIndex clock_of(const Segment& segment, std::uint64_t wrap_period) {
    const std::optional<Clock>& declared = segment.stream_class->clock;
    if (!declared) {
      return no_clock;
    }
    const std::uint32_t trace = description.streams[segment.stream].trace;
    std::vector<ClockIndex>& epochs =
        epochs_[{trace, declared->name, declared->identity, declared->frequency,
                 declared->offset_seconds, declared->offset_ticks}];
    while (epochs.size() <= segment.epoch) {
      Clock clock = *declared;
      if (traces_[trace][0].has_false_identity) {
        clock.identity.clear();
      } else {
        clock.machine = host_name(segment.extent.file->schema->metadata);
      }
      if (frequency_) {  // The offset keeps its length in seconds.
        const Int128 old = clock.frequency;
        const Int128 rest = (clock.offset_ticks % old + old) % old;
        clock.offset_seconds += static_cast<std::int64_t>((clock.offset_ticks - rest) / old);
        clock.offset_ticks = static_cast<Int128>(Uint128(rest) * *frequency_ / Uint128(old));
        clock.frequency = *frequency_;
      }
      if (!epochs.empty()) {  // What the metadata says of the counter's zero held only until then.
        clock = {.name = clock.name,
                 .frequency = clock.frequency,
                 .precision = clock.precision,
                 .machine = clock.machine,
                 .previous_epoch = epochs.back()};
      }
      epochs.push_back(static_cast<ClockIndex>(description.clocks.size()));
      description.clocks.push_back(std::move(clock));
    }
    if (std::uint64_t& shortest = description.clocks[epochs[segment.epoch]].wrap_period;
        wrap_period != 0 && (shortest == 0 || wrap_period < shortest)) {
      shortest = wrap_period;
    }
    return epochs[segment.epoch];
  }

  using ClockKey =
      std::tuple<std::uint32_t, std::string, std::string, std::uint64_t, std::int64_t, Int128>;

  std::vector<TraceParts> traces_;
  std::optional<std::uint64_t> frequency_;
  std::string_view root_;
  std::map<ClockKey, std::vector<ClockIndex>> epochs_;
  std::deque<ScaledCounter> scales_;
  std::vector<Segment> segments_;
};

}  // namespace

std::string host_name(const Metadata& metadata) {
  for (const std::string_view key : {"hostname", "host"}) {
    if (std::string name = metadata.trace.setting(key); !name.empty()) {
      return name;
    }
  }
  return {};
}

std::string_view common_folder(std::string_view a, std::string_view b) {
  const auto length = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const auto ends_part = [&](std::string_view path) {
    return length == path.size() || path[length] == '/';
  };
  if (ends_part(a) && ends_part(b)) {
    return a.substr(0, length);
  }
  const std::size_t slash = a.substr(0, length).rfind('/');
  return a.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::unique_ptr<Source> make_source(std::string name, std::vector<TraceParts> traces,
                                    const ReadRequest& request) {
  return std::make_unique<TraceSource>(std::move(name), std::move(traces), request);
}

std::vector<const TraceFolder*> folders_of(std::span<const std::unique_ptr<Source>> sources) {
  std::vector<const TraceFolder*> folders;
  for (const std::unique_ptr<Source>& source : sources) {
    const auto* own = dynamic_cast<const TraceSource*>(source.get());
    for (const TraceParts& trace : own != nullptr ? own->traces() : std::span<const TraceParts>()) {
      for (const TraceFolder& folder : trace) {
        folders.push_back(&folder);
      }
    }
  }
  return folders;
}

}  // namespace tracebraid::ctf
