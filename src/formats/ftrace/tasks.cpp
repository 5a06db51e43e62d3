#include "formats/ftrace/tasks.hpp"

#include "model/statement.hpp"

namespace tracebraid::ftrace {

void state_tasks(const SavedTasks& tasks, Batch& batch) {
  for (const auto& [tid, task] : tasks) {
    const bool is_forgotten = task.name == "<...>";
    if (tid != 0) {
      statement::add(
          batch, {},
          statement::Thread{task.pid, tid, is_forgotten ? std::string_view() : task.name});
    }
  }
}

}  // namespace tracebraid::ftrace
