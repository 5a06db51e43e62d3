#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/source.hpp"

namespace tracebraid::ftrace {

/// What the kernel remembered of a task when the trace was saved.
struct SavedTask {
  std::string name;
  std::uint32_t pid = 0;  ///< 0 if it is not known.
};

/// By tid.
using SavedTasks = std::map<std::uint32_t, SavedTask>;

void state_tasks(const SavedTasks& tasks, Batch& batch);

}  // namespace tracebraid::ftrace
