#include "pipeline/error_limit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid {
namespace {

struct Excess {
  std::uint64_t unbounded = 0;
  std::uint64_t too_wide = 0;
  std::int64_t widest = 0;
};

}  // namespace

void enforce_error_limit(const Braid& braid, std::int64_t limit) {
  const Selection selection = braid.selection().without_fields();
  std::vector<Excess> by_source(braid.sources().size());
  std::mutex mutex;
  braid.in_any_order(selection, [&](const Batch& batch, unsigned /*lane*/) {
    const std::scoped_lock lock(mutex);
    Excess& excess = by_source[batch.source];
    for (const Row& row : batch.rows) {
      if ((row.error == no_bound || row.error > limit) && !row.type->is_synthetic()) {
        ++(row.error == no_bound ? excess.unbounded : excess.too_wide);
        excess.widest = std::max(excess.widest, row.error);
      }
    }
  });

  std::vector<std::string> causes;
  for (std::size_t source = 0; source < by_source.size(); ++source) {
    const Excess& excess = by_source[source];
    const std::string& name = braid.sources()[source]->description.name;
    if (excess.unbounded != 0) {
      causes.push_back(fmt::format("{} events of {} have no bound", excess.unbounded, name));
    }
    if (excess.too_wide != 0) {
      causes.push_back(fmt::format("{} events of {} have bounds of up to {}", excess.too_wide, name,
                                   format_duration(excess.widest)));
    }
  }
  if (!causes.empty()) {
    refuse({.cause = fmt::format("--max-error {} is not met: {}", format_duration(limit),
                                 join(causes, "; ")),
            .advice = "Run `tracebraid clocks` without it to see what limits each clock"});
  }
}

}  // namespace tracebraid
