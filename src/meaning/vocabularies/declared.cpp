// The meanings that the user declares for events of their own.

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "meaning/state/recent.hpp"
#include "meaning/vocabularies/all.hpp"

namespace tracebraid::meaning {
namespace {

class Declared final : public Vocabulary {
public:
  using Vocabulary::Vocabulary;

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    using enum Declaration::Kind;
    bool is_slice = false;
    // The thread comes first, because it decides where the others draw.
    for (const Declaration::Kind kind : {thread, slice, counter, flow}) {
      for (const Declaration& declaration : model().braid.options().declarations) {
        if (declaration.kind == kind &&
            (declaration.source.empty() || declaration.source == candidate.source.name) &&
            !(kind == slice && is_slice) && bind_one(declaration, candidate, handlers)) {
          is_slice = is_slice || kind == slice;
        }
      }
    }
    // A track event of this name may also be a begin or an end of its own.
    return is_slice && !track_event_type({candidate.type, model().output.names});
  }

  void conclude() override {
    for (const Declaration& declaration : model().braid.options().declarations) {
      for (const std::string* glob : {&declaration.event, &declaration.end_event}) {
        if (!glob->empty() && !met_.contains(glob) &&
            declaration.kind != Declaration::Kind::level) {
          model().braid.diagnostics().report(
              {.code = "meaning.no_such_event",
               .cause =
                   fmt::format("a declaration names the event '{}', which {}", *glob,
                               declaration.source.empty() ? "no source has"
                                                          : declaration.source + " does not have"),
               .advice = "`tracebraid info` lists the sources and their events"});
        }
      }
    }
  }

  void keep(Keeper& keeper) override {
    for (const Declaration& declaration : model().braid.options().declarations) {
      keeper.landmark(&declaration);
      keeper.landmark(&declaration.event);
      keeper.landmark(&declaration.end_event);
    }
    keeper(in_flight_, met_);
  }

private:
  /// A declaration as it applies to one class of events.
  struct Use {
    const Declaration* declaration;
    FieldSlot field;
    NameId name;
    NameId family;
  };
  using Act = void (Declared::*)(Occurrence&, const Use&);

  bool bind_one(const Declaration& declaration, const Candidate& candidate,
                std::vector<Handler>& handlers) {
    static constexpr std::pair<Act, Act> acts_by_kind[] = {
        {&Declared::begin, &Declared::end},
        {&Declared::count, nullptr},
        {&Declared::send, &Declared::receive},
        {&Declared::set_thread, nullptr},
    };
    const EventClass& type = candidate.type;
    const auto [at_event, at_end] = acts_by_kind[static_cast<std::size_t>(declaration.kind)];
    Act act = nullptr;
    if (glob_matches(declaration.event, type.name)) {
      act = at_event;
      met_.insert(&declaration.event);
    }
    if (at_end != nullptr && glob_matches(declaration.end_event, type.name)) {
      act = at_end;
      met_.insert(&declaration.end_event);
    }
    if (act == nullptr || type.is_synthetic()) {
      return false;
    }

    const FieldSlot slot{type.find(declaration.field).value_or(FieldSlot::absent)};
    if (!slot && declaration.kind != Declaration::Kind::slice) {
      if (declaration.event == type.name || declaration.end_event == type.name) {
        report_missing_field(declaration, candidate);
      }
      return false;
    }
    std::string name = declaration.name;
    if (name.empty()) {
      name = declaration.kind == Declaration::Kind::counter ? type.name + "." + declaration.field
                                                            : type.name;
    }
    const Use use{&declaration, slot, intern(name), intern(declaration.event)};
    const FieldSlot edge = declaration.kind == Declaration::Kind::slice
                               ? track_event_type({type, model().output.names})
                               : FieldSlot{};
    handlers.emplace_back([this, act, use, edge](Occurrence& event) {
      if (!edge || event.text(edge) == "instant") {
        (this->*act)(event, use);
      }
    });
    return true;
  }

  void report_missing_field(const Declaration& declaration, const Candidate& candidate) {
    std::vector<std::string> fields;
    for (const Field& field : candidate.type.fields) {
      fields.push_back(field.name);
    }
    model().report(
        {.code = "meaning.no_such_field",
         .cause = fmt::format("a declaration names the field '{}', which '{}' of {} does not have",
                              declaration.field, candidate.type.name, candidate.source.name),
         .advice = "Its fields are: " + join(fields, ", ")});
  }

  void begin(Occurrence& event, const Use& use) {
    NameId name = use.name;
    if (use.field) {
      const std::string& prefix = use.declaration->name;
      name = intern((prefix.empty() ? "" : prefix + " ") + event.label(use.field));
    }
    model().begin(event, model().track_of(event), name, {use.family, event.key(use.field)});
  }

  void end(Occurrence& event, const Use& use) {
    model().end(event, model().track_of(event), {use.family, event.key(use.field)});
  }

  void count(Occurrence& event, const Use& use) {
    if (const std::optional<double> value = event.real(use.field)) {
      const std::string_view name = model().output.names[use.name];
      model().count(event, model().counter_track(model().group_of(event.source), name), *value);
    }
  }

  void send(Occurrence& event, const Use& use) {
    if (const auto key = event.key(use.field)) {
      in_flight_[use.declaration].put(
          *key, model().arrows.depart(model().flow_end(event), event.show,
                                      {.kind = kind_, .stays_on_machine = false}));
    }
  }

  void receive(Occurrence& event, const Use& use) {
    const auto key = event.key(use.field);
    if (Departure* flow = key ? in_flight_[use.declaration].find(*key) : nullptr) {
      model().arrows.arrive(*flow, model().flow_end(event), event.show);
    }
  }

  void set_thread(Occurrence& event, const Use& use) {
    event.thread = &event.machine().thread_by_handle(event.key(use.field).value_or(0));
    if (event.thread->name.empty()) {
      event.machine().rename(*event.thread, event.label(use.field));
    }
  }

  NameId kind_ = intern("declared");
  std::map<const Declaration*, Recent<Departure>> in_flight_;
  std::set<const std::string*> met_;  // The globs that some event has matched.
};

}  // namespace

std::unique_ptr<Vocabulary> declared_vocabulary(Model& model) {
  return std::make_unique<Declared>(model);
}

}  // namespace tracebraid::meaning
