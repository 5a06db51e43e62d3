#include "clock/maps/ticks.hpp"

#include <array>
#include <cassert>
#include <numeric>

#include "clock/maps/polyline.hpp"

namespace tracebraid::clock {
namespace {

Reading earlier(Reading reading, std::uint64_t length) {
  return Reading{ticks(reading) - std::min(ticks(reading), length)};
}

Reading later(Reading reading, std::uint64_t length) {
  return Reading{ticks(reading) + std::min(~ticks(reading), length)};
}

class AnchoredMap final : public ClockMap {
public:
  AnchoredMap(std::shared_ptr<const ClockMap> base, std::uint64_t tick, std::vector<Anchor> anchors)
      : base_(std::move(base)), tick_(tick), anchors_(std::move(anchors)) {
    assert(std::ranges::is_sorted(anchors_, {}, &Anchor::order));
    for (const Anchor& anchor : anchors_) {
      const TimeSpan window = TickSpan(*base_, anchor.reading, tick_).window;
      reach_ =
          std::max({reach_, Int128{window.first} - anchor.time, Int128{anchor.time} - window.last});
    }
  }

  void place(std::span<Row> rows) const override { base_->place(rows); }

  void place_events(std::span<Row> rows, Serial& next) const override {
    for (Row& row : rows) {
      place_event(row, next);
      next = advanced(next, row.type->is_synthetic() ? 0 : 1);
    }
  }

  [[nodiscard]] TimeSpan cover(Reading first, Reading last) const override {
    const TimeSpan span = base_->cover(earlier(first, tick_), later(last, tick_));
    return {saturated(span.first - reach_), saturated(span.last + reach_)};
  }

private:
  void place_event(Row& row, Serial serial) const {
    const TickSpan tick(*base_, row.reading, tick_);
    const auto order = Anchor{row.stream, row.reading, serial}.order();
    const auto next = std::ranges::lower_bound(anchors_, order, {}, &Anchor::order);
    TimeSpan between{infinitely_early, infinitely_late};
    TimeSpan limits = tick.limits;
    const auto follow = [&](const Anchor& anchor) {
      between.first = anchor.time;
      limits.first = std::max(limits.first, anchor.limits.first);
    };
    if (next != anchors_.end() && next->stream == row.stream) {
      between.last = next->time;
      limits.last = std::min(limits.last, next->limits.last);
    }
    if (next != anchors_.end() && next->order() == order) {
      follow(*next);
    } else if (next != anchors_.begin() && next[-1].stream == row.stream) {
      follow(next[-1]);
    }
    const Time time = std::clamp(std::midpoint(std::max(tick.window.first, between.first),
                                               std::min(tick.window.last, between.last)),
                                 between.first, between.last);
    if (row.error != 0 || limits.first > limits.last) {
      // Its reading is in doubt too, or its neighbours contradict each other.
      base_->place({&row, 1});
      limits = limits_of({row.time, row.error});
    }
    row.time = time;
    row.error = limits.first == infinitely_early || limits.last == infinitely_late
                    ? no_bound
                    : saturated(std::max(Int128{time} - limits.first, Int128{limits.last} - time));
  }

  std::shared_ptr<const ClockMap> base_;
  std::uint64_t tick_;
  std::vector<Anchor> anchors_;
  Int128 reach_ = 0;  // The most by which an anchor lies outside its tick.
};

}  // namespace

TickSpan::TickSpan(const ClockMap& map, Reading reading, std::uint64_t length) {
  std::array rows{Row{.reading = earlier(reading, length)}, Row{.reading = reading},
                  Row{.reading = later(reading, length)}};
  map.place(rows);
  window = {std::midpoint(rows[0].time, rows[1].time), std::midpoint(rows[1].time, rows[2].time)};
  limits = limits_of({rows[1].time, rows[1].error});
}

TimeSpan limits_of(Placement placed) {
  if (placed.error == no_bound) {
    return {infinitely_early, infinitely_late};
  }
  return {saturated(Int128{placed.time} - placed.error),
          saturated(Int128{placed.time} + placed.error)};
}

std::shared_ptr<const ClockMap> make_anchored_map(std::shared_ptr<const ClockMap> base,
                                                  std::uint64_t tick, std::vector<Anchor> anchors) {
  return std::make_shared<AnchoredMap>(std::move(base), tick, std::move(anchors));
}

}  // namespace tracebraid::clock
