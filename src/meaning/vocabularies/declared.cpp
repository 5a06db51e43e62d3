// The meanings that the user declares for events of their own.

#include <fmt/core.h>

#include <map>
#include <set>

#include "meaning/state/recent.hpp"
#include "meaning/vocabulary.hpp"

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
    return is_slice;
  }

  void conclude() override {
    for (const Declaration& declaration : model().braid.options().declarations) {
      for (const std::string* glob : {&declaration.event, &declaration.end_event}) {
        if (!glob->empty() && !met_.contains(glob)) {
          model().braid.diagnostics().report(
              {.code = "meaning.no_such_event",
               .cause =
                   fmt::format("a declaration names the event '{}', which {}", *glob,
                               declaration.source.empty() ? "no CTF or CoreSight source has"
                                                          : declaration.source + " does not have"),
               .advice = "`tracebraid info` lists the sources and their events"});
        }
      }
    }
  }

private:
  using Act = void (Declared::*)(const Declaration&, Occurrence&);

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

    const SlotIndex slot = type.find(declaration.field).value_or(no_slot);
    if (slot == no_slot && declaration.kind != Declaration::Kind::slice) {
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
    handlers.push_back(
        {[this, act, &declaration](Occurrence& event) { (this->*act)(declaration, event); },
         {slot},
         intern(name)});
    return true;
  }

  void report_missing_field(const Declaration& declaration, const Candidate& candidate) {
    std::vector<std::string> fields;
    for (const Field& field : candidate.type.fields) {
      fields.push_back(field.name);
    }
    model().braid.diagnostics().report(
        {.code = "meaning.no_such_field",
         .cause = fmt::format("a declaration names the field '{}', which '{}' of {} does not have",
                              declaration.field, candidate.type.name, candidate.source.name),
         .advice = "Its fields are: " + join(fields, ", ")});
  }

  SliceKey key_of(const Declaration& declaration, const Occurrence& event) {
    return {intern(declaration.event), event.key(0)};
  }

  void begin(const Declaration& declaration, Occurrence& event) {
    NameId name = event.name;
    if (event.has(0)) {
      name = intern(declaration.name.empty() ? event.label(0)
                                             : declaration.name + " " + event.label(0));
    }
    model().begin(event, model().track_of(event), name, key_of(declaration, event));
  }

  void end(const Declaration& declaration, Occurrence& event) {
    model().end(event, model().track_of(event), key_of(declaration, event));
  }

  void count(const Declaration& /*declaration*/, Occurrence& event) {
    const ValueRef value = unwrapped(event.value(0));
    auto number = static_cast<double>(event.number(0));
    if (value.kind() == Kind::real) {
      number = value.as_real();
    } else if (value.kind() == Kind::signed_integer) {
      number = static_cast<double>(value.as_signed());
    } else if (value.holds_bytes() || value.holds_items()) {
      return;
    }
    Output& output = model().output;
    model().count(event,
                  output.child(model().group_of(event.source), output.names[event.name],
                               Track::Kind::counter),
                  number);
  }

  void send(const Declaration& declaration, Occurrence& event) {
    const std::uint64_t flow = model().new_flows(1);
    in_flight_[&declaration].put(*event.key(0), flow);
    model().far_flows.push_back(flow);
  }

  void receive(const Declaration& declaration, Occurrence& event) {
    if (const std::uint64_t* flow = in_flight_[&declaration].find(*event.key(0))) {
      model().far_flows.push_back(*flow);
    }
  }

  void set_thread(const Declaration& /*declaration*/, Occurrence& event) {
    event.thread = &event.machine().thread_by_handle(*event.key(0));
    if (event.thread->name.empty()) {
      event.machine().rename(*event.thread, event.label(0));
    }
  }

  std::map<const Declaration*, Recent<std::uint64_t>> in_flight_;
  std::set<const std::string*> met_;  // The globs that some event has matched.
};

}  // namespace

std::unique_ptr<Vocabulary> declared_vocabulary(Model& model) {
  return std::make_unique<Declared>(model);
}

}  // namespace tracebraid::meaning
