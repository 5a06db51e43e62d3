// A fit holds its evidence in memory, so of a long link it gets a sample. The other pairs are then
// judged by it, one by one.

#include "clock/fit/statistics.hpp"
#include "clock/graph/graph.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

/// Every n-th observation, and in each direction the first and last of many short spans.
std::vector<bool> choose_sample(const Link& link) {
  const std::size_t count = link.observations.size();
  std::vector<bool> chosen(
      count, count <= threshold::most_fitted_pairs || link.kind == Link::Kind::snapshots);
  if (chosen[0]) {
    return chosen;
  }
  using Entry = std::pair<Time, std::size_t>;
  struct Bin {
    Entry first{end_of_time, 0};
    Entry last{no_time, 0};
  };
  std::vector<Bin> bins(2 * threshold::sampled_spans);
  const TimeSpan whole = link.spans[0];
  const double bins_per_time =
      (threshold::sampled_spans - 1) / (minus(whole.last, whole.first) + 1);
  const std::size_t stride = (count - 1) / threshold::most_fitted_pairs + 1;
  for (auto pair = link.observations.begin(); !pair.done(); ++pair) {
    const auto place = static_cast<std::size_t>(minus(pair->from, whole.first) * bins_per_time);
    Bin& bin = bins[2 * place + (pair->direction == Direction::received ? 1 : 0)];
    const Entry entry{pair->from, pair.index()};
    bin = {std::min(bin.first, entry), std::max(bin.last, entry)};
    chosen[pair.index()] = pair.index() % stride == 0;
  }
  for (const Bin& bin : bins) {
    chosen[bin.first.second] = true;
    chosen[bin.last.second] = true;
  }
  return chosen;
}

FitSettings settings_for(const Graph& graph, const Link& link, bool reversed) {
  const Catalog& catalog = *graph.catalog;
  const MemberId from = reversed ? link.to : link.from;
  const MemberId to = reversed ? link.from : link.to;
  FitSettings settings{.from = catalog.describe(from),
                       .to = catalog.describe(to),
                       .one_device = catalog[from].device == catalog[to].device,
                       .lost_before = link.lost_before,
                       .lost_after = link.lost_after};
  settings.from.announcements = graph.evidence->announcements(graph.node(from));
  settings.to.announcements = graph.evidence->announcements(graph.node(to));
  settings.max_wander = graph.options->max_wander.value_or(settings.max_wander);
  if (!settings.to.stated_rate) {
    const double pace =
        1 + graph.relation(to).estimate.line_at(link.spans[reversed ? 0 : 1].first).drift;
    settings.to.pace = pace > 1e-9 ? std::min(pace, 1e9) : 1;
  }
  return settings;
}

}  // namespace

Fit Graph::fit(const Link& link, bool reversed, std::vector<bool> left_out) const {
  assert(!link.observations.empty());
  left_out.resize(link.observations.size());
  const std::vector<bool> chosen = choose_sample(link);
  std::vector<Observation> sample;
  sample.reserve(std::count(chosen.begin(), chosen.end(), true));
  for (auto pair = link.observations.begin(); !pair.done(); ++pair) {
    if (chosen[pair.index()] && !left_out[pair.index()]) {
      sample.push_back(reversed ? pair->reversed() : *pair);
    }
  }
  if (sample.empty()) {
    return {.failed = true};
  }

  const FitSettings settings = settings_for(*this, link, reversed);
  Fit fit = link.kind != Link::Kind::snapshots ? fit_matched(sample, settings)
            : options->clock_model == ClockModel::perfetto
                ? follow_latest_snapshot(sample, settings)
                : fit_snapshots(sample, settings);
  if (fit.failed || sample.size() == chosen.size()) {
    return fit;
  }
  auto verdict = fit.rejected.begin();
  for (auto pair = link.observations.begin(); !pair.done(); ++pair) {
    if (const std::size_t i = pair.index(); !left_out[i]) {
      left_out[i] =
          chosen[i] ? *verdict++ : fit.rules_out(reversed ? pair->reversed() : *pair, settings);
    }
  }
  fit.rejected = std::move(left_out);
  return fit;
}

}  // namespace tracebraid::clock
