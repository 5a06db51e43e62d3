#include "formats/perfetto/events/annotations.hpp"

#include <algorithm>
#include <span>
#include <string>

#include "base/digits.hpp"
#include "formats/perfetto/events/raw_fields.hpp"
#include "meaning/fields.hpp"

namespace tracebraid::perfetto::events {
namespace {

constexpr std::uint32_t track_event_annotation = 4;

/// DebugAnnotation.
namespace annotation {
constexpr std::uint32_t name_iid = 1;
constexpr std::uint32_t bool_value = 2;
constexpr std::uint32_t uint_value = 3;
constexpr std::uint32_t int_value = 4;
constexpr std::uint32_t double_value = 5;
constexpr std::uint32_t string_value = 6;
constexpr std::uint32_t pointer_value = 7;
constexpr std::uint32_t json_value = 9;
constexpr std::uint32_t name = 10;
constexpr std::uint32_t dict_entry = 11;
constexpr std::uint32_t array_value = 12;
}  // namespace annotation

using Form = AnnotationPlan::Form;

struct ValueField {
  Form form;
  std::uint32_t number;

  [[nodiscard]] char tag() const {
    constexpr std::uint32_t wire_types[] = {0, 1, 2, 2, 2};
    return static_cast<char>(number << 3U | wire_types[static_cast<std::size_t>(form)]);
  }
};

ValueField value_field(const Type& type) {
  switch (type.kind) {
    case Kind::unsigned_integer:
      return {Form::varint, type.base == 16 ? annotation::pointer_value : annotation::uint_value};
    case Kind::signed_integer: return {Form::varint, annotation::int_value};
    case Kind::boolean: return {Form::varint, annotation::bool_value};
    case Kind::real: return {Form::fixed64, annotation::double_value};
    case Kind::text: return {Form::text, annotation::string_value};
    case Kind::json: return {Form::text, annotation::json_value};
    default: return {Form::other, 0};
  }
}

constexpr std::size_t integer_room = 3 + varint_room;

char* put_integers(char* at, char tag, std::span<const Slot> values) {
  for (const Slot value : values) {
    char* end = put_varint(at + 3, value);
    at[0] = annotation::array_value << 3U | 2U;
    at[1] = static_cast<char>(end - at - 2);
    at[2] = tag;
    at = end;
  }
  return at;
}

// It recurses as deep as the type, which the readers limit.
void write_value(ProtoWriter& out, const ValueRef& value) {
  const ValueField field = value_field(value.type());
  if (field.form == Form::varint) {
    out.number(field.number, value.slot());
  } else if (field.form == Form::fixed64) {
    out.fixed64(field.number, value.slot());
  } else if (field.form == Form::text) {
    out.bytes(field.number, value.text());
  } else if (value.kind() == Kind::blob) {
    out.message(annotation::string_value, [&] { append_hex(out.buffer(), value.text()); });
  } else if (value.kind() == Kind::array) {
    for (std::uint32_t index = 0; index < value.size(); ++index) {
      out.message(annotation::array_value, [&] { write_value(out, value[index]); });
    }
  } else if (value.kind() == Kind::optional) {
    if (value.size() != 0) {
      write_value(out, value[0]);
    }
  } else {
    for (std::uint32_t index = 0; index < value.size(); ++index) {
      out.message(annotation::dict_entry, [&] {
        out.bytes(annotation::name, value.member(index).name);
        write_value(out, value[index]);
      });
    }
  }
}

void write_labels(ProtoWriter& out, const AnnotationPlan::Item& item, Slot value) {
  const std::size_t start = out.open(track_event_annotation);
  out.number(annotation::name_iid, interned_id(item.label_name));
  const std::size_t text = out.open(annotation::string_value);
  for (const Label& label : item.type->labels) {
    if (item.type->has_label(label, value)) {
      if (out.buffer().size() != text) {
        out.buffer() << '|';
      }
      out.buffer() << label.name;
    }
  }
  out.close(text);
  out.close(start);
}

void write_integers(ProtoWriter& out, const AnnotationPlan::Item& item,
                    std::span<const Slot> values) {
  const std::size_t start = out.open(track_event_annotation);
  char* at = out.buffer().room(number_room + values.size() * integer_room);
  at = put_number(at, annotation::name_iid, interned_id(item.name));
  out.buffer().commit(put_integers(at, item.element_tag, values));
  out.close(start);
}

void write_item(ProtoWriter& out, const AnnotationPlan::Item& item, Slot slot, const Batch& batch) {
  if (item.form == Form::integers) {
    write_integers(out, item, {batch.slots.data() + start_of(slot), count_of(slot)});
  } else if (item.type->kind != Kind::optional || count_of(slot) != 0) {
    out.message(track_event_annotation, [&] {
      out.number(annotation::name_iid, interned_id(item.name));
      write_value(out, {*item.type, slot, batch});
    });
  }
}

void prepare_head(AnnotationPlan::Item& item) {
  const ValueField field = value_field(*item.type);
  item.form = field.form;
  if (item.type->kind == Kind::array && value_field(*item.type->element).form == Form::varint) {
    item.form = Form::integers;
    item.element_tag = value_field(*item.type->element).tag();
  }
  item.head[0] = track_event_annotation << 3U | 2U;
  char* end = put_number(&item.head[2], annotation::name_iid, interned_id(item.name));
  *end++ = field.tag();
  item.head_size = static_cast<std::uint8_t>(end - item.head.data());
}

/// Scalars and short texts, whose lengths take one byte, go the fast way.
void write_fields(ProtoWriter& out, const Row& row, const Batch& batch,
                  std::span<const AnnotationPlan::Item> items) {
  constexpr std::size_t longest_short_text = 112;
  constexpr std::size_t item_room = 2 + 127 + sizeof(AnnotationPlan::Item::head);
  const Slot* slots = batch.slots.data() + row.first_slot;
  const std::size_t room = items.size() * item_room;
  char* at = out.buffer().room(room);
  for (const AnnotationPlan::Item& item : items) {
    const Slot slot = slots[item.slot];
    const Form form = item.form;
    char* end = at + item.head_size;
    std::memcpy(at, item.head.data(), item.head.size());
    if (form == Form::varint) {
      end = put_varint(end, slot);
    } else if (form == Form::fixed64) {
      std::memcpy(end, &slot, sizeof slot);
      end += sizeof slot;
    } else if (form == Form::text && count_of(slot) <= longest_short_text) {
      *end++ = static_cast<char>(count_of(slot));
      end = std::copy_n(batch.bytes.data() + start_of(slot), count_of(slot), end);
    } else {
      out.buffer().commit(at);
      write_item(out, item, slot, batch);
      at = out.buffer().room(room);
      continue;
    }
    at[1] = static_cast<char>(end - at - 2);
    at = end;
    if (item.label_name != 0) [[unlikely]] {
      out.buffer().commit(at);
      write_labels(out, item, slot);
      at = out.buffer().room(room);
    }
  }
  out.buffer().commit(at);
}

}  // namespace

const AnnotationPlan& AnnotationPlans::plan_for(const meaning::Mark& mark) {
  const EventClass& type = mark.event.row != nullptr ? mark.event.type() : no_event_;
  if (mark.kind != meaning::Mark::Kind::end) {
    return *plain_.get(type, [&](const EventClass& /*type*/) {
      return &plans_.emplace_back(make(type, false, nullptr));
    });
  }
  const AnnotationPlan*& plan = ends_.get(type, [](const EventClass& /*type*/) {
    return std::unordered_map<const EventClass*, const AnnotationPlan*>();
  })[mark.begin_type];
  if (plan == nullptr) {
    plan = &plans_.emplace_back(make(type, true, mark.begin_type));
  }
  return *plan;
}

AnnotationPlan AnnotationPlans::make(const EventClass& type, bool is_end, const EventClass* begin) {
  const meaning::ContextSlots where(type);
  const auto is_taken = [&](const std::string& name) {
    return type.find(name) || (begin != nullptr && begin->find(name));
  };

  AnnotationPlan plan;
  for (std::uint32_t slot = 0; slot < type.fields.size(); ++slot) {
    const Field& field = type.fields[slot];
    std::string name = type.find(field.name) == slot ? field.name : "context_" + field.name;
    if (begin != nullptr && begin->find(field.name)) {
      name.insert(0, "end_");
    }
    plan.items.push_back({field.type.get(), slot, names_.intern(name),
                          field.type->labels.empty() ? 0 : names_.intern(name + "_label")});
    prepare_head(plan.items.back());
  }
  const auto of_thread =
      std::stable_partition(plan.items.begin(), plan.items.end(), [&](const auto& item) {
        return item.slot != where.tid.index && item.slot != where.pid.index &&
               item.slot != where.thread_name.index;
      });
  plan.items_on_thread = static_cast<std::size_t>(of_thread - plan.items.begin());
  const std::string error_name = is_end ? "end_err" : "err";
  plan.error_name =
      names_.intern(is_taken(error_name) || is_taken("err") ? "time_" + error_name : error_name);
  return plan;
}

void write_annotations(ProtoWriter& out, const meaning::Mark& mark, const AnnotationPlan& plan,
                       bool on_thread) {
  if (mark.event.row != nullptr) {
    write_fields(out, *mark.event.row, *mark.event.batch,
                 std::span(plan.items).first(on_thread ? plan.items_on_thread : plan.items.size()));
  }

  if (mark.notes != nullptr) {
    for (const auto& note : *mark.notes) {
      out.message(track_event_annotation, [&] {
        out.bytes(annotation::name, note.first);
        out.bytes(annotation::string_value, note.second);
      });
    }
  }

  if (mark.error != 0) {
    out.message(track_event_annotation, [&] {
      out.number(annotation::name_iid, interned_id(plan.error_name));
      if (mark.error == no_bound) {
        out.bytes(annotation::string_value, "unknown");
      } else {
        out.signed_number(annotation::int_value, mark.error);
      }
    });
  }
}

}  // namespace tracebraid::perfetto::events
