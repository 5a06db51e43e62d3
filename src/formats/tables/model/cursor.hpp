#pragma once

#include <vector>

#include "formats/tables/model/thread_directory.hpp"
#include "meaning/interpreter.hpp"
#include "meaning/state/model.hpp"

namespace tracebraid::tables {

/// One pass over one kind of record of the model's stream, with what its numbers refer to.
template <typename Record>
class ModelCursor {
public:
  struct Part {
    meaning::Wants wants;
    std::vector<Record> meaning::Activity::*records;
    Time (*time_of)(const Record&);
  };

  ModelCursor(const ThreadDirectory& threads, const Part& part, TimeSpan window)
      : threads_(threads),
        part_(part),
        window_(window),
        interpreter_(braid(), {part.wants, meaning::whole_timeline(braid())}) {}

  /// Moves on to the next record that begins in the window. False after the last.
  bool advance() {
    do {
      while (taken_ == (activity_.*part_.records).size()) {
        taken_ = 0;
        if (!interpreter_.next(activity_)) {
          return false;
        }
      }
      record_ = &(activity_.*part_.records)[taken_++];
    } while (!window_.contains(part_.time_of(*record_)));
    return true;
  }

  const Record& operator*() const { return *record_; }
  const Record* operator->() const { return record_; }

  [[nodiscard]] const Braid& braid() const { return threads_.braid(); }
  [[nodiscard]] const meaning::Model& model() const { return model_; }
  [[nodiscard]] const meaning::Activity& activity() const { return activity_; }
  [[nodiscard]] std::string_view source(std::uint32_t index) const {
    return braid().sources()[index]->description.name;
  }
  [[nodiscard]] std::string_view name(meaning::NameId id) const { return model_.output.names[id]; }
  [[nodiscard]] const meaning::Track& track(meaning::TrackId id) const {
    return model_.output.tracks[id];
  }
  [[nodiscard]] std::string_view machine(std::uint32_t id) const {
    return model_.machine(id).name();
  }
  /// As it is known so far.
  [[nodiscard]] const meaning::Thread& thread(meaning::ThreadId id) const {
    return model_.output.threads[id];
  }
  /// The name that it has in the end, and so in every table.
  [[nodiscard]] std::string_view last_name(meaning::ThreadId id) const {
    directory_ = directory_ != nullptr ? directory_ : &threads_.entries();
    return id < directory_->size() ? (*directory_)[id].name : thread(id).name;
  }

private:
  const ThreadDirectory& threads_;
  Part part_;
  TimeSpan window_;
  meaning::Interpreter interpreter_;
  const meaning::Model& model_ = interpreter_.model();
  meaning::Activity activity_;
  std::size_t taken_ = 0;
  const Record* record_ = nullptr;
  mutable const std::vector<ThreadDirectory::Entry>* directory_ = nullptr;
};

}  // namespace tracebraid::tables
