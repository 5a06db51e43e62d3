#include "clock/report/explain.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {
namespace {

std::optional<std::int64_t> if_known(std::int64_t bound) {
  return bound == no_bound ? std::nullopt : std::optional(bound);
}

/// How much faster the clock that `line` maps from runs, around `x`.
double drift_ppm_at(const Polyline& line, Time x, double reach) {
  const Time first = moved(x, -reach);
  const Time last = moved(x, reach);
  const double rise = minus(line(last), line(first));
  return rise > 0 ? (minus(last, first) / rise - 1) * 1e6 : 0;
}

double reach_for(TimeSpan span) { return std::max(minus(span.last, span.first) / 128, 1e8); }

double usual_drift_ppm(const Polyline& line, TimeSpan span) {
  std::vector<double> drifts;
  for (const Time x : spread_over(span, 33)) {
    drifts.push_back(drift_ppm_at(line, x, reach_for(span)));
  }
  return median(std::move(drifts));
}

/// A clock's time as the report shows it. Ticks of no stated rate count at their measured one.
struct ShownTime {
  Time own_offset = 0;
  long double speed = 1;  // How much faster than that the clock's nominal time runs.

  [[nodiscard]] Time operator()(Time x) const {
    const Int128 own = Int128{x} + own_offset;
    return saturated(speed == 1 ? own : static_cast<Int128>(static_cast<long double>(own) / speed));
  }
  [[nodiscard]] double drift_ppm(double nominal) const {
    return static_cast<double>(((1 + nominal / 1e6L) / speed - 1) * 1e6L);
  }
};

ShownTime at_measured_rate(const Member& member, double drift_ppm) {
  return {member.own_offset(), std::max(1 + drift_ppm / 1e6, 1e-12)};
}

/// Sets the numbers of kept and of rejected pairs in a part of the report.
template <typename Entry>
void count_pairs(const Link& link, const Fit& fit, Entry& out) {
  out.pairs = std::count(fit.rejected.begin(), fit.rejected.end(), false);
  out.rejected_pairs = link.observations.size() - out.pairs + link.discarded.size();
}

Evidence evidence_of(const Link& link) {
  return link.kind == Link::Kind::snapshots ? Evidence::snapshots : Evidence::matched_events;
}

ClockReport::Latencies summarise(std::vector<std::int64_t> latencies, std::uint64_t messages) {
  std::ranges::sort(latencies);
  ClockReport::Latencies summary{messages};
  for (std::size_t percent = 0; percent <= 100 && !latencies.empty(); ++percent) {
    summary.percentiles.push_back(latencies[(latencies.size() - 1) * percent / 100]);
  }
  return summary;
}

/// Of each run, the one closest to the fit, which shapes it, and an ordinary one.
void thin_into(std::span<const ClockReport::Observation> all,
               std::vector<ClockReport::Observation>& out) {
  const std::size_t length = all.size() / 150 + 1;
  for (std::size_t first = 0; first < all.size(); first += length) {
    const auto run = all.subspan(first, std::min(length, all.size() - first));
    const auto closest = std::ranges::min_element(
        run, {}, [](const ClockReport::Observation& seen) { return std::abs(seen.residual); });
    out.push_back(run[0]);
    if (closest != run.begin() && closest->kind != Direction::simultaneous) {
      out.push_back(*closest);
    }
  }
}

void add_observations(const Link& link, const FittedLink& fitted, ShownTime shown,
                      ClockReport::Link& out) {
  constexpr std::size_t most_rejected = 200;
  constexpr std::size_t most_kept = 262144;
  const std::size_t stride = link.observations.size() / most_kept + 1;
  std::array<std::vector<ClockReport::Observation>, 3> kept;
  std::array<std::uint64_t, 3> counts{};
  const auto against_fit = [&](const Observation& seen) {
    return ClockReport::Observation{
        seen.direction, shown(seen.from),
        saturated(Int128{seen.to} - fitted.fit.relation.estimate(seen.from))};
  };
  for (auto pair = link.observations.begin(); !pair.done(); ++pair) {
    const Observation seen = fitted.seen(*pair);
    const auto kind = static_cast<std::size_t>(seen.direction);
    const bool rejected = fitted.fit.rejected[pair.index()];
    if (rejected ? out.rejected.size() < most_rejected : counts[kind]++ % stride == 0) {
      (rejected ? out.rejected : kept[kind]).push_back(against_fit(seen));
    }
  }
  for (auto pair = link.discarded.begin(); !pair.done() && out.rejected.size() < most_rejected;
       ++pair) {
    out.rejected.push_back(against_fit(fitted.seen(*pair)));
  }
  std::ranges::stable_sort(out.rejected, {}, &ClockReport::Observation::time);
  for (std::vector<ClockReport::Observation>& of_one_kind : kept) {
    std::ranges::stable_sort(of_one_kind, {}, &ClockReport::Observation::time);
    thin_into(of_one_kind, out.kept);
  }
  for (const Direction direction : {Direction::sent, Direction::received}) {
    const auto kind = static_cast<std::size_t>(direction);
    std::vector<std::int64_t> latencies;
    for (const ClockReport::Observation& seen : kept[kind]) {
      latencies.push_back(direction == Direction::sent ? seen.residual : -seen.residual);
    }
    (direction == Direction::sent ? out.sent : out.received) =
        summarise(std::move(latencies), counts[kind]);
  }
}

class Explainer {
public:
  Explainer(const Graph& graph, Diagnostics& diagnostics)
      : graph_(graph), catalog_(*graph.catalog), diagnostics_(diagnostics) {}

  ClockReport run(std::span<const ClockChange> story) && {
    ClockReport report;
    if (const std::optional<MemberId> reference = catalog_.reference()) {
      report.reference = catalog_[*reference].label;
      report.absolute = catalog_[*reference].clock.absolute;
    }
    for (MemberId id = 0; id < catalog_.members().size(); ++id) {
      report.clocks.push_back(explain_clock(id));
    }
    for (const ClockChange& told : story) {
      report.clocks[*catalog_.member(told.source, told.clock)].changes.push_back(told.change);
    }
    for (LinkId id = 0; id < graph_.links.size(); ++id) {
      report.links.push_back(explain_link(id));
    }
    for (const std::span<const Problem> remarks : {catalog_.remarks(), std::span(graph_.remarks)}) {
      for (const Problem& remark : remarks) {
        diagnostics_.report(remark);
      }
    }
    return report;
  }

private:
  [[nodiscard]] const Place& place_of(MemberId id) const { return graph_.places[graph_.node(id)]; }

  /// The span of a clock's events, or else of the evidence that places it.
  [[nodiscard]] TimeSpan span_of(MemberId id) const {
    if (catalog_[id].has_events()) {
      return catalog_[id].span();
    }
    const std::optional<LinkId> link = place_of(id).link;
    const Time zero = catalog_[id].nominal(Reading{});
    return catalog_.nodes()[graph_.node(id)].span.value_or(link ? span_of_link(*link)
                                                                : TimeSpan{zero, zero});
  }

  [[nodiscard]] TimeSpan span_of_link(LinkId id) const {
    return graph_.fitted[id].span(graph_.links[id]);
  }

  [[nodiscard]] std::string assumption_of(MemberId id) const {
    const Place& place = place_of(id);
    if (place.link) {
      return graph_.fitted[*place.link].fit.assumption;
    }
    if (catalog_[id].clock.unit == Clock::Unit::work) {
      return "cycles or instructions give an order, but no time";
    }
    switch (place.evidence) {
      case Evidence::reference:
        return id == place.via ? "" : "both are one clock, and each trace's own offset is right";
      case Evidence::offset: return "an offset says nothing of its own error, or of drift";
      case Evidence::wall_clock:
        return place.relation.upper.is_constant() ? "nothing tells how well the wall clocks agree"
                                                  : "both traces read the wall clock of one "
                                                    "machine to within 10 us, and nobody set it";
      case Evidence::previous_epoch: return "nothing tells how long the reset took";
      default: return "nothing relates it to the reference";
    }
  }

  [[nodiscard]] std::string advice_for_unrelated(const Member& member) const {
    const Member& reference = catalog_[*catalog_.reference()];
    if (member.source == reference.source) {  // An offset would move both.
      return fmt::format("If the two are one clock, give --same-clock '{}={}'", member.label,
                         reference.label);
    }
    const std::string others = fmt::format(
        "--match auto, or say what you know with --match, --same-clock or --offset {}=DURATION",
        catalog_.sources()[member.source]->description.name);
    for (ClockIndex index = 0;
         member.clock.kind != Clock::Kind::counter && catalog_.member(reference.source, index);
         ++index) {
      const Member& twin = catalog_[*catalog_.member(reference.source, index)];
      if (twin.clock.kind == member.clock.kind &&
          lower_case(twin.clock.name) == lower_case(member.clock.name)) {
        return fmt::format(
            "If both were recorded in one boot of one machine, give --same-clock "
            "'{}={}'. Otherwise try {}",
            member.label, twin.label, others);
      }
    }
    return "Try " + others;
  }

  /// What to tell the user whose events lie on the anchor `place`, or on clocks that hang on it.
  [[nodiscard]] std::optional<Problem> warning_for(const Place& place) const {
    const Member& member = catalog_[place.via];
    const std::string& source = catalog_.sources()[member.source]->description.name;
    const std::string other =
        place.onto ? catalog_[*place.onto].label : catalog_[*catalog_.reference()].label;
    if (member.clock.unit == Clock::Unit::work) {
      return std::nullopt;  // Its reader says so, and knows what to do.
    }
    if (place.evidence == Evidence::none) {
      return Problem{
          .code = "clock.unrelated",
          .cause = fmt::format("{} is unrelated to the reference clock {}, so it starts where "
                               "the timeline starts and has no bound",
                               member.label, other),
          .advice = advice_for_unrelated(member)};
    }
    if (place.evidence == Evidence::previous_epoch) {
      return Problem{
          .code = "clock.unrelated_epoch",
          .cause = fmt::format("a reset lies between {} and {}, and nothing tells how long it "
                               "took: they are shown back to back, with no bound",
                               other, member.label),
          .advice = "Messages to a steady clock would place both: try --match auto"};
    }
    if (place.evidence == Evidence::wall_clock && place.relation.upper.is_constant()) {
      return Problem{
          .code = "clock.wall_clock",
          .cause = fmt::format("only the wall clock relates {} to {}, and nothing tells how "
                               "well they agree",
                               member.label, other),
          .advice = "For a bound, try --match auto"};
    }
    if (place.evidence == Evidence::reference && !catalog_.describe(place.via).stated_rate) {
      return Problem{
          .code = "clock.unknown_rate",
          .cause = fmt::format("the rate of the reference clock {} is not known, so its ticks "
                               "are shown as if it ran at {} Hz",
                               member.label, member.clock.frequency),
          .advice = fmt::format("Give --frequency {}=RATE, or another --reference", source)};
    }
    return std::nullopt;
  }

  void trace_path(MemberId id, ClockReport::Clock& out) {
    out.path.push_back(catalog_[id].label);
    for (MemberId at = id;;) {
      const Place& place = place_of(at);
      if (place.via != at) {
        out.path.push_back(catalog_[place.via].label);
      }
      if (catalog_[id].has_events() && matters_.insert(graph_.node(at)).second && !place.link) {
        if (const std::optional<Problem> warning = warning_for(place)) {
          diagnostics_.report(*warning);
        }
      }
      if (place.evidence == Evidence::offset) {
        out.path.push_back(catalog_[*catalog_.reference()].label);
      }
      // A long run of epochs would make every path as long.
      if (!place.onto || out.path.size() > 64) {
        return;
      }
      at = *place.onto;
      out.path.push_back(catalog_[at].label);
    }
  }

  ClockReport::Clock explain_clock(MemberId id) {
    const Member& member = catalog_[id];
    const Place& place = place_of(id);
    const TimeSpan span = span_of(id);
    const Polyline& estimate = place.relation.estimate;
    ClockReport::Clock out{
        .source = catalog_.sources()[member.source]->description.name,
        .name = member.clock.name,
        .label = member.label,
        .has_events = member.has_events(),
        .evidence = id == place.via ? place.evidence : Evidence::same_clock,
        .offset = saturated(Int128{estimate(span.first)} - span.first - member.own_offset()),
        .drift_ppm = usual_drift_ppm(estimate, span),
        .bound = if_known(typical_bound(place.relation, span)),
        .worst_bound = if_known(worst_bound(place.relation, span)),
        .assumption = assumption_of(id)};
    trace_path(id, out);
    if (place.link) {
      const Fit& fit = graph_.fitted[*place.link].fit;
      count_pairs(graph_.links[*place.link], fit, out);
      for (const Problem& remark : fit.remarks) {
        out.notes.push_back(to_string(remark));
      }
    }
    if (const std::optional<Problem> warning = warning_for(place);
        warning && id == place.via && !place.link && out.has_events) {
      out.notes.push_back(to_string(*warning));
    }
    if (!catalog_.describe(id).stated_rate && place.link) {
      const ShownTime shown = at_measured_rate(member, std::exchange(out.drift_ppm, 0));
      out.measured_frequency = static_cast<double>(member.clock.frequency * shown.speed);
      out.offset = saturated(Int128{estimate(span.first)} - shown(span.first));
    }
    return out;
  }

  ClockReport::Link explain_link(LinkId id) {
    const Link& link = graph_.links[id];
    const FittedLink& fitted = graph_.fitted[id];
    const Relation& relation = fitted.fit.relation;
    ClockReport::Link out{.from = catalog_[fitted.from].label,
                          .to = catalog_[fitted.to].label,
                          .evidence = evidence_of(link),
                          .on_path = fitted.on_path,
                          .assumption = fitted.fit.assumption};
    count_pairs(link, fitted.fit, out);
    const bool matched = link.kind != Link::Kind::snapshots;
    for (const Problem& remark : fitted.fit.remarks) {
      out.notes.push_back(to_string(remark));
      const bool bounded_by_cycle =
          remark.code == "clock.one_way" &&
          typical_bound(graph_.relation(fitted.from), span_of_link(id)) != no_bound;
      if ((matched || matters_.contains(graph_.node(fitted.from))) && !bounded_by_cycle) {
        diagnostics_.report(remark);
      }
    }
    if (matched && out.rejected_pairs != 0 && out.pairs != 0) {
      diagnostics_.report(
          {.code = "clock.rejected_pairs",
           .cause = fmt::format(
               "{} of {} pairs between {} and {} contradict the others, and are rejected",
               out.rejected_pairs, out.pairs + out.rejected_pairs, out.from, out.to),
           .advice = fitted.fit.late_stamps
                         ? "'tracebraid clocks' lists them. They look like sends that were stamped "
                           "late, which a negative 'min' in the rule would keep"
                         : "'tracebraid clocks' lists them"});
    }
    if (fitted.fit.failed) {
      return out;
    }

    TimeSpan span = span_of_link(id);
    const TimeSpan events = catalog_.nodes()[graph_.node(fitted.from)].span.value_or(span);
    span = {std::min(span.first, events.first), std::max(span.last, events.last)};
    ShownTime shown{catalog_[fitted.from].own_offset()};
    if (!catalog_.describe(fitted.from).stated_rate) {
      shown = at_measured_rate(catalog_[fitted.from], usual_drift_ppm(relation.estimate, span));
    }
    for (const Time x : spread_over(span, 241)) {
      const Time y = relation.estimate(x);
      const auto distance_to = [y](Time limit) {
        const bool open = limit == infinitely_early || limit == infinitely_late;
        return open ? std::nullopt : std::optional(std::abs(saturated(Int128{limit} - y)));
      };
      out.samples.push_back({shown(x),
                             saturated(Int128{y} + catalog_[fitted.to].own_offset() - shown(x)),
                             shown.drift_ppm(drift_ppm_at(relation.estimate, x, reach_for(span))),
                             distance_to(relation.lower(x)), distance_to(relation.upper(x))});
    }
    add_observations(link, fitted, shown, out);
    return out;
  }

  const Graph& graph_;
  const Catalog& catalog_;
  Diagnostics& diagnostics_;
  std::set<NodeId> matters_;  // The nodes on the path of some event.
};

}  // namespace

ClockReport explain(const Graph& graph, std::span<const ClockChange> story,
                    Diagnostics& diagnostics) {
  return Explainer(graph, diagnostics).run(story);
}

}  // namespace tracebraid::clock
