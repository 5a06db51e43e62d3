#pragma once

#include <array>
#include <string_view>

#include "formats/tables/model/thread_directory.hpp"
#include "formats/tables/relation.hpp"

namespace tracebraid::tables {

/// The tables of what events mean. They are the same for every input format.
inline constexpr std::array<std::string_view, 8> model_table_names{
    "threads", "slices", "sched", "thread_states", "counters", "flows", "samples", "paths"};

/// One of those but the last, with the rows that begin in `window`, each with its whole duration.
[[nodiscard]] Relation model_table(std::string_view name, const ThreadDirectory& threads,
                                   TimeSpan window);

}  // namespace tracebraid::tables
