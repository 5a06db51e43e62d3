#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "meaning/state/model.hpp"

namespace tracebraid::meaning {

/// Acts on each event of one class.
using Handler = std::function<void(Occurrence&)>;

/// A class of events, where it was first met.
struct Candidate {
  const EventClass& type;
  const SourceDescription& source;
  const StreamState& stream;
};

/// Knows what the events of one tracer mean, by their names and fields and never by their format.
/// Its constructor lists its terms, of which the first that fits a class applies.
class Vocabulary {
public:
  explicit Vocabulary(Model& model) : model_(model) {}
  Vocabulary(const Vocabulary&) = delete;
  Vocabulary& operator=(const Vocabulary&) = delete;
  virtual ~Vocabulary() = default;

  /// The events of this source are about to be read.
  virtual void prepare(std::uint32_t /*source*/) {}
  /// Adds the handlers for events of this class. True if no later vocabulary is to be asked.
  virtual bool bind(const Candidate& candidate, std::vector<Handler>& handlers) {
    return bind_terms({candidate.type, model_.output.names}, handlers);
  }
  /// Lists all that it remembers of the events so far, so that a later run can go on from here.
  virtual void keep(Keeper& /*keeper*/) {}
  /// Every event of every source has been read.
  virtual void conclude() {}

protected:
  [[nodiscard]] Model& model() const { return model_; }
  [[nodiscard]] NameId intern(std::string_view name) const {
    return model_.output.names.intern(name);
  }

  /// Whether a term that fits leaves the class to the later terms and vocabularies too.
  enum class Then : std::uint8_t { stop, go_on };

  /// `events` are globs with spaces between them. `F` derives from Fields.
  template <typename V, typename F>
  void on(std::string_view events, void (V::*act)(Occurrence&, const F&), Then then = Then::stop) {
    terms_.push_back({events, then, [this, act](const Fields& found, Handler& handler) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"  // `F` may derive in several steps.
                        const F fields{found};
#pragma GCC diagnostic pop
                        handler = [self = static_cast<V*>(this), act, fields](Occurrence& event) {
                          (self->*act)(event, fields);
                        };
                        return fields.is_complete();
                      }});
  }
  /// For a handler that reads no field.
  template <typename V>
  void on(std::string_view events, void (V::*act)(Occurrence&), Then then = Then::stop) {
    on_any(
        events, [self = static_cast<V*>(this), act](Occurrence& event) { (self->*act)(event); },
        then);
  }
  /// These events are instants, whatever a later term or vocabulary would make of them.
  void ignore(std::string_view events) { on_any(events, nullptr, Then::stop); }

  bool bind_terms(const Fields& fields, std::vector<Handler>& handlers) const;

private:
  struct Term {
    std::string_view events;
    Then then;
    std::function<bool(const Fields&, Handler&)> make;  // False if a field is missing.
  };

  void on_any(std::string_view events, Handler handler, Then then);

  Model& model_;
  std::vector<Term> terms_;
};

[[nodiscard]] bool matches_any(std::string_view globs, std::string_view name);

}  // namespace tracebraid::meaning
