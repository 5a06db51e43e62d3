// The pins, buses and voltages of a logic analyser or a simulator. Each is a counter, and the user
// may declare that a level of one is a slice.

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "meaning/vocabularies/all.hpp"
#include "model/records.hpp"

namespace tracebraid::meaning {
namespace {

class Signals final : public Vocabulary {
public:
  using Vocabulary::Vocabulary;

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    const EventClass& type = candidate.type;
    const Trace* trace = candidate.stream.trace;
    const FieldSlot value = Fields(type, model().output.names).payload("value");
    if (!value || trace == nullptr || trace->setting(records::key) != records::signals) {
      return false;
    }
    Signal& signal = signals_[{&candidate.source, type.name}];
    if (signal.name.empty()) {
      signal.name = type.name;
      add_levels(signal, candidate.source);
    }
    handlers.emplace_back(
        [this, &signal, value](Occurrence& event) { change(event, signal, value); });
    return true;
  }

  void conclude() override {
    for (const Declaration& declaration : model().braid.options().declarations) {
      if (declaration.kind == Declaration::Kind::level && !met_.contains(&declaration)) {
        model().braid.diagnostics().report(
            {.code = "meaning.no_such_event",
             .cause = fmt::format("a level names the signal '{}', which is not there",
                                  declaration.event),
             .advice = "`tracebraid info` lists the sources and their events"});
      }
    }
  }

  void keep(Keeper& keeper) override {
    for (const Declaration& declaration : model().braid.options().declarations) {
      keeper.landmark(&declaration);
    }
    keeper(signals_, met_);
  }

private:
  struct Level {
    bool is_high;
    NameId name;
    TrackId track = no_track;
    bool is_active = false;
  };

  struct Signal {
    std::string name;
    TrackId counter = no_track;
    std::vector<Level> levels;
  };

  void add_levels(Signal& signal, const SourceDescription& source) {
    for (const Declaration& declaration : model().braid.options().declarations) {
      if (declaration.kind == Declaration::Kind::level &&
          (declaration.source.empty() || declaration.source == source.name) &&
          glob_matches(declaration.event, signal.name)) {
        met_.insert(&declaration);
        signal.levels.push_back(
            {declaration.field != "low",
             intern(declaration.name.empty() ? signal.name : declaration.name)});
      }
    }
  }

  /// A value that is no number, such as x, stays an instant, and is neither high nor low.
  void change(Occurrence& event, Signal& signal, FieldSlot field) {
    const TrackId group = model().group_of(event.source);
    const std::optional<double> value = event.real(field);
    if (value) {
      if (signal.counter == no_track) {
        signal.counter = model().counter_track(group, signal.name);
      }
      model().count(event, signal.counter, *value);
      event.drawn = true;
    }
    for (Level& level : signal.levels) {
      const bool is_active = value && (*value != 0) == level.is_high;
      if (level.track == no_track) {  // Its own, since the levels of two signals do not nest.
        level.track = model().output.add_child(group, level.name);
      }
      if (is_active && !level.is_active) {
        model().begin(event, level.track, level.name, {level.name});
      } else if (level.is_active && !is_active) {
        model().end(event, level.track, {level.name});
      }
      level.is_active = is_active;
    }
  }

  std::map<std::pair<const SourceDescription*, std::string>, Signal> signals_;
  std::set<const Declaration*> met_;
};

}  // namespace

std::unique_ptr<Vocabulary> signal_vocabulary(Model& model) {
  return std::make_unique<Signals>(model);
}

}  // namespace tracebraid::meaning
