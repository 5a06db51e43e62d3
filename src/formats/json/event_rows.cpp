#include "formats/json/event_rows.hpp"

#include "formats/json/values.hpp"
#include "reader/field_names.hpp"

namespace tracebraid::json {
namespace {

/// Each becomes a column of the event's class. More are a dictionary, and stay one field.
constexpr std::size_t most_arguments = 256;

const std::string nameless_event = "[No name]";  // As Perfetto's viewer shows it.
const std::string nameless_end = "end";
const std::string event_of_excess_name = "track_event";

const std::string duration_field = "dur";
const std::string scope_field = "scope";
const std::string local_id_field = "local_id";
const std::string binding_field = "binding_point";
const std::string bind_id_field = "bind_id";
const std::string direction_field = "flow_direction";
const std::string arguments_field = "args";

bool is_true(const Value& flag) { return flag.text == "true" || flag.text == "1"; }

/// Chrome writes ids in hexadecimal, and in quotes so that they keep all 64 bits.
std::optional<std::uint64_t> number_of_id(const Value& id) {
  if (!id.text.starts_with("0x")) {
    return number_in<std::uint64_t>(id.text);
  }
  std::uint64_t number = 0;
  const char* const last = id.text.data() + id.text.size();
  const auto [end, error] = std::from_chars(id.text.data() + 2, last, number, 16);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

}  // namespace

EventRows::EventRows(const TraceIndex& index, RowBuilder& row, bool values)
    : index_(index),
      row_(row),
      values_(values),
      begin_(row.batch().store("begin")),
      end_(row.batch().store("end")),
      instant_(row.batch().store("instant")),
      counter_(row.batch().store("counter")) {}

void EventRows::add(const TraceEvent& event) {
  const TraceEvent::Usual& keys = event.usual;
  const std::optional<std::int64_t> time = nanoseconds_of(keys.ts);
  const std::int64_t pid = index_.id_of(keys.pid, 0);
  Context context{.name = name_of(event),
                  .pid = pid,
                  .tid = index_.id_of(keys.tid, pid),
                  .phase = store(keys.ph),
                  .category = keys.cat ? std::optional(store(keys.cat)) : std::nullopt,
                  .thread_time = nanoseconds_of(keys.tts),
                  .duration = event.duration()};
  begin_row(context, type_of(event.phase()));
  if (keys.id || event.has_rare) {
    add_identity(event);
  }
  if (context.name == &event_of_excess_name) {
    row_.field(field_name::name, FieldType::text, store(keys.name));
  }
  add_arguments(event);
  if (event.rare.bind_id) {
    add_flows(event.rare);
  }
  row_.finish(0, time ? RowTime{0, reading_of(index_, *time)} : RowTime{});

  if (context.duration) {
    const auto busy = context.thread_time ? nanoseconds_of(keys.tdur) : std::nullopt;
    context.thread_time = busy ? std::optional(*context.thread_time + *busy) : std::nullopt;
    begin_row(context, end_);
    row_.finish(0, time ? RowTime{0, reading_of(index_, *time + *context.duration)} : RowTime{});
  }
}

Name EventRows::name_of(const TraceEvent& event) {
  const Value& name = event.usual.name;
  if (name.text.empty() || name.type == Value::Type::null) {
    return type_of(event.phase()) == end_ ? &nameless_end : &nameless_event;
  }
  if (!index_.kept_names.empty() && !index_.kept_names.contains(name_hash(name))) {
    return &event_of_excess_name;
  }
  return row_.names()(text_of(name, scratch_));
}

Slot EventRows::type_of(char phase) const {
  switch (phase) {
    case 'B':
    case 'X':
    case 'b':
    case 'S': return begin_;
    case 'E':
    case 'e':
    case 'F': return end_;
    case 'C': return counter_;
    default: return instant_;
  }
}

inline void EventRows::begin_row(const Context& context, Slot type) {
  row_.begin(context.name);
  row_.context(field_name::type, FieldType::text, type);
  row_.context(field_name::pid, FieldType::signed_integer, context.pid);
  row_.context(field_name::tid, FieldType::signed_integer, context.tid);
  row_.context(field_name::phase, FieldType::text, context.phase);
  if (context.category) {
    row_.context(field_name::category, FieldType::text, *context.category);
  }
  if (context.duration) {
    row_.context(duration_field, FieldType::signed_integer, *context.duration);
  }
  if (context.thread_time) {
    row_.context(field_name::thread_time, FieldType::signed_integer, *context.thread_time);
  }
}

/// What ties the event to others: its id, and where that holds.
void EventRows::add_identity(const TraceEvent& event) {
  const TraceEvent::Rare& rare = event.rare;
  Value id = event.usual.id;
  bool is_local = false;
  if (!id && rare.id2.type == Value::Type::object) {
    Parser in(rare.id2.text.data());
    in.read_members([&](const Value& key) {
      is_local = key.text == "local";
      return in.read(id);
    });
  }
  if (id) {
    add_id(field_name::async_id, id);
  }
  if (is_local) {
    row_.context(local_id_field, FieldType::boolean, 1);
  }
  if (const Value& scope = rare.scope ? rare.scope : rare.s) {
    row_.context(scope_field, FieldType::text, store(scope));
  }
  if (rare.bp) {
    row_.context(binding_field, FieldType::text, store(rare.bp));
  }
}

void EventRows::add_id(const std::string& name, const Value& id) {
  if (const std::optional<std::uint64_t> number = number_of_id(id)) {
    row_.context(name, FieldType::unsigned_integer, *number);
  } else {
    row_.context(name, FieldType::text, store(id));
  }
}

void EventRows::add_flows(const TraceEvent::Rare& event) {
  const bool is_in = is_true(event.flow_in);
  if (is_in || is_true(event.flow_out)) {
    row_.field(bind_id_field, FieldType::unsigned_integer,
               number_of_id(event.bind_id).value_or(name_hash(event.bind_id)));
    row_.text(direction_field, !is_in ? "out" : is_true(event.flow_out) ? "inout" : "in");
  }
}

void EventRows::add_arguments(const TraceEvent& event) {
  const Value& all = event.usual.args;
  if (all.type == Value::Type::object && event.arguments.size() <= most_arguments) [[likely]] {
    for (const Argument& argument : event.arguments) {
      add_argument(row_.name(text_of(argument.key, scratch_)), argument.value);
    }
  } else if (all && all.type != Value::Type::null) {
    add_argument(arguments_field, all);
  }
}

inline void EventRows::add_argument(const std::string& name, const Value& value) {
  if (value.type == Value::Type::string) {
    row_.field(name, FieldType::text, store(value));
    return;
  }
  if (value.type == Value::Type::boolean) {
    row_.field(name, FieldType::boolean, is_true(value) ? 1 : 0);
    return;
  }
  if (value.type == Value::Type::number) {
    if (std::int64_t integer = 0; read_integer(value, integer)) {
      row_.field(name, FieldType::signed_integer, integer);
      return;
    }
    if (const auto large = number_in<std::uint64_t>(value.text)) {
      row_.field(name, FieldType::unsigned_integer, *large);
      return;
    }
    if (const auto real = number_in<double>(value.text)) {
      row_.field(name, FieldType::real, real_slot(*real));
      return;
    }
  }
  row_.json(name, [&](TextBuffer& out) {
    if (values_) {
      append_strict(out, value);
    }
  });
}

inline Slot EventRows::store(const Value& text) {
  return values_ ? row_.batch().store(text_of(text, scratch_)) : 0;
}

}  // namespace tracebraid::json
