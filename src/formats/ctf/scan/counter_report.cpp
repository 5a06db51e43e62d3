#include "formats/ctf/scan/counter_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.hpp"

namespace tracebraid::ctf {
namespace {

/// Of the cycle counters that tracers are known to scale.
constexpr unsigned cycle_counter_bits = 32;

class CounterReport {
public:
  CounterReport(const CounterSurvey& survey, const CounterRules& rules, const StreamProgram& stream,
                std::string_view source, Diagnostics& diagnostics)
      : survey_(survey),
        rules_(rules),
        source_(source),
        diagnostics_(diagnostics),
        frequency_(survey.given().frequency),
        widest_(stream.widest_timestamp()),
        falls_(survey.explained_falls(rules)),
        may_be_scaled_(survey.given().scale == nullptr && rules.bits == 64 &&
                       frequency_ == nanoseconds_per_second && !stream.has_packet_sizes()) {}

  void narrow_counter(const InputFile& file) const {
    if (rules_.bits != survey_.given().bits) {
      diagnostics_.report(
          {.code = "ctf.narrow_counter",
           .file = file.name(),
           .cause = fmt::format("its {}-bit timestamps come from a counter of {} bits, which wraps "
                                "every {}; the wraps were counted",
                                widest_, rules_.bits, duration(Uint128{1} << rules_.bits)),
           .advice = "If the width is another, give it with --counter-bits"});
    }
  }

  void resets() const {
    for (const ExplainedFall& fall : falls_) {
      if (!fall.is_reset) {
        continue;
      }
      const std::string rate = survey_.given().scale == nullptr ? rate_that_explains(fall) : "";
      diagnostics_.report(
          {.code = "ctf.counter_reset",
           .file = fall.place.first->file.name(),
           .offset = fall.place.second / 8,
           .cause = "the clock begins again, as after a restart; the events from here on are on a "
                    "new epoch of it",
           .advice =
               !rate.empty() || may_be_scaled_
                   ? "If there was no restart, a cycle counter wrapped before it was scaled. " +
                         scaling_advice(rate)
                   : "If there was no restart, give the counter's width with --counter-bits"});
    }
  }

  void long_silence(const InputFile& file) const {
    const std::uint64_t period = survey_.wrap_period(rules_);
    std::uint64_t longest = survey_.longest_step();
    for (const ExplainedFall& fall : falls_) {
      longest = std::max(longest, fall.is_reset ? 0 : fall.step);
    }
    // Where silences get this long, a longer one is likely.
    if (period != 0 && longest > period / 2) {
      diagnostics_.report(
          {.severity = Severity::note,
           .code = "ctf.short_timestamps",
           .file = file.name(),
           .cause =
               fmt::format("it is silent for up to {}, and its {}-bit timestamps wrap every "
                           "{}, so a longer silence hides whole wraps",
                           duration(longest), std::min(widest_, rules_.bits), duration(period)),
           .advice = "Log an event more often. --match finds only the wraps that lie between its "
                     "pairs"});
    }
  }

  /// A cycle counter's wrap looks like one of the timestamps that comes after a silence.
  void possible_jump() const {
    constexpr std::uint64_t fast_microcontroller = 400'000'000;  // In Hz; it wraps after 10.7 s.
    constexpr std::uint64_t least_jump = 5'000'000;  // In ns; hardly any rate gives a smaller one.
    const auto room = [&](const ExplainedFall& fall) {
      return fall.is_reset ? 0 : fall.step - fall.reading;
    };
    if (!may_be_scaled_ || widest_ != cycle_counter_bits || falls_.empty()) {
      return;
    }
    const ExplainedFall& widest = *std::ranges::max_element(falls_, {}, room);
    const bool stands_out = widest.step / 2 > survey_.longest_step();
    const bool is_long_enough =
        std::ranges::max(falls_, {}, &ExplainedFall::time_before).time_before >
        (frequency_ << cycle_counter_bits) / fast_microcontroller;
    if (room(widest) >= least_jump && (stands_out || is_long_enough)) {
      diagnostics_.report(
          {.severity = stands_out ? Severity::warning : Severity::note,
           .code = "ctf.scaled_counter",
           .file = widest.place.first->file.name(),
           .offset = widest.place.second / 8,
           .cause = fmt::format("if its timestamps are scaled from a 32-bit cycle counter, as "
                                "Zephyr's are, each wrap of that counter makes them jump ahead: "
                                "here by up to {}",
                                duration(room(widest))),
           .advice = scaling_advice(stands_out ? rate_that_explains(widest) : "")});
    }
  }

private:
  [[nodiscard]] std::string duration(Uint128 ticks) const {
    return format_ticks(ticks, frequency_);
  }

  /// A round rate at which a cycle counter would wrap at this fall, after a step like the others.
  [[nodiscard]] std::string rate_that_explains(const ExplainedFall& fall) const {
    constexpr std::uint64_t megahertz = 1'000'000;
    constexpr std::uint64_t watch_crystal = 32'768;
    const Uint128 cycles_by_frequency = Uint128{frequency_} << cycle_counter_bits;
    const Uint128 fastest = cycles_by_frequency / (Uint128{fall.time_before} + 1);
    for (const std::uint64_t unit : {megahertz, megahertz / 10, watch_crystal}) {
      const Uint128 rate = fastest / unit * unit;
      const bool is_round =
          rate != 0 && rate < frequency_ && (unit != watch_crystal || (rate & (rate - 1)) == 0);
      if (is_round && cycles_by_frequency / rate - fall.time_before + fall.reading <=
                          Uint128{2} * survey_.longest_step()) {
        return unit == watch_crystal ? fmt::format("{}Hz", rate)
                                     : fmt::format("{}MHz", static_cast<double>(rate) /
                                                                static_cast<double>(megahertz));
      }
    }
    return {};
  }

  [[nodiscard]] std::string scaling_advice(const std::string& rate) const {
    return rate.empty() ? fmt::format(
                              "Give its rate (Zephyr's CONFIG_SYS_CLOCK_HW_CYCLES_PER_SEC): "
                              "--counter-bits {}=32@RATE",
                              source_)
                        : fmt::format(
                              "A rate of {1} fits the stamps. If that is its rate, give "
                              "--counter-bits {0}=32@{1}",
                              source_, rate);
  }

  const CounterSurvey& survey_;
  const CounterRules& rules_;
  std::string_view source_;
  Diagnostics& diagnostics_;
  std::uint64_t frequency_;
  unsigned widest_;
  std::vector<ExplainedFall> falls_;
  bool may_be_scaled_;
};

}  // namespace

void report_counter(const CounterSurvey& survey, const CounterRules& rules,
                    const StreamProgram& stream, const InputFile& file, std::string_view source,
                    Diagnostics& diagnostics) {
  const CounterReport report(survey, rules, stream, source, diagnostics);
  report.narrow_counter(file);
  report.resets();
  report.long_silence(file);
  report.possible_jump();
}

}  // namespace tracebraid::ctf
