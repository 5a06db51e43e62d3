#include "hardware/capture_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "hardware/capture/frames.hpp"
#include "hardware/dump.hpp"
#include "hardware/rows/profile.hpp"
#include "hardware/rows/unit_decoder.hpp"
#include "hardware/time/clocks.hpp"

namespace tracebraid::coresight {
namespace {

constexpr unsigned most_pieces_ahead = 6;
constexpr std::uint8_t first_reserved_id = 0x70;

void report_unclaimed(const TraceBuffer& buffer, std::span<const std::uint64_t> bytes_by_id,
                      Diagnostics& diagnostics) {
  constexpr std::size_t most_shown = 6;
  std::vector<std::string> ids;
  std::uint64_t bytes = 0;
  for (std::size_t id = 0; id < bytes_by_id.size(); ++id) {
    if (bytes_by_id[id] != 0 && ids.size() <= most_shown) {
      ids.push_back(ids.size() == most_shown ? "..." : fmt::format("{:#x}", id));
    }
    bytes += bytes_by_id[id];
  }
  if (bytes != 0) {
    diagnostics.report(
        {.code = "coresight.unclaimed_bytes",
         .file = buffer.name(),
         .lost_bytes = bytes,
         .cause = buffer.framing == Framing::raw
                      ? "no trace unit that can be read is said to write here"
                      : "no trace unit that can be read has the ID " + join(ids, ", ")});
  }
}

class CaptureSource final : public Source {
public:
  CaptureSource(Capture capture, const Programs& programs, const ReadRequest& request)
      : capture_(std::move(capture)), workers_(request.workers), detail_(request.options.detail) {
    description.name = request.source_name(capture_.path);
    description.format = "coresight";
    for (std::size_t index = 0; index < capture_.buffers.size(); ++index) {
      add_units(index, programs, request.diagnostics);
    }
    describe_units();

    const std::optional<unsigned> bits =
        setting_for(request.options.counter_bits, description.name);
    timings_.resize(units_.size());
    workers_.for_each(units_.size(), [&](std::size_t index, unsigned) {
      unsigned& timestamp_bits = units_[index].traits.timestamp_bits;
      timestamp_bits = std::min(timestamp_bits, bits.value_or(64));
      timings_[index].survey = survey(units_[index], read_ahead());
    });
    describe_clocks(
        units_, timings_,
        {setting_for(request.options.frequencies, description.name), capture_.timestamp_frequency},
        description, request.diagnostics);
  }

  [[nodiscard]] std::vector<Chunk> chunks(const Demand& /*demand*/) const override {
    std::vector<Chunk> all;
    for (std::size_t index = 0; index < units_.size(); ++index) {
      all.push_back({index, units_[index].size, spans_of(timings_[index])});
    }
    return all;
  }

  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const override {
    if (demand.code) {
      return open(chunk.id, Detail::ranges, Origins::images, demand, diagnostics);
    }
    return open(chunk.id, detail_,
                units_[chunk.id].memory.has_lines() ? Origins::lines : Origins::none, demand,
                diagnostics);
  }

  void dump(const TextSink& out, Diagnostics& diagnostics) const override {
    for (const Unit& unit : units_) {
      dump_unit(unit, out, diagnostics);
    }
  }

  [[nodiscard]] std::vector<SummaryTable> tables(
      std::span<const std::shared_ptr<const ClockMap>> maps) const override {
    std::vector<Profile> profiles(units_.size());
    workers_.for_each(units_.size(), [&](std::size_t index, unsigned) {
      const Timing& timing = timings_[index];
      const bool has_time = !timing.survey.epochs.empty() || timing.work_is_time;
      Diagnostics known_already;
      profiles[index].add(*open(index, Detail::ranges, Origins::none, {}, known_already),
                          maps.first(has_time ? maps.size() : 0));
    });
    Profile whole;
    for (const Profile& profile : profiles) {
      whole.add(profile);
    }
    return whole.tables();
  }

private:
  /// Threads go to the units first, and those left over to the pieces of each.
  [[nodiscard]] ReadAhead read_ahead() const {
    const auto share = static_cast<unsigned>(workers_.size() / units_.size());
    return {&workers_, share < 2 ? 0 : std::min(share, most_pieces_ahead)};
  }

  [[nodiscard]] std::unique_ptr<Decoder> open(std::size_t index, Detail detail, Origins origins,
                                              const Demand& demand,
                                              Diagnostics& diagnostics) const {
    return decode_unit(
        units_[index], timings_[index],
        {static_cast<std::uint32_t>(index), detail, demand.batch_bytes, read_ahead(), origins},
        diagnostics);
  }

  static std::optional<Unit> make_unit(const TraceUnit& settings, const TraceBuffer& buffer,
                                       Diagnostics& diagnostics) {
    Unit unit{.name = settings.core.empty() ? settings.name : settings.core,
              .settings = settings,
              .protocol = find_protocol(settings.type),
              .buffer = &buffer};
    std::string cause = fmt::format("its protocol \"{}\" is not one that is read", settings.type);
    try {
      if (unit.protocol != nullptr) {
        unit.traits = unit.protocol->describe(settings);
        return unit;
      }
    } catch (const Error& error) {
      cause = error.what();
    }
    diagnostics.report({.code = "coresight.unread_unit",
                        .file = buffer.name(),
                        .cause = fmt::format("{} is left out: {}", settings.name, cause)});
    return std::nullopt;
  }

  void add_units(std::size_t buffer_index, const Programs& programs, Diagnostics& diagnostics) {
    const TraceBuffer& buffer = capture_.buffers[buffer_index];
    const bool is_raw = buffer.framing == Framing::raw;
    // Bytes that no unit has claimed, by trace ID.
    std::array<std::uint64_t, 128> unclaimed{};
    unclaimed = is_raw ? unclaimed : count_bytes_by_id(buffer, diagnostics);
    unclaimed[null_id] = is_raw ? buffer.size() : 0;
    const std::size_t units_before = units_.size();
    for (const Capture::Unit& captured : capture_.units) {
      std::optional<Unit> unit = captured.buffer == buffer_index
                                     ? make_unit(captured.settings, buffer, diagnostics)
                                     : std::nullopt;
      if (!unit) {
        continue;
      }
      unit->size = std::exchange(unclaimed[is_raw ? null_id : unit->traits.trace_id % 128], 0);
      if (unit->size != 0) {
        unit->memory = Memory(programs, captured.dumps);
        units_.push_back(std::move(*unit));
      }
    }
    report_unclaimed(buffer, std::span(unclaimed).first(first_reserved_id), diagnostics);
    if (units_.size() == units_before && !is_raw && buffer.size() != 0) {
      diagnostics.report({.code = "coresight.no_data",
                          .file = buffer.name(),
                          .cause = "no frame holds data of a known trace unit",
                          .advice = "Check the trace IDs and the format"});
    }
  }

  void describe_units() {
    std::set<std::string> names;
    std::set<std::string> versions;
    for (Unit& unit : units_) {
      unit.name = claim_name(unit.name, "-", names);
      versions.insert(unit.traits.version);
      description.streams.push_back({unit.name});
    }
    description.version = join(std::vector(versions.begin(), versions.end()), ", ");
    description.traces.push_back({description.name});
  }

  Capture capture_;
  Workers& workers_;
  Detail detail_;
  std::vector<Unit> units_;
  std::vector<Timing> timings_;
};

}  // namespace

std::unique_ptr<Source> scan_capture(Capture capture, const Programs& programs,
                                     const ReadRequest& request) {
  return std::make_unique<CaptureSource>(std::move(capture), programs, request);
}

}  // namespace tracebraid::coresight
