#include "meaning/state/message_ends.hpp"

#include <algorithm>
#include <tuple>

namespace tracebraid::meaning {
namespace {

/// A message from the index has only the names of its events' classes.
bool is_outline_of(const EventClass& outline, const EventClass& type) {
  return &outline == &type ||
         (outline.name == type.name &&
          std::ranges::equal(outline.fields, type.fields, {}, &Field::name, &Field::name));
}

}  // namespace

MessageEnds::MessageEnds(Model& model, TimeSpan window)
    : model_(model),
      alignment_(model.braid.alignment()),
      window_(window),
      next_(alignment_.messages.begin()) {}

bool MessageEnds::is_later(const End& left, const End& right) {
  return std::tie(left.at.time, left.is_receiver, left.message) >
         std::tie(right.at.time, right.is_receiver, right.message);
}

bool MessageEnds::is_selected(const End& end) {
  const Selection& selection = model_.braid.selection();
  return selection.sources[end.event.source] && window_.contains(end.at.time) &&
         wanted_.get(*end.event.type,
                     [&](const EventClass& type) { return selection.wants(type.name); });
}

void MessageEnds::load_next() {
  if (next_ == Messages::end()) {
    load_time_ = end_of_time;
    return;
  }
  const NameId kind = model_.output.names.intern(
      alignment_.rules[next_->rule].simultaneous ? "simultaneous" : "message");
  const End from{alignment_.place(next_->from), next_.index(), false, kind, next_->from};
  const End to{alignment_.place(next_->to), next_.index(), true, kind, next_->to};
  ++next_;
  load_time_ =
      static_cast<Time>(std::max<Int128>(Int128{from.at.time} - alignment_.longest_lead, no_time));
  if (is_selected(from) && is_selected(to)) {
    for (const End& end : {from, to}) {
      ahead_.push_back(end);
      std::ranges::push_heap(ahead_, is_later);
    }
  }
}

void MessageEnds::pass(Time time) {
  while (!due_.empty() && due_.back().at.time < time) {
    add_unclaimed(due_.back());
    due_.pop_back();
  }
  const std::size_t waiting = due_.size();
  for (;;) {
    const Time earliest = ahead_.empty() ? end_of_time : ahead_.front().at.time;
    if (load_time_ != end_of_time && load_time_ <= std::min(time, earliest)) {
      load_next();
    } else if (!ahead_.empty() && earliest <= time) {
      std::ranges::pop_heap(ahead_, is_later);
      earliest < time ? add_unclaimed(ahead_.back()) : due_.push_back(ahead_.back());
      ahead_.pop_back();
    } else {
      next_time_ = due_.empty() ? std::min(earliest, load_time_) : time;
      break;
    }
  }
  std::reverse(due_.begin() + static_cast<std::ptrdiff_t>(waiting), due_.end());
}

bool MessageEnds::pass_some() {
  constexpr int times_in_a_run = 4096;
  for (int step = 0; step < times_in_a_run && next_time_ != end_of_time; ++step) {
    pass(next_time_ + 1);
  }
  return next_time_ == end_of_time;
}

void MessageEnds::search(Occurrence& event) {
  const Row& row = *event.ref.row;
  pass(row.time);
  // Events that look alike take their ends in turn. Those of a broadcast name one and the same.
  std::optional<Serial> serial;
  for (std::size_t index = due_.size(); index-- > 0;) {
    const End& end = due_[index];
    if (end.event.source == event.source && end.event.stream == row.stream &&
        end.event.reading == row.reading && is_outline_of(*end.event.type, *row.type) &&
        serial.value_or(end.event.serial) == end.event.serial) {
      serial = end.event.serial;
      model_.arrows.touch(end.message, false);
      join(end, model_.flow_end(event));
      due_.erase(due_.begin() + static_cast<std::ptrdiff_t>(index));
    }
  }
}

void MessageEnds::add_unclaimed(const End& end) {
  join(end, {.stamp = {end.event.source, end.event.clock, end.at}});
  if (!model_.output.wants.marks) {
    return;
  }
  Activity& out = model_.output.activity;
  out.marks.push_back({.track = track_of(end.event.source),
                       .name = name_for(*end.event.type),
                       .source = end.event.source,
                       .first_arrow = static_cast<std::uint32_t>(out.arrows.size()),
                       .arrow_count = 1,
                       .time = end.at.time,
                       .error = end.at.error});
  out.arrows.push_back(end.message);
}

void MessageEnds::join(const End& end, const FlowEnd& here) {
  if (!model_.output.wants.flows) {
    return;
  }
  const auto [first, is_new] = first_ends_.try_emplace(end.message, here);
  if (!is_new) {
    model_.arrows.add(end.is_receiver ? Flow{end.kind, first->second, here}
                                      : Flow{end.kind, here, first->second});
    first_ends_.erase(first);
  }
}

TrackId MessageEnds::track_of(std::uint32_t source) {
  return model_.output.child(model_.group_of(source), "Messages");
}

NameId MessageEnds::name_for(const EventClass& type) {
  return names_.get(type, [&](const EventClass& /*type*/) {
    return model_.output.names.intern("tracebraid:message " + type.name);
  });
}

}  // namespace tracebraid::meaning
