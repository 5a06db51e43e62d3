#include "meaning/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "meaning/resume/kept_states.hpp"
#include "meaning/state/clock_tracks.hpp"
#include "meaning/state/message_ends.hpp"
#include "meaning/vocabularies/all.hpp"
#include "model/gap.hpp"
#include "model/statement.hpp"

namespace tracebraid::meaning {

class Interpreter::Reader {
public:
  Reader(const Braid& braid, Request request)
      : model(braid, request.wants),
        request_(std::move(request)),
        classes_(braid.sources().size()) {
    request_.passed_on.resize(braid.sources().size());
    for (MakeVocabulary* make : all_vocabularies) {
      vocabularies_.push_back(make(model));
    }
    if (request_.wants.marks || request_.wants.flows) {
      messages_.emplace(model, window_);
    }
    unread_ = events_to_read();
    if (!request_.resumes_as.empty() && window_.first != no_time && has_sources()) {
      states_.emplace(index_of_states(), model.output, [this](Keeper& keeper) { keep(keeper); });
    }
    if (const auto time = states_ ? states_->restore_by(window_.first) : std::nullopt) {
      unread_.window.first = *time;
    } else {
      prepare();
    }
    model.output.showing = window_.first == no_time;
  }

  bool next(Activity& activity) {
    if (finished_) {
      return false;
    }
    if (!events_ && has_sources()) {
      if (states_) {
        lead_in(*states_);
      }
      events_ = model.braid.in_order(unread_);
    }
    Activity& out = model.output.activity;
    if (events_ && events_->next(run_)) {
      for (const EventRef event : run_.events) {
        read(event);
      }
      model.slices.keep_events();
      out.batches.insert(out.batches.end(), run_.batches.begin(), run_.batches.end());
    } else {
      finish();
    }
    activity.clear();
    std::swap(activity, out);
    return true;
  }

  Model model;
  std::vector<Vocabulary*> observers;

private:
  struct Binding {
    ContextSlots where;
    NameId name;
    bool wanted;
    bool needs_no_mark;
    std::vector<Handler> handlers;
    std::vector<Handler> observers;
  };

  [[nodiscard]] Selection events_to_read() const {
    Selection read = request_.selection;
    read.window.first = no_time;
    read.events.clear();
    read.values = true;
    read.statements = true;
    for (std::uint32_t source = 0; source < read.sources.size(); ++source) {
      const std::string& name = model.braid.sources()[source]->description.name;
      const bool is_declared = std::ranges::any_of(
          model.braid.options().declarations,
          [&](const Declaration& one) { return one.source.empty() || one.source == name; });
      read.sources[source] = read.sources[source] && (!request_.passed_on[source] || is_declared);
    }
    return read;
  }

  [[nodiscard]] bool has_sources() const { return std::ranges::count(unread_.sources, true) != 0; }

  void prepare() {
    for (std::uint32_t source = 0; source < unread_.sources.size(); ++source) {
      for (const auto& vocabulary : vocabularies_) {
        if (unread_.sources[source] && !request_.passed_on[source]) {
          vocabulary->prepare(source);
        }
      }
    }
  }

  [[nodiscard]] cache::Index index_of_states() const {
    const Selection& users = model.braid.selection();
    return model.braid.index().with(cache::packed("states", request_.resumes_as, request_.wants,
                                                  request_.passed_on, request_.arrow_machine,
                                                  unread_.sources, unread_.code, users.events));
  }

  void keep(Keeper& keeper) {
    model.keep(keeper);
    for (const auto& vocabulary : vocabularies_) {
      vocabulary->keep(keeper);
    }
    model.slices.keep(keeper);
  }

  /// Reads up to the window. That gets a pass of its own, so that its runs and its warnings are the
  /// same wherever this one began.
  void lead_in(KeptStates& states) {
    Selection before = unread_;
    before.window.last = window_.first - 1;
    before.is_quiet = true;
    unread_.window.first = window_.first;
    if (before.window.first == window_.first) {
      return;
    }
    const auto events = model.braid.in_order(before);
    for (EventRun run; events->next(run); model.slices.keep_events()) {
      for (const EventRef event : run.events) {
        states.expect(event.row->time);
        read(event);
      }
    }
    assert(model.output.activity.marks.empty() && model.output.activity.kernel.empty());
    states.finish(window_.first);
  }

  Binding bind(const EventClass& type, std::uint32_t source, const StreamState& stream) {
    const bool is_statement = type.name.starts_with(statement::prefix);
    const bool is_passed_on = request_.passed_on[source];
    Binding binding{ContextSlots(type), model.output.names.intern(type.name),
                    model.braid.selection().wants(std::string_view(type.name).substr(
                        is_statement ? statement::prefix.size() : 0)),
                    is_statement || is_passed_on};
    const Candidate candidate{type, model.braid.sources()[source]->description, stream};
    for (const auto& vocabulary : vocabularies_) {
      // The first has the user's declarations.
      if (vocabulary->bind(candidate, binding.handlers) || is_passed_on) {
        break;
      }
    }
    if (is_gap(type) && !is_passed_on) {
      binding.handlers.emplace_back([this](Occurrence& gap) { take_gap(gap); });
    }
    for (Vocabulary* observer : observers) {
      observer->bind(candidate, binding.observers);
    }
    return binding;
  }

  void take_gap(Occurrence& gap) {
    gap.track = model.stream_track(gap);  // Whichever thread runs.
    if (read_gap(gap.ref).kind == Gap::Kind::loss) {
      model.slices.lose(gap.source, gap.ref.row->stream);
    }
  }

  [[gnu::always_inline]] void read(EventRef ref) {
    Output& output = model.output;
    if (!output.showing && ref.row->time >= window_.first) [[unlikely]] {
      cut_in();
    }
    const std::uint32_t source = ref.batch->source;
    output.now = {ref.row->time, ref.row->error};
    output.source = source;

    StreamState& stream = model.stream(source, ref.row->stream);
    const Binding& binding = classes_[source].get(
        ref.type(), [&](const EventClass& type) { return bind(type, source, stream); });
    Occurrence event{ref,
                     source,
                     stream,
                     binding.where,
                     binding.name,
                     output.showing && binding.wanted,
                     !binding.wanted};
    for (const Handler& handler : binding.handlers) {
      handler(event);
    }
    event.drawn = event.drawn || binding.needs_no_mark;
    if (!event.drawn && !request_.wants.marks) {
      Model::thread_of(event);  // Every pass numbers the threads alike.
    }
    if (messages_ && output.showing) {
      messages_->attach(event);
    }
    for (const Handler& handler : binding.observers) {
      handler(event);
    }
    if (request_.wants.marks) {
      mark(event);
    }
  }

  [[gnu::always_inline]] void mark(Occurrence& event) {
    if (event.show && !event.drawn) {
      // In place, since most events come here and a copy of the mark stalls the processor.
      const TrackId track = model.track_of(event);
      Mark& mark = model.output.activity.marks.emplace_back();
      mark.track = track;
      mark.name = event.name;
      mark.source = event.source;
      mark.time = event.ref.row->time;
      mark.error = event.ref.row->error;
      mark.event.row = event.ref.row;
      mark.event.batch = event.ref.batch;
    }
    Arrows& arrows = model.arrows;
    if (!arrows.local.empty() || !arrows.far.empty()) [[unlikely]] {
      if (event.show) {
        draw_arrows(event);
      }
      arrows.local.clear();
      arrows.far.clear();
    }
  }

  /// Arrows join instants: the event's own if it is one and they can reach it, or else a new one.
  void draw_arrows(Occurrence& event) {
    Arrows& arrows = model.arrows;
    const TrackId own = model.track_of(event);
    const Track& track = model.output.tracks[own];
    if (!request_.passed_on[event.source] &&
        (!track.in_process || track.machine == request_.arrow_machine)) {
      arrows.local.insert(arrows.local.end(), arrows.far.begin(), arrows.far.end());
      arrows.far.clear();
    }
    if (!arrows.local.empty()) {
      if (event.drawn) {
        add_arrow_end(event, own);
      }
      attach_to_last_mark(arrows.local);
    }
    if (!arrows.far.empty()) {
      add_arrow_end(event, messages_->track_of(event.source));
      attach_to_last_mark(arrows.far);
    }
  }

  void add_arrow_end(const Occurrence& event, TrackId track) {
    model.output.activity.marks.push_back({.track = track,
                                           .name = messages_->name_for(event.ref.type()),
                                           .source = event.source,
                                           .time = event.time(),
                                           .error = event.ref.row->error});
  }

  void attach_to_last_mark(const std::vector<std::uint64_t>& arrows) {
    Activity& out = model.output.activity;
    out.marks.back().first_arrow = static_cast<std::uint32_t>(out.arrows.size());
    out.marks.back().arrow_count = static_cast<std::uint32_t>(arrows.size());
    out.arrows.insert(out.arrows.end(), arrows.begin(), arrows.end());
  }

  /// A trace that is passed on with nothing matched stays as it is, and a filter shows events only.
  void draw_clock_stories() {
    const Selection& selection = model.braid.selection();
    const bool is_matched = !model.braid.alignment().rules.empty();
    for (std::uint32_t source = 0; source < selection.sources.size(); ++source) {
      if (request_.wants.marks && selection.sources[source] && selection.events.empty() &&
          (is_matched || !request_.passed_on[source])) {
        draw_clock_story(model, source, window_);
      }
    }
  }

  void cut_in() {
    model.output.now = {window_.first, 0};
    model.cut_in();
  }

  void finish() {
    const TimeSpan extent = model.braid.extent();
    if (!model.output.showing && window_.first <= std::min(extent.last, window_.last)) {
      cut_in();
    }
    if (messages_ && !messages_->pass_some()) {
      return;
    }
    finished_ = true;
    if (window_.last < extent.last) {
      model.output.now = {window_.last, 0};
      model.slices.cut_out();
    }
    model.slices.finish();
    model.schedule.finish();
    draw_clock_stories();
    report_excess();
    if (window_.last >= extent.last &&
        std::ranges::count(model.braid.selection().sources, false) == 0) {
      for (const auto& vocabulary : vocabularies_) {
        vocabulary->conclude();
      }
    }
  }

  void report_excess() const {
    const auto [count, id] = model.slices.excess();
    if (count == 0) {
      return;
    }
    const Track& track = model.output.tracks[id];
    model.braid.diagnostics().report(
        {.code = "meaning.too_many_open_slices",
         .cause = fmt::format("over {} slices were open at once on the track '{}' of {}, so the "
                              "oldest {} are shown without their ends",
                              SliceStacks::most_open, model.output.names[track.name],
                              model.braid.sources()[track.source]->description.name, count),
         .advice = "If an event begins slices that nothing ends, leave it out with --event"});
  }

  Request request_;
  TimeSpan window_ = request_.selection.window;
  std::vector<std::unique_ptr<Vocabulary>> vocabularies_;
  std::vector<ClassCache<Binding>> classes_;  // By source: all share the classes of gaps.
  std::optional<MessageEnds> messages_;
  Selection unread_;
  std::optional<KeptStates> states_;
  std::unique_ptr<OrderedEvents> events_;
  EventRun run_;
  bool finished_ = false;
};

Interpreter::Interpreter(const Braid& braid, Request request)
    : reader_(std::make_unique<Reader>(braid, std::move(request))) {}

Interpreter::~Interpreter() = default;

void Interpreter::observe(Vocabulary& observer) { reader_->observers.push_back(&observer); }

bool Interpreter::next(Activity& activity) { return reader_->next(activity); }

Model& Interpreter::model() { return reader_->model; }

const std::vector<Track>& Interpreter::tracks() const { return reader_->model.output.tracks; }

Names& Interpreter::names() { return reader_->model.output.names; }

Selection whole_timeline(const Braid& braid) {
  Selection selection = braid.selection();
  selection.window = {};
  return selection;
}

}  // namespace tracebraid::meaning
