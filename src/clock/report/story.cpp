#include "clock/report/story.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "clock/fit/piece.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

std::string hertz_in_words(double hertz) {
  for (const auto& [unit, name] : {std::pair(1e9, "GHz"), {1e6, "MHz"}, {1e3, "kHz"}}) {
    if (hertz >= unit) {
      return fmt::format("{:.4g} {}", hertz / unit, name);
    }
  }
  return fmt::format("{:.4g} Hz", hertz);
}

class Narrator {
public:
  explicit Narrator(const Graph& graph) : graph_(graph), catalog_(*graph.catalog) {
    for (MemberId id = 0; id < catalog_.members().size(); ++id) {
      if (catalog_[id].has_events()) {
        start_ = std::min(start_, graph.relation(id).estimate(catalog_[id].span().first));
      }
    }
    start_ = start_ == end_of_time ? 0 : start_;
  }

  void tell(MemberId id, std::vector<ClockChange>& story) const {
    const Member& member = catalog_[id];
    if (member.previous_epoch && member.has_events()) {
      const Time time = graph_.relation(id).estimate(member.span().first);
      story.push_back({member.source,
                       member.index,
                       {Change::Kind::reset, time, time, 0, 1, "began again at " + when(time)}});
    }
    const Place& place = graph_.places[member.node];
    if (!place.link || place.via != id) {
      return;
    }
    const Polyline& onward = graph_.relation(*place.onto).estimate;
    for (const Change& change : graph_.fitted[*place.link].fit.changes) {
      ClockReport::Change told{change.kind, onward(change.when.first), onward(change.when.last),
                               moved(0, change.size), change.speed};
      told.end = std::max(told.begin, told.end);
      told.text = words_for(told, change.usual_speed, member, catalog_[*place.onto]);
      story.push_back({member.source, member.index, std::move(told)});
    }
  }

private:
  [[nodiscard]] std::string when(Time time) const {
    return fmt::format("{:.1f} s", minus(time, start_) / 1e9);
  }

  [[nodiscard]] std::string words_for(const ClockReport::Change& change, double usual_speed,
                                      const Member& member, const Member& other) const {
    const std::string size = format_duration(change.size);
    if (change.kind == Change::Kind::stop) {
      return fmt::format("stood still for {} at {}", size, when(change.begin));
    }
    if (change.kind == Change::Kind::jump) {
      return fmt::format("jumped {} ahead at {}, or {} stood still", size, when(change.begin),
                         other.label);
    }
    if (change.kind == Change::Kind::wraps) {
      const double wraps = static_cast<double>(change.size) / catalog_.wrap_period(member.node);
      return fmt::format("slept through {} of its counter, {}, at {}",
                         counted(static_cast<std::uint64_t>(std::round(wraps)), "wrap"), size,
                         when(change.begin));
    }
    const std::string span = fmt::format("from {} to {}", when(change.begin), when(change.end));
    const double gain = change.speed / usual_speed - 1;
    if (std::abs(gain) <= threshold::impossible_drift) {
      return fmt::format("ran {:.0f} ppm {} against {} {}, as when one of them is slewed",
                         std::abs(gain) * 1e6, gain > 0 ? "faster" : "slower", other.label, span);
    }
    // Nanoseconds are a unit, and seldom the rate of the counter behind them.
    if (member.clock.unit != Clock::Unit::time || member.nominal.in_nanoseconds()) {
      return fmt::format("ran at {:.3g} times its rate {}", change.speed, span);
    }
    return fmt::format("ran at {} {}",
                       hertz_in_words(static_cast<double>(member.clock.frequency) * change.speed),
                       span);
  }

  const Graph& graph_;
  const Catalog& catalog_;
  Time start_ = end_of_time;
};

}  // namespace

std::vector<ClockChange> tell_story(const Graph& graph) {
  const Narrator narrator(graph);
  std::vector<ClockChange> story;
  for (MemberId id = 0; id < graph.catalog->members().size(); ++id) {
    narrator.tell(id, story);
  }
  std::ranges::stable_sort(story, {}, [](const ClockChange& one) { return one.change.begin; });
  return story;
}

}  // namespace tracebraid::clock
