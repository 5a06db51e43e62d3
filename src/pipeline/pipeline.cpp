#include "pipeline/pipeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clock/saved.hpp"
#include "pipeline/error_limit.hpp"
#include "pipeline/index_keys.hpp"
#include "pipeline/kept_clocks.hpp"
#include "pipeline/merger.hpp"
#include "pipeline/pass.hpp"

namespace tracebraid {
namespace {

/// Holds every event that has a time.
constexpr TimeSpan all_time{no_time + 1, end_of_time};

}  // namespace

Pipeline::Pipeline(Options options, std::string_view solved_clocks)
    : options_(with_rig_files_read(std::move(options))),
      workers_(options_.threads),
      diagnostics_(options_.strict),
      inputs_(options_, workers_, diagnostics_),
      index_(index_of_timeline(inputs_.index(), inputs_.sources(), options_, solved_clocks)),
      solution_(solved_clocks.empty() ? recall_or_align(index_.with("clocks"), inputs_.sources(),
                                                        options_, workers_, diagnostics_)
                                      : clock::restore(solved_clocks, inputs_.sources())),
      selection_(chosen_by_options()) {
  if (options_.max_error) {
    enforce_error_limit(*this, options_.max_error->count());
  }
}

Selection Pipeline::chosen_by_options() const {
  Selection chosen{.window = chosen_window(),
                   .sources = std::vector<bool>(inputs_.sources().size(), options_.sources.empty()),
                   .events = options_.events};
  for (const std::string& name : options_.sources) {
    chosen.sources[inputs_.find(name, "--source")] = true;
  }
  for (const Declaration& declaration : options_.declarations) {
    if (!declaration.source.empty()) {
      static_cast<void>(inputs_.find(declaration.source, "a declaration"));
    }
  }
  return chosen;
}

TimeSpan Pipeline::chosen_window() const {
  if (!options_.begin && !options_.end) {
    return {};
  }
  const auto resolve = [&](const std::optional<TimePoint>& point, Time otherwise) {
    if (!point) {
      return otherwise;
    }
    const Int128 time = Int128{point->value.count()} + (point->from_start ? first_event_time() : 0);
    return static_cast<Time>(std::clamp<Int128>(time, all_time.first, all_time.last));
  };
  const TimeSpan window{resolve(options_.begin, all_time.first),
                        resolve(options_.end, all_time.last)};
  if (window.first > window.last) {
    throw UsageError(
        fmt::format("--begin ({} ns) is after --end ({} ns)", window.first, window.last));
  }
  if (const TimeSpan whole = Pipeline::extent();
      !window.overlaps(whole) || whole.first > whole.last) {
    diagnostics_.report(
        {.code = "selection.empty_window",
         .cause =
             whole.first > whole.last
                 ? "the window holds no event, because no event has a time"
                 : fmt::format("the window misses the timeline, which runs from about {} to {} ns",
                               whole.first, whole.last),
         .advice = "A time with a plus, such as +1.5s, counts from the first event"});
  }
  return window;
}

Time Pipeline::first_event_time() const {
  const Selection timed{.window = all_time,
                        .sources = std::vector<bool>(inputs_.sources().size(), true),
                        .values = false,
                        .fields = false};
  Diagnostics reported_later;
  EventRun run;
  if (merge_in_order(*this, timed, reported_later)->next(run)) {
    return run.events.front().row->time;
  }
  // A trace of polled counters has no event, but still a start.
  const TimeSpan whole = Pipeline::extent();
  return whole.first <= whole.last ? whole.first : 0;
}

TimeSpan Pipeline::extent() const {
  TimeSpan whole{end_of_time, no_time};
  for (std::size_t source = 0; source < sources().size(); ++source) {
    for (const Chunk& chunk : sources()[source]->chunks({})) {
      const TimeSpan span = timed_span(chunk, alignment().maps[source]);
      whole = {std::min(whole.first, span.first), std::max(whole.last, span.last)};
    }
  }
  return whole;
}

std::unique_ptr<OrderedEvents> Pipeline::in_order(const Selection& selection) const {
  return merge_in_order(*this, selection, found_by_passes_);
}

void Pipeline::in_any_order(const Selection& selection,
                            const std::function<void(const Batch&, unsigned)>& visit) const {
  constexpr std::size_t cache_sized = std::size_t{128} * 1024;
  Pass pass(*this, selection, found_by_passes_);
  struct alignas(64) Lane {  // Apart, or the lanes would fight over one cache line.
    Batch batch;
  };
  std::vector<Lane> lanes(workers_.size());
  workers_.for_each(pass.plan().size(), [&](std::size_t index, unsigned lane) {
    Pass::Reader reader(pass, pass.plan()[index], cache_sized, Pass::Order::any);
    for (bool more = true; more;) {
      more = reader.read(lanes[lane].batch);
      visit(lanes[lane].batch, lane);
    }
  });
}

std::string Pipeline::solved_clocks() const { return clock::save(solution_, sources()); }

std::vector<Problem> Pipeline::problems() const {
  std::vector<Problem> all = diagnostics_.problems();
  std::ranges::move(found_by_passes_.problems(), std::back_inserter(all));
  return all;
}

}  // namespace tracebraid
