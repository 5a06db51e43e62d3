#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "analysis/explain/paths.hpp"
#include "formats/tables/relation.hpp"
#include "model/braid.hpp"

namespace tracebraid::tables {

/// The paths that the options ask for. They take a pass, which is made on first use. Safe to use
/// from many threads.
class PathsOfOptions {
public:
  explicit PathsOfOptions(const Braid& braid) : braid_(braid) {}

  /// Throws UsageError.
  [[nodiscard]] std::shared_ptr<const analysis::Paths> get() const;

private:
  const Braid& braid_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const analysis::Paths> paths_;
};

/// The steps of the episodes that begin in `window`. `paths` is called when the table is scanned.
[[nodiscard]] Relation paths_table(std::function<std::shared_ptr<const analysis::Paths>()> paths,
                                   TimeSpan window);

}  // namespace tracebraid::tables
