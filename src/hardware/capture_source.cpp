#include "hardware/capture_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/cache/remember.hpp"
#include "base/text.hpp"
#include "hardware/capture/frames.hpp"
#include "hardware/capture/shares.hpp"
#include "hardware/dump.hpp"
#include "hardware/rows/profile.hpp"
#include "hardware/rows/turns.hpp"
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
                      : "no trace unit that can be read has the ID " + join(ids, ", "),
         .advice = buffer.fragments ? "Check that no other program traced into the same sink"
                                    : "If that is trace and not noise, describe its unit in the "
                                      "snapshot or with --trace-unit"});
  }
}

struct SurveyLinks {
  std::span<const Share> shares;

  void pack(auto& out, const Share* const& share) const { out(share - shares.data()); }
  void unpack(auto& in, const Share*& share) const {
    const auto place = static_cast<std::size_t>(in.template next<std::ptrdiff_t>());
    in.require(place < shares.size());
    share = &shares[place];
  }
};

class CaptureSource final : public Source {
public:
  CaptureSource(Capture capture, const Programs& programs, const ReadRequest& request,
                SourceDescription so_far)
      : capture_(std::move(capture)), workers_(request.workers), detail_(request.options.detail) {
    for (const auto& program : programs) {
      std::ranges::move(program->locations(), std::back_inserter(program_files_));
    }
    index_ = request.index.with(cache::packed("capture", capture_.path)).with_files(program_files_);
    description = std::move(so_far);
    first_stream_ = static_cast<std::uint32_t>(description.streams.size());
    for (std::size_t index = 0; index < capture_.buffers.size(); ++index) {
      add_units(index, programs, request.diagnostics);
    }
    describe_units(request.source_name(capture_.path));

    const std::optional<unsigned> bits =
        setting_for(request.options.counter_bits, description.name);
    timings_.resize(units_.size());
    workers_.for_each(units_.size(), [&](std::size_t index, unsigned) {
      unsigned& timestamp_bits = units_[index].traits.timestamp_bits;
      timestamp_bits = std::min(timestamp_bits, bits.value_or(64));
      timings_[index].survey = cache::remember(
          index_.with(cache::packed("survey", index)), request.diagnostics,
          [&](Diagnostics&) { return survey(units_[index], read_ahead(units_.size())); },
          SurveyLinks{units_[index].shares});
    });
    describe_clocks(
        units_, timings_,
        {setting_for(request.options.frequencies, description.name), capture_.timestamp_frequency},
        description, request.diagnostics);
    group_units();
  }

  [[nodiscard]] std::vector<Chunk> chunks(const Demand& /*demand*/) const override {
    std::vector<Chunk> all;
    for (const std::vector<PlacedUnit>& group : groups_) {
      Chunk& chunk = all.emplace_back(Chunk{.id = all.size()});
      for (const PlacedUnit& placed : group) {
        chunk.size += placed.unit.size;
        std::ranges::copy(spans_of(placed.unit, placed.timing), std::back_inserter(chunk.spans));
      }
    }
    return all;
  }

  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const override {
    const std::vector<PlacedUnit>& group = groups_[chunk.id];
    const Origins origins = demand.code                             ? Origins::images
                            : group.front().unit.memory.has_lines() ? Origins::lines
                                                                    : Origins::none;
    return decode_in_turns(
        group,
        {demand.code ? Detail::ranges : detail_, demand.batch_bytes, read_ahead(groups_.size()),
         origins, index_.with(cache::packed("checkpoints", chunk.id))},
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
      const PlacedUnit alone[] = {{units_[index], timing}};
      const DecodeSettings settings{Detail::ranges, Demand().batch_bytes,
                                    read_ahead(units_.size())};
      profiles[index].add(units_[index], *decode_in_turns(alone, settings, known_already),
                          maps.first(has_time ? maps.size() : 0));
    });
    Profile whole;
    for (const Profile& profile : profiles) {
      whole.add(profile);
    }
    return whole.tables();
  }

  [[nodiscard]] std::optional<std::vector<std::string>> side_files() const override {
    return program_files_;
  }

private:
  /// Threads go to the decoders first, and those left over to the pieces of each.
  [[nodiscard]] ReadAhead read_ahead(std::size_t decoders) const {
    const auto share = static_cast<unsigned>(workers_.size() / decoders);
    return {&workers_, share < 2 ? 0 : std::min(share, most_pieces_ahead)};
  }

  void group_units() {
    std::map<ClockIndex, std::size_t> hosted_on;
    for (std::uint32_t index = 0; index < units_.size(); ++index) {
      const std::vector<ReadingSpan> spans = spans_of(units_[index], timings_[index]);
      const std::size_t group =
          units_[index].hosting && spans.size() == 1
              ? hosted_on.try_emplace(spans.front().clock, groups_.size()).first->second
              : groups_.size();
      groups_.resize(std::max(groups_.size(), group + 1));
      groups_[group].push_back({units_[index], timings_[index], first_stream_ + index});
    }
  }

  /// All units of a host see the same memory.
  Memory memory_of(const Capture::Unit& captured, const Programs& programs) const {
    if (!captured.hosting) {
      return {programs, captured.dumps};
    }
    return units_.empty() ? Memory(programs, {}, captured.hosting->host) : units_.front().memory;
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
    const FragmentCensus census =
        cache::remember(index_.with(cache::packed("census", buffer_index)), diagnostics,
                        [&](Diagnostics& found) { return FragmentCensus(buffer, found); });
    BytesById unclaimed = census.totals();
    const bool has_bytes = buffer.fragments ? std::ranges::max(unclaimed) != 0 : buffer.size() != 0;
    unclaimed[null_id] = is_raw ? unclaimed[null_id] : 0;
    const std::size_t units_before = units_.size();
    for (const Capture::Unit& captured : capture_.units) {
      std::optional<Unit> unit = captured.buffer == buffer_index
                                     ? make_unit(captured.settings, buffer, diagnostics)
                                     : std::nullopt;
      if (!unit) {
        continue;
      }
      const std::uint8_t id = is_raw ? null_id : unit->traits.trace_id % 128;
      unit->size = std::exchange(unclaimed[id], 0);
      if (unit->size != 0) {
        unit->memory = memory_of(captured, programs);
        unit->hosting = captured.hosting;
        unit->shares =
            unit->hosting ? census.shares_of(buffer, id, *unit->hosting) : std::vector<Share>();
        units_.push_back(std::move(*unit));
      }
    }
    report_unclaimed(buffer, std::span(unclaimed).first(first_reserved_id), diagnostics);
    if (units_.size() == units_before && !is_raw && has_bytes) {
      diagnostics.report({.code = "coresight.no_data",
                          .file = buffer.name(),
                          .cause = "no frame holds data of a known trace unit",
                          .advice = "Check the trace IDs and the format"});
    }
  }

  void describe_units(const std::string& source_name) {
    std::set<std::string> names;
    std::set<std::string> versions;
    for (Unit& unit : units_) {
      unit.name = claim_name(unit.name, "-", names);
      versions.insert(unit.traits.version);
      description.streams.push_back({unit.name});
    }
    std::vector<std::string> all_versions(versions.begin(), versions.end());
    if (description.format.empty()) {
      description.name = source_name;
      description.format = "coresight";
      description.traces.push_back({source_name});
    } else if (!description.version.empty()) {
      all_versions.insert(all_versions.begin(), description.version);
    }
    description.version = join(all_versions, ", ");
  }

  Capture capture_;
  Workers& workers_;
  Detail detail_;
  std::vector<std::string> program_files_;
  cache::Index index_;
  std::vector<Unit> units_;
  std::vector<Timing> timings_;
  std::vector<std::vector<PlacedUnit>> groups_;  ///< One for each chunk.
  std::uint32_t first_stream_ = 0;
};

}  // namespace

std::unique_ptr<Source> scan_capture(Capture capture, const Programs& programs,
                                     const ReadRequest& request, SourceDescription so_far) {
  return std::make_unique<CaptureSource>(std::move(capture), programs, request, std::move(so_far));
}

}  // namespace tracebraid::coresight
