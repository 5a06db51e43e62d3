// The members of Timeline that turn it into an answer.

#include <filesystem>

#include "analysis/coverage/coverage.hpp"
#include "analysis/profile/profile.hpp"
#include "pipeline/pipeline.hpp"
#include "tracebraid/timeline.hpp"
#include "view/server.hpp"
#include "view/size_warning.hpp"

namespace tracebraid {

View Timeline::view(const ViewOptions& options) const {
  return View(std::make_shared<serving::Server>(options, [&](const std::string& path) {
    MergeOptions merging = options.merge;
    merging.format.clear();  // The path's ending chooses what the viewer reads.
    merge(path, merging);
    if (const std::uint64_t size = std::filesystem::file_size(path); size > options.warning_bytes) {
      pipeline_->diagnostics().report(
          serving::size_warning(*pipeline_, size, options.warning_bytes));
    }
  }));
}

Profile Timeline::profile(const ProfileOptions& options) const {
  return analysis::measure_profile(*pipeline_, options);
}

Coverage Timeline::coverage() const { return analysis::measure_coverage(*pipeline_); }

}  // namespace tracebraid
