#include "view/size_warning.hpp"

#include <fmt/core.h>

#include <numeric>

#include "base/units.hpp"

namespace tracebraid::serving {
namespace {

/// Leaves room for events that are larger than the average, and for what every window repeats.
constexpr double share_of_limit_to_fill = 0.7;

/// The longest start of the selected events that holds at most `share` of them, but not none.
std::optional<TimeSpan> opening_window(const Braid& braid, double share) {
  const Selection selection = braid.selection().without_fields();
  std::vector<std::uint64_t> counts(braid.workers().size());
  braid.in_any_order(selection,
                     [&](const Batch& batch, unsigned lane) { counts[lane] += batch.rows.size(); });
  auto room = static_cast<std::int64_t>(
      share * static_cast<double>(std::reduce(counts.begin(), counts.end())));

  std::optional<TimeSpan> window;
  const auto events = braid.in_order(selection);
  for (EventRun run; events->next(run);) {
    for (const EventRef event : run.events) {
      if (const Time time = event.row->time; time != no_time) {
        window = TimeSpan{window ? window->first : time, time};
        if (--room <= 0) {
          return window;
        }
      }
    }
  }
  return window;
}

std::string megabytes(std::uint64_t bytes) {
  const double count = static_cast<double>(bytes) / 1e6;
  return fmt::format("{:.{}f} MB", count, count < 10 ? 2 : 0);
}

}  // namespace

Problem size_warning(const Braid& braid, std::uint64_t bytes, std::uint64_t limit) {
  const std::optional<TimeSpan> window = opening_window(
      braid, share_of_limit_to_fill * static_cast<double>(limit) / static_cast<double>(bytes));
  return {
      .code = "view.too_large",
      .cause = fmt::format("the merged trace has {}, and above {} the viewer may run out of memory",
                           megabytes(bytes), megabytes(limit)),
      .advice = window ? fmt::format("Its first {} should fit: --begin {} --end {}",
                                     format_duration(window->last - window->first), window->first,
                                     window->last)
                       : "Keep less of it with --source or --event"};
}

}  // namespace tracebraid::serving
