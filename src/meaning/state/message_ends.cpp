#include "meaning/state/message_ends.hpp"

#include <algorithm>
#include <tuple>

namespace tracebraid::meaning {

MessageEnds::MessageEnds(Model& model) : model_(model) {
  const Alignment& alignment = model.braid.alignment();
  const Selection& selection = model.braid.selection();
  ClassCache<bool> wanted;
  const auto is_selected = [&](const MessageEnd& end, Time time) {
    return selection.sources[end.source] && selection.window.contains(time) &&
           wanted.get(*end.type,
                      [&](const EventClass& type) { return selection.wants(type.name); });
  };
  for (std::uint32_t index = 0; index < alignment.messages.size(); ++index) {
    const Message message = alignment.messages[index];
    const Time sent = alignment.place(message.from).time;
    const Time received = alignment.place(message.to).time;
    if (is_selected(message.from, sent) && is_selected(message.to, received)) {
      ends_.push_back({sent, index, false, false});
      ends_.push_back({received, index, true, false});
    }
  }
  std::ranges::sort(
      ends_, {}, [](const End& end) { return std::tuple(end.time, end.is_receiver, end.message); });
}

void MessageEnds::search(EventRef event, std::uint32_t source) {
  const Row& row = *event.row;
  pass(row.time);
  for (std::size_t index = next_; index < ends_.size() && ends_[index].time == row.time; ++index) {
    End& end = ends_[index];
    const MessageEnd wanted = event_of(end);
    if (!end.taken && wanted.source == source && wanted.stream == row.stream &&
        wanted.type == row.type && wanted.reading == row.reading) {
      end.taken = true;
      model_.far_flows.push_back(end.message);
    }
  }
}

void MessageEnds::pass(Time time) {
  Activity& out = model_.output.activity;
  for (; next_ < ends_.size() && ends_[next_].time < time; ++next_) {
    const End& end = ends_[next_];
    if (end.taken) {
      continue;
    }
    const MessageEnd event = event_of(end);
    out.marks.push_back({.track = track_of(event.source),
                         .name = name_for(*event.type),
                         .source = event.source,
                         .first_flow = static_cast<std::uint32_t>(out.flows.size()),
                         .flow_count = 1,
                         .time = end.time,
                         .error = model_.braid.alignment().place(event).error});
    out.flows.push_back(end.message);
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

MessageEnd MessageEnds::event_of(const End& end) const {
  const Message message = model_.braid.alignment().messages[end.message];
  return end.is_receiver ? message.to : message.from;
}

}  // namespace tracebraid::meaning
