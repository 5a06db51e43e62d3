// What readers state beside their events (model/statement.hpp).

#include "base/bytes.hpp"
#include "meaning/state/recent.hpp"
#include "meaning/vocabularies/all.hpp"
#include "model/statement.hpp"

namespace tracebraid::meaning {
namespace {

class Statements final : public Vocabulary {
public:
  explicit Statements(Model& model) : Vocabulary(model) {
    on("process", &Statements::describe_process);
    on("thread", &Statements::describe_thread);
    on("counter", &Statements::count);
    on("slice", &Statements::add_edge);
    on("sample", &Statements::add_sample);
  }

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    const std::string_view name = candidate.type.name;
    return name.starts_with(statement::prefix) &&
           bind_terms(
               {candidate.type, model().output.names, name.substr(statement::prefix.size()), {}},
               handlers);
  }

  void keep(Keeper& keeper) override { keeper(under_way_); }

private:
  struct Process : Fields {
    FieldSlot pid = context("pid");
    FieldSlot parent_pid = context("parent_pid");
    FieldSlot name = context("name");
  };
  struct Named : Fields {
    FieldSlot name = context("name");
  };
  struct Counter : Fields {
    FieldSlot name = context("name");
    FieldSlot value = context("value");
  };
  struct Edge : Fields {
    FieldSlot edge = context("edge");
    FieldSlot track = context("track");
    FieldSlot id = context("id");
    FieldSlot flow_out = context("flow_out");
    FieldSlot flow_in = context("flow_in");
    FieldSlot name = context("name");
  };
  struct Stack : Fields {
    FieldSlot event = context("event");
    FieldSlot weight = context("weight");
    FieldSlot stack = context("stack");
  };

  TrackId owner_track(Occurrence& event) {
    Machine& machine = event.machine();
    if (Thread* thread = Model::thread_of(event)) {
      return machine.track_of(*thread);
    }
    if (const std::int64_t pid = event.signed_number(event.where.pid); pid >= 0) {
      return machine.process_track(pid);
    }
    Cpu* cpu = event.cpu();
    return cpu != nullptr ? machine.cpu_track(*cpu) : model().machine_track(event);
  }

  void describe_process(Occurrence& event, const Process& field) {
    event.machine().describe_process(event.signed_number(field.pid), event.text(field.name),
                                     event.signed_number(field.parent_pid));
  }

  void describe_thread(Occurrence& event, const Named& field) {
    Machine& machine = event.machine();
    Thread& thread =
        machine.thread(event.signed_number(event.where.tid), event.signed_number(event.where.pid));
    machine.rename(thread, event.text(field.name));
    machine.introduce(thread);
  }

  void count(Occurrence& event, const Counter& field) {
    model().count(event, model().counter_track(owner_track(event), event.text(field.name)),
                  event.value(field.value).as_real());
  }

  void add_edge(Occurrence& event, const Edge& field) {
    using enum statement::Slice::Edge;
    const auto edge = static_cast<statement::Slice::Edge>(event.number(field.edge));
    const NameId track_name = intern(event.text(field.track));
    const std::uint64_t timeline = hash_with(hash_with(family_, event.trace_key()), track_name);
    const std::uint64_t key = hash_with(timeline, event.number(field.id));
    AsyncTracks& tracks = model().async_tracks;
    if (edge == end) {
      model().end(event, tracks.find(key), {family_});
    } else {
      const TrackId track = tracks.acquire(key, owner_track(event), track_name);
      const NameId name = intern(event.text(field.name));
      edge == begin ? model().begin(event, track, name, {family_, std::nullopt, true})
                    : model().instant(event, track, name);
      event.track = track;
      link(event, field, timeline);
    }
    tracks.release(key);
  }

  void link(Occurrence& event, const Edge& field, std::uint64_t timeline) {
    const std::uint64_t in = hash_with(timeline, event.number(field.flow_in));
    if (std::vector<Departure>* flows = under_way_.find(in)) {
      for (Departure& flow : *flows) {
        model().arrows.arrive(flow, model().flow_end(event), event.show);
      }
      under_way_.erase(in);
    }
    if (event.number(field.flow_out) != 0) {
      const std::uint64_t out = hash_with(timeline, event.number(field.flow_out));
      if (under_way_.find(out) == nullptr) {
        under_way_.put(out, {});
      }
      under_way_.find(out)->push_back(
          model().arrows.depart(model().flow_end(event), event.show, {.kind = flow_}));
    }
  }

  void add_sample(Occurrence& event, const Stack& field) {
    model().sample(event, event.text(field.event), event.number(field.weight),
                   event.value(field.stack));
  }

  NameId family_ = intern("stated slice");
  NameId flow_ = intern("flow");
  Recent<std::vector<Departure>> under_way_;
};

}  // namespace

std::unique_ptr<Vocabulary> statement_vocabulary(Model& model) {
  return std::make_unique<Statements>(model);
}

}  // namespace tracebraid::meaning
