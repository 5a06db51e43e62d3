#include "meaning/resume/keeper.hpp"

namespace tracebraid::meaning {

void Keeper::landmark(const void* place) {
  if (!is_restoring()) {
    numbers_.try_emplace(place, places_.size());
  }
  places_.push_back(place);
}

void* Keeper::next_place(Restorer& in) const {
  const auto number = in.next<std::size_t>();
  Restorer::require(number < places_.size());
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it gets back the type that was saved.
  return const_cast<void*>(places_[number]);
}

bool Keeper::introduce(const void* place) {
  auto& out = std::get<Saver>(way_);
  const auto known = numbers_.find(place);
  out(known == numbers_.end());
  if (known != numbers_.end()) {
    out(known->second);
    return false;
  }
  landmark(place);
  return true;
}

void Keeper::save(const EventClass* type) {
  if (introduce(type)) {
    std::get<Saver>(way_)(*type);
  }
}

const EventClass* Keeper::restore_class() {
  auto& in = std::get<Restorer>(way_);
  if (!in.next<bool>()) {
    return static_cast<const EventClass*>(next_place(in));
  }
  EventClass& type = events_->classes.emplace_back();
  landmark(&type);
  in(type);
  return &type;
}

void Keeper::save(const TypePtr& type) {
  if (introduce(type.get())) {
    std::get<Saver>(way_)(*type);
  }
}

TypePtr Keeper::restore_type() {
  auto& in = std::get<Restorer>(way_);
  if (!in.next<bool>()) {
    return types_[next_place(in)];
  }
  const auto type = std::make_shared<Type>();
  landmark(type.get());
  types_[type.get()] = type;
  in(*type);
  return type;
}

void Keeper::save(EventRef event) {
  auto& out = std::get<Saver>(way_);
  out(event.row != nullptr);
  if (event.row != nullptr) {
    Batch alone;
    alone.add_copy(*event.row, *event.batch);
    out(alone.rows[0], alone.slots, view(alone.bytes), event.batch->source);
  }
}

EventRef Keeper::restore_event() {
  auto& in = std::get<Restorer>(way_);
  if (!in.next<bool>()) {
    return {};
  }
  Batch& alone = events_->batches.emplace_back();
  in(*alone.rows.extend(1), alone.slots);
  alone.bytes << in.next<std::string>();
  in(alone.source);
  return {alone.rows.data(), &alone};
}

}  // namespace tracebraid::meaning
