#include "model/statement.hpp"

#include <algorithm>
#include <cassert>
#include <string>

namespace tracebraid::statement {
namespace {

Field number_field(const char* name) { return {name, plain_type(Kind::signed_integer)}; }
Field text_field(const char* name) { return {name, plain_type(Kind::text)}; }

EventClass class_of(std::string_view name, std::vector<Field> fields) {
  for (Field& field : fields) {
    field.scope = field.name == "args" ? Scope::payload : Scope::event;
  }
  return {.name = std::string(prefix).append(name), .fields = std::move(fields)};
}

EventClass owned_class_of(std::string_view name, std::vector<Field> fields) {
  fields.insert(fields.begin(), {number_field("pid"), number_field("tid"), number_field("cpu")});
  return class_of(name, std::move(fields));
}

template <typename Number>
Slot slot_of(const std::optional<Number>& number) {
  return number ? static_cast<Slot>(*number) : ~Slot{0};
}

void add_row(Batch& batch, const EventClass& type, const Position& at,
             std::initializer_list<Slot> slots) {
  assert(slots.size() == type.fields.size());
  std::ranges::copy(slots, batch.add(type, at.stream, at.clock, at.reading, at.error));
}

}  // namespace

void add(Batch& batch, const Position& position, const Process& process) {
  static const EventClass type =
      class_of("process", {number_field("pid"), number_field("parent_pid"), text_field("name")});
  add_row(batch, type, position,
          {static_cast<Slot>(process.pid), static_cast<Slot>(process.parent_pid),
           batch.store(process.name)});
}

void add(Batch& batch, const Position& position, const Thread& thread) {
  static const EventClass type = class_of(
      "thread",
      {number_field("pid"), number_field("tid"), text_field("name"), number_field("track_uuid")});
  add_row(batch, type, position,
          {static_cast<Slot>(thread.pid), static_cast<Slot>(thread.tid), batch.store(thread.name),
           thread.track_uuid});
}

void add(Batch& batch, const Position& position, const Counter& counter) {
  static const EventClass type =
      owned_class_of("counter", {text_field("name"), {"value", plain_type(Kind::real)}});
  const Owner& owner = counter.owner;
  add_row(batch, type, position,
          {slot_of(owner.pid), slot_of(owner.tid), slot_of(owner.cpu), batch.store(counter.name),
           real_slot(counter.value)});
}

void add(Batch& batch, const Position& position, const Slice& slice) {
  static const EventClass type = owned_class_of("slice", {number_field("edge"),
                                                          text_field("track"),
                                                          number_field("id"),
                                                          text_field("name"),
                                                          {"args", plain_type(Kind::json)},
                                                          number_field("flow_out"),
                                                          number_field("flow_in")});
  const Owner& owner = slice.owner;
  add_row(
      batch, type, position,
      {slot_of(owner.pid), slot_of(owner.tid), slot_of(owner.cpu), static_cast<Slot>(slice.edge),
       batch.store(slice.track), slice.id, batch.store(slice.name),
       batch.store(slice.args.empty() ? "{}" : slice.args), slice.flow_out, slice.flow_in});
}

void add(Batch& batch, const Position& position, const Sample& sample) {
  static const EventClass type = owned_class_of(
      "sample",
      {text_field("event"), number_field("weight"), {"stack", array_of(plain_type(Kind::text))}});
  const Slot stack = pack(batch.slots.size(), sample.stack.size());
  for (const std::string_view function : sample.stack) {
    batch.slots.push_back(batch.store(function));
  }
  const Owner& owner = sample.owner;
  add_row(batch, type, position,
          {slot_of(owner.pid), slot_of(owner.tid), slot_of(owner.cpu), batch.store(sample.event),
           sample.weight, stack});
}

}  // namespace tracebraid::statement
