// The members of Timeline that turn it into an answer.

#include <filesystem>

#include "analysis/coverage/coverage.hpp"
#include "analysis/explain/episodes.hpp"
#include "analysis/explain/visits.hpp"
#include "analysis/profile/profile.hpp"
#include "pipeline/pipeline.hpp"
#include "tracebraid/timeline.hpp"
#include "view/server.hpp"
#include "view/size_warning.hpp"

namespace tracebraid {
namespace {

/// On the longest episode, if the options name any.
std::optional<serving::Focus> focus_of(const Braid& braid) {
  // Where some times are negative, the viewer's are not the timeline's.
  if (braid.options().episodes.empty() || braid.extent().first < 0) {
    return std::nullopt;
  }
  const auto paths = analysis::find_paths(braid, braid.options().episodes);
  if (paths->size() == 0) {
    return std::nullopt;
  }
  analysis::Paths::Reader reader(*paths);
  const analysis::Path& path = reader.read(paths->longest());
  const std::vector<analysis::Visit> visits = analysis::visits_of(*paths, path);
  if (visits.empty()) {
    return std::nullopt;
  }
  return serving::Focus{analysis::window_around(path), {visits[0].begin(), visits[0].end()}};
}

}  // namespace

View Timeline::view(const ViewOptions& options) const {
  return View(std::make_shared<serving::Server>(options, [&](const std::string& path) {
    MergeOptions merging = options.merge;
    merging.format.clear();  // The path's ending chooses what the viewer reads.
    merge(path, merging);
    if (const std::uint64_t size = std::filesystem::file_size(path); size > options.warning_bytes) {
      pipeline_->diagnostics().report(
          serving::size_warning(*pipeline_, size, options.warning_bytes));
    }
    return focus_of(*pipeline_);
  }));
}

Profile Timeline::profile(const ProfileOptions& options) const {
  return analysis::measure_profile(*pipeline_, options);
}

Coverage Timeline::coverage() const { return analysis::measure_coverage(*pipeline_); }

}  // namespace tracebraid
