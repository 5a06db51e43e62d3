#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/cache/index.hpp"
#include "model/source.hpp"
#include "pipeline/gather.hpp"
#include "tracebraid/options.hpp"

// What the keys of the index cover. An option counts unless it is known not to matter, so a new one
// may cost a miss, but never gives a wrong answer.

namespace tracebraid {

/// `index` for the scan of one input, which goes by `name`.
[[nodiscard]] cache::Index index_of_input(const cache::Index& index, const Input& input,
                                          const std::string& name, const Gathered& gathered,
                                          const Options& options);

/// `index`, which covers all inputs, for what rests on their events and on the clocks.
[[nodiscard]] cache::Index index_of_timeline(const cache::Index& index,
                                             std::span<const std::unique_ptr<Source>> sources,
                                             Options options, std::string_view solved_clocks);

}  // namespace tracebraid
