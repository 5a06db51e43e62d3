#include "clock/random_evidence.hpp"

#include <array>

#include "match/align.hpp"
#include "support/scripted_source.hpp"

namespace tracebraid::testing {
namespace {

class EvidenceScript {
public:
  explicit EvidenceScript(std::span<const std::uint8_t> bytes) : bytes_(bytes) {
    const unsigned flags = next();
    options_.clock_model = flags % 8 == 0 ? ClockModel::perfetto : ClockModel::fit;
    const char* rules[] = {"out(id) -> in(id)", "out(id) -> in(id) min 1us", "out(id) = in(id)",
                           "auto"};
    options_.matches = {rules[flags / 8 % 4]};
    if (flags >= 192) {
      options_.offsets["b"] = std::chrono::nanoseconds(static_cast<std::int64_t>(number()));
    }
    for (const char* name : {"a", "b", "c"}) {
      add_device(name);
    }
    while (!bytes_.empty()) {
      step();
    }
  }

  std::size_t solve() {
    Workers workers(1);
    Diagnostics diagnostics;
    clock::Solution solution;
    try {
      solution = match::align(sources_, options_, workers, diagnostics);
    } catch (const Error&) {
      options_.matches.clear();  // The rule matched nothing.
      solution = match::align(sources_, options_, workers, diagnostics);
    }
    std::size_t faults = 0;
    for (const auto write : {to_html, static_cast<decltype(&to_html)>(to_text),
                             static_cast<decltype(&to_html)>(to_json)}) {
      faults += write(solution.report).empty() ? 1 : 0;
    }
    for (std::size_t source = 0; source < devices_.size(); ++source) {
      for (const Row& row : devices_[source].events->rows) {
        const Placement placed = solution.alignment.maps[source][row.clock]->place_one(row.reading);
        faults += placed.time == no_time || placed.error < no_bound ? 1 : 0;
      }
    }
    return faults;
  }

private:
  static constexpr ClockIndex clocks_each = 3;

  struct Device {
    ScriptedSource* source;
    Batch* events;
    std::array<const EventClass*, 2> types;
    std::array<std::uint64_t, clocks_each> offsets{};
  };

  unsigned next() {
    const unsigned byte = bytes_.empty() ? 0 : bytes_[0];
    bytes_ = bytes_.subspan(bytes_.empty() ? 0 : 1);
    return byte;
  }

  /// Of any size, and as often negative as not.
  std::uint64_t number() {
    const unsigned shape = next();
    const std::uint64_t magnitude = std::uint64_t{next()} << shape % 64;
    return shape < 128 ? magnitude : ~magnitude;
  }

  void add_device(const std::string& name) {
    auto source = std::make_unique<ScriptedSource>(name);
    source->description.clocks.clear();
    for (ClockIndex index = 0; index < clocks_each; ++index) {
      const unsigned flags = next();
      Clock clock{.name = flags % 2 == 0 ? "c" : "MONOTONIC",
                  .unit = static_cast<Clock::Unit>(flags / 2 % 8 < 6 ? 0 : flags / 2 % 2 + 1),
                  .absolute = flags % 5 == 1,
                  .identity = flags % 13 == 1 ? "same" : "",
                  .previous_epoch = flags % 7 == 1 && index > 0 ? index - 1 : no_clock};
      if (flags >= 224) {
        clock.frequency = number();
        clock.precision = number();
        clock.offset_seconds = static_cast<std::int64_t>(number());
      }
      source->description.clocks.push_back(clock);
    }
    devices_.push_back({source.get(),
                        &source->add_chunk(),
                        {&source->declare("out", {"id"}), &source->declare("in", {"id"})}});
    sources_.push_back(std::move(source));
  }

  void step() {
    const unsigned action = next();
    Device& device = devices_[action % 3];
    const ClockIndex index = next() % 16 % 14 / 12 * (action / 128 + 1);
    const auto read = [&](const Device& its, ClockIndex clock) {
      return Reading{now_ + its.offsets[clock]};
    };
    now_ += std::uint64_t{next()} * 100'003;
    if (const unsigned kind = action / 3 % 32; kind == 0) {
      device.offsets[index] += number();
    } else if (kind < 8) {
      device.source->description.snapshots.push_back(
          {{{0, read(device, 0)}, {kind % 2 + 1, read(device, kind % 2 + 1)}}});
    } else {
      Device& receiver = devices_[(action + 1 + kind % 2) % 3];
      const std::uint64_t key = kind == 8 ? 0 : ++messages_;
      *device.events->add(*device.types[0], 0, index, read(device, index)) = key;
      now_ += next();
      *receiver.events->add(*receiver.types[1], 0, 0, read(receiver, 0)) = key;
    }
  }

  std::span<const std::uint8_t> bytes_;
  Options options_;
  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<Device> devices_;
  std::uint64_t now_ = 0;
  std::uint64_t messages_ = 0;
};

}  // namespace

std::size_t solve_random_evidence(std::span<const std::uint8_t> script) {
  return EvidenceScript(script).solve();
}

}  // namespace tracebraid::testing
