#pragma once

#include <vector>

#include "base/cache/index.hpp"
#include "base/cache/packing.hpp"
#include "base/diagnostics.hpp"

namespace tracebraid::cache {

/// What `make(diagnostics)` returns, or returned in an earlier run. Either way `diagnostics` hears
/// of the same problems. The key of `index` must cover all that `make` depends on.
template <typename Make, typename Links = NoLinks>
[[nodiscard]] auto remember(const Index& index, Diagnostics& diagnostics, Make make,
                            const Links& links = {}) {
  using Value = decltype(make(diagnostics));
  if (!index.is_on()) {
    return make(diagnostics);
  }
  std::vector<Problem> problems;
  if (const std::optional<std::string> bytes = index.load()) {
    if (Value kept{}; unpack(*bytes, links, problems, kept)) {
      diagnostics.report_all(problems);
      return kept;
    }
  }
  Diagnostics found(diagnostics.is_strict());
  Value made = make(found);
  problems = found.problems();
  Packer out(links);
  out(problems, made);
  index.store(out.bytes());
  diagnostics.report_all(problems);
  return made;
}

}  // namespace tracebraid::cache
