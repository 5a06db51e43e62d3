#include "formats/tables/model/thread_directory.hpp"

#include "meaning/interpreter.hpp"
#include "meaning/state/model.hpp"

namespace tracebraid::tables {

const std::vector<ThreadDirectory::Entry>& ThreadDirectory::entries() const {
  const std::scoped_lock lock(mutex_);
  if (entries_) {
    return *entries_;
  }
  meaning::Interpreter interpreter(braid_, {.selection = meaning::whole_timeline(braid_)});
  for (meaning::Activity activity; interpreter.next(activity);) {
  }
  const meaning::Model& model = interpreter.model();
  std::vector<Entry> entries;
  for (const meaning::Thread& thread : model.output.threads) {
    const meaning::Machine& machine = model.machine(thread.machine);
    entries.push_back({thread.id, braid_.sources()[thread.source]->description.name,
                       std::string(machine.name()),
                       thread.pid != 0 ? std::optional(thread.pid) : std::nullopt, thread.tid,
                       std::string(thread.name), std::string(machine.process_name(thread))});
  }
  return entries_.emplace(std::move(entries));
}

}  // namespace tracebraid::tables
