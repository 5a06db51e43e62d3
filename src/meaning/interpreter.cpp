#include "meaning/interpreter.hpp"

#include <algorithm>

#include "meaning/state/message_ends.hpp"
#include "meaning/state/model.hpp"
#include "meaning/vocabulary.hpp"
#include "model/gap.hpp"

namespace tracebraid::meaning {

class Interpreter::Reader {
public:
  Reader(const Braid& braid, Request request)
      : model(braid), request_(std::move(request)), classes_(braid.sources().size()) {
    const Selection all{.window = {no_time, window_.last}, .sources = request_.sources};
    vocabularies_.push_back(perfetto_vocabulary(model));
    vocabularies_.push_back(declared_vocabulary(model));
    vocabularies_.push_back(coresight_vocabulary(model));
    vocabularies_.push_back(lttng_kernel_vocabulary(model, all));
    vocabularies_.push_back(lttng_user_vocabulary(model));
    vocabularies_.push_back(ros2_vocabulary(model));
    vocabularies_.push_back(zephyr_vocabulary(model));
    vocabularies_.push_back(suffix_vocabulary(model));
    if (request_.arrows) {
      messages_.emplace(model);
    }
    if (std::ranges::count(request_.sources, true) != 0) {
      events_ = braid.in_order(all);
    }
    model.output.showing = window_.first == no_time;
  }

  bool next(Activity& activity) {
    if (finished_) {
      return false;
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

private:
  struct Binding {
    ContextSlots where;
    NameId name;
    bool wanted;
    std::vector<Handler> handlers;
  };

  Binding bind(const EventClass& type, std::uint32_t source, const StreamState& place) {
    Binding binding{ContextSlots(type),
                    model.output.names.intern(type.name),
                    model.braid.selection().wants(type.name),
                    {}};
    if (&type == &gap_class()) {
      // A gap is its stream's, whichever thread runs.
      binding.handlers.push_back(
          {[this](Occurrence& occurrence) { occurrence.track = model.stream_track(occurrence); }});
    }
    const Candidate candidate{type, model.braid.sources()[source]->description, place};
    for (const auto& tracer : vocabularies_) {
      if (tracer->bind(candidate, binding.handlers)) {
        break;
      }
    }
    return binding;
  }

  [[gnu::always_inline]] void read(EventRef event) {
    Output& output = model.output;
    if (!output.showing && event.row->time >= window_.first) [[unlikely]] {
      cut_in();
    }
    output.now = event.row->time;

    const std::uint32_t source = event.batch->source;
    StreamState& place = model.place(source, event.row->stream);
    const Binding& binding = classes_[source].get(
        event.type(), [&](const EventClass& type) { return bind(type, source, place); });
    Occurrence occurrence{
        event, source, place, binding.where, output.showing && binding.wanted, !binding.wanted};
    if (messages_) {
      messages_->attach(event, source);
    }
    for (const Handler& part : binding.handlers) {
      occurrence.slots = &part.slots;
      occurrence.name = part.name;
      part.act(occurrence);
    }

    if (occurrence.show && !occurrence.drawn) {
      // In place, since most events come here and a copy of the mark stalls the processor.
      const TrackId track = model.track_of(occurrence);
      Mark& mark = output.activity.marks.emplace_back();
      mark.track = track;
      mark.name = binding.name;
      mark.source = source;
      mark.time = event.row->time;
      mark.error = event.row->error;
      mark.event.row = event.row;
      mark.event.batch = event.batch;
    }
    if (!model.local_flows.empty() || !model.far_flows.empty()) [[unlikely]] {
      if (occurrence.show && messages_) {
        draw_arrows(occurrence);
      }
      model.local_flows.clear();
      model.far_flows.clear();
    }
  }

  /// Arrows join instants: the event's own if it is one and they can reach it, or else a new one.
  void draw_arrows(Occurrence& occurrence) {
    const TrackId own = model.track_of(occurrence);
    const Track& track = model.output.tracks[own];
    if (!track.in_thread || track.host == request_.arrow_host) {
      model.local_flows.insert(model.local_flows.end(), model.far_flows.begin(),
                               model.far_flows.end());
      model.far_flows.clear();
    }
    if (!model.local_flows.empty()) {
      if (occurrence.drawn) {
        add_arrow_end(occurrence, own);
      }
      attach_to_last_mark(model.local_flows);
    }
    if (!model.far_flows.empty()) {
      add_arrow_end(occurrence, messages_->track_of(occurrence.source));
      attach_to_last_mark(model.far_flows);
    }
  }

  void add_arrow_end(const Occurrence& occurrence, TrackId track) {
    model.output.activity.marks.push_back({.track = track,
                                           .name = messages_->name_for(occurrence.ref.type()),
                                           .source = occurrence.source,
                                           .time = occurrence.ref.row->time,
                                           .error = occurrence.ref.row->error});
  }

  void attach_to_last_mark(const std::vector<std::uint64_t>& flows) {
    Activity& out = model.output.activity;
    out.marks.back().first_flow = static_cast<std::uint32_t>(out.flows.size());
    out.marks.back().flow_count = static_cast<std::uint32_t>(flows.size());
    out.flows.insert(out.flows.end(), flows.begin(), flows.end());
  }

  void cut_in() {
    model.output.now = window_.first;
    model.cut_in();
  }

  void finish() {
    finished_ = true;
    const TimeSpan extent = model.braid.extent();
    if (!model.output.showing && window_.first <= std::min(extent.last, window_.last)) {
      cut_in();
    }
    if (window_.last < extent.last) {
      model.output.now = window_.last;
      model.slices.cut_out();
    }
    model.slices.finish();
    if (messages_) {
      messages_->pass(end_of_time);
    }
    if (window_.last >= extent.last &&
        std::ranges::count(model.braid.selection().sources, false) == 0) {
      for (const auto& tracer : vocabularies_) {
        tracer->conclude();
      }
    }
  }

  Request request_;
  TimeSpan window_ = request_.uncut ? TimeSpan{} : model.braid.selection().window;
  std::vector<std::unique_ptr<Vocabulary>> vocabularies_;
  std::vector<ClassCache<Binding>> classes_;  // By source: all share the class of gaps.
  std::optional<MessageEnds> messages_;
  std::unique_ptr<OrderedEvents> events_;
  EventRun run_;
  bool finished_ = false;
};

Interpreter::Interpreter(const Braid& braid, Request request)
    : reader_(std::make_unique<Reader>(braid, std::move(request))) {}

Interpreter::~Interpreter() = default;

bool Interpreter::next(Activity& activity) { return reader_->next(activity); }

const std::vector<Track>& Interpreter::tracks() const { return reader_->model.output.tracks; }

Names& Interpreter::names() { return reader_->model.output.names; }

}  // namespace tracebraid::meaning
