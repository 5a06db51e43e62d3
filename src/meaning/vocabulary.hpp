#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "meaning/state/model.hpp"

namespace tracebraid::meaning {

/// A role that one class of events was found to have.
struct Handler {
  std::function<void(Occurrence&)> act;
  TermSlots slots{};
  NameId name = 0;
};

/// A class of events, where it was first met.
struct Candidate {
  const EventClass& type;
  const SourceDescription& source;
  const StreamState& stream;
};

/// Knows the events of one tracer.
class Vocabulary {
public:
  explicit Vocabulary(Model& model) : model_(model) {}
  Vocabulary(const Vocabulary&) = delete;
  Vocabulary& operator=(const Vocabulary&) = delete;
  virtual ~Vocabulary() = default;

  /// Adds the handlers that events of this class play. True if no later tracer is to be asked.
  virtual bool bind(const Candidate& candidate, std::vector<Handler>& handlers) = 0;
  /// Every event of every source has been read.
  virtual void conclude() {}

protected:
  [[nodiscard]] Model& model() const { return model_; }
  [[nodiscard]] NameId intern(std::string_view name) const {
    return model_.output.names.intern(name);
  }

private:
  Model& model_;
};

/// A row of a tracer's table. The first row that fits a class applies.
template <typename T>
struct Term {
  std::string_view events;      ///< Globs, separated by spaces.
  void (T::*act)(Occurrence&);  ///< Null: these events have no role, in this table or a later one.
  /// Separated by spaces, and numbered from 0 for `Occurrence`. "a|b" is either, and "a?" may be
  /// absent.
  std::string_view fields;
};

[[nodiscard]] bool matches_any(std::string_view globs, std::string_view name);

/// None if a field is missing that may not be.
[[nodiscard]] std::optional<TermSlots> find_slots(const EventClass& type, std::string_view fields);

/// `Vocabulary::cast` by a table. The part goes by `name`.
template <typename T>
bool bind_by_table(T& tracer, std::span<const Term<T>> table, const EventClass& type, NameId name,
                   std::vector<Handler>& handlers) {
  for (const Term<T>& role : table) {
    const auto slots =
        matches_any(role.events, type.name) ? find_slots(type, role.fields) : std::nullopt;
    if (!slots) {
      continue;
    }
    if (role.act != nullptr) {
      handlers.push_back(
          {[&tracer, act = role.act](Occurrence& event) { (tracer.*act)(event); }, *slots, name});
    }
    return true;
  }
  return false;
}

// One for each file of tracers/, in the order in which they are asked.
[[nodiscard]] std::unique_ptr<Vocabulary> perfetto_vocabulary(Model& model);
[[nodiscard]] std::unique_ptr<Vocabulary> declared_vocabulary(Model& model);
[[nodiscard]] std::unique_ptr<Vocabulary> coresight_vocabulary(Model& model);
[[nodiscard]] std::unique_ptr<Vocabulary> lttng_kernel_vocabulary(Model& model,
                                                                  const Selection& selection);
[[nodiscard]] std::unique_ptr<Vocabulary> lttng_user_vocabulary(Model& model);
[[nodiscard]] std::unique_ptr<Vocabulary> ros2_vocabulary(Model& model);
[[nodiscard]] std::unique_ptr<Vocabulary> zephyr_vocabulary(Model& model);
[[nodiscard]] std::unique_ptr<Vocabulary> suffix_vocabulary(Model& model);

}  // namespace tracebraid::meaning
