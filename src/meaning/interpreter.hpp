#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "meaning/activity.hpp"
#include "model/braid.hpp"

namespace tracebraid::meaning {

class Model;
class Vocabulary;

/// Turns the events of a timeline into activity, by the vocabularies.
///
/// It keeps to the user's filters, but names, running threads and open slices come from before the
/// window. So it reads from the first event, or from a state that an earlier run left in the index.
class Interpreter {
public:
  struct Request {
    Wants wants;
    /// Whose events to read, and in what detail. Slices and stays are cut to its window.
    Selection selection;
    /// By source, or empty: those that a writer passes on as they are. They get only the marks of
    /// what the user declared, and of matched messages.
    std::vector<bool> passed_on;
    /// Arrows between machines can end on this machine's threads only. On the others they end on a
    /// track of the source.
    std::optional<std::uint32_t> arrow_machine;
    /// Names the caller, for the states that it leaves in the index and goes on from. Its observers
    /// then miss events before the window. Empty: it has none.
    std::string_view resumes_as;
  };

  Interpreter(const Braid& braid, Request request);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  /// Lets an analysis follow the events. Its handlers act last, when the model has taken the event
  /// in. Call it before `next`.
  void observe(Vocabulary& observer);

  /// Replaces `activity` by the next, which may be empty. False when there is no more.
  bool next(Activity& activity);

  [[nodiscard]] Model& model();
  // These grow with each call of `next`.
  [[nodiscard]] const std::vector<Track>& tracks() const;
  [[nodiscard]] Names& names();

private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

/// The user's sources from their first event to their last, so that all records have their true
/// ends, and the same numbers in every pass.
[[nodiscard]] Selection whole_timeline(const Braid& braid);

}  // namespace tracebraid::meaning
