#include "base/digits.hpp"
#include "formats/perfetto/read/rows/event_rows.hpp"
#include "formats/perfetto/read/rows/field_names.hpp"

namespace tracebraid::perfetto::reader {
namespace {

constexpr Tag generic_name = bytes_tag(1);
constexpr Tag generic_field = bytes_tag(2);

}  // namespace

FtraceIdentity identify(const FtraceEvent& event, const Recording& recording, NameCache& names) {
  if (event.kind == ftrace_kind::generic) {
    return {names(bytes_in(event.payload, generic_name)), nullptr};
  }
  if (const FtraceLayout* layout = known_ftrace_layout(event.kind)) [[likely]] {
    return {&layout->name, layout};
  }
  const auto described = recording.ftrace_layouts.find(event.kind);
  if (described != recording.ftrace_layouts.end()) {
    return {&described->second.name, &described->second};
  }
  return {names("ftrace_" + std::to_string(event.kind)), nullptr};
}

[[gnu::always_inline]] inline void FtraceRows::begin_row(const std::string& name,
                                                         std::optional<std::uint64_t> tid) {
  row_.begin(&name);
  row_.context(field_name::cpu, FieldType::unsigned_integer, bundle_->cpu);
  if (!tid) {
    return;
  }
  RecentThread& thread = recent_threads_[*tid % recent_threads_.size()];
  if (thread.recording != packet_->recording || thread.tid != *tid) [[unlikely]] {
    const auto& pids = packet_->recording->pid_by_tid;
    const auto found = pids.find(static_cast<std::uint32_t>(*tid));
    thread = {packet_->recording, *tid, found == pids.end() ? 0 : found->second};
  }
  if (thread.pid != 0) {
    row_.context(field_name::pid, FieldType::signed_integer, thread.pid);
  }
  row_.context(field_name::tid, FieldType::signed_integer, *tid);
}

[[gnu::always_inline]] inline void FtraceRows::finish_row(std::uint64_t time) {
  row_.finish(bundle_->stream, convert_({time, bundle_->clock}, packet_->position, NoRoute::drop));
}

unsigned FtraceRows::add(const Walker& walker) {
  packet_ = &walker.packet();
  bundle_ = &walker.bundle();
  unsigned malformed = 0;
  for (const FtraceBundle::Entry& entry : bundle_->events()) {
    malformed += add_event(entry) ? 0 : 1;
  }
  task_names_.clear();
  for (const std::string_view name : bundle_->task_names()) {
    task_names_.push_back(row_.batch().store(name));
  }
  add_switches(walker.task_before());
  add_wakings(walker.task_before());
  return malformed;
}

bool FtraceRows::add_event(const FtraceBundle::Entry& entry) {
  const FtraceEvent event(entry.bytes());
  const FtraceIdentity identity = identify(event, *packet_->recording, row_.names());
  begin_row(*identity.name, event.tid);
  const bool is_whole = event.kind == ftrace_kind::generic
                            ? add_generic_fields(event.payload)
                            : add_fields(event.payload, identity.layout);
  finish_row(entry.time);
  return is_whole && !event.malformed;
}

bool FtraceRows::add_fields(std::string_view payload, const FtraceLayout* layout) {
  const std::span<const FtraceField> fields =
      layout != nullptr ? layout->fields : std::span<const FtraceField>();
  ProtoReader in(payload);
  while (in.next()) {
    if (in.field() < fields.size()) [[likely]] {
      add_known_field(in, fields[in.field()]);
    } else {
      add_numbered_field(row_, in);
    }
  }
  return !in.malformed();
}

void FtraceRows::add_known_field(ProtoReader& in, const FtraceField& field) {
  using Meaning = FtraceField::Meaning;
  if (field.meaning == Meaning::list) {
    row_.json(field.name, [&](TextBuffer& out) {
      char before = '[';
      ProtoReader ahead = in;
      do {
        in = ahead;
        in.for_each_value(Wire::varint, [&](std::uint64_t item) {
          append_unsigned(out << std::exchange(before, ','), item);
        });
      } while (ahead.next() && ahead.field() == in.field());
      out << (before == '[' ? "[]" : "]");
    });
  } else if (field.meaning == Meaning::unknown) {
    add_numbered_field(row_, in);
  } else if (in.wire() == Wire::bytes) {
    row_.text(field.name, in.bytes());
  } else if (field.meaning == Meaning::signed_integer) {
    row_.field(field.name, FieldType::signed_integer, in.value());
  } else if (field.meaning == Meaning::unsigned_integer) {
    row_.field(field.name, FieldType::unsigned_integer, in.value());
  } else if (const Name symbol = field.meaning == Meaning::symbol
                                     ? packet_->interned(Interned::kernel_symbol, in.value())
                                     : nullptr) {
    row_.text(field.name, *symbol);
  } else {
    row_.field(field.name, FieldType::address, in.value());
  }
}

bool FtraceRows::add_generic_fields(std::string_view payload) {
  ProtoReader in(payload);
  while (in.next()) {
    if (in.tag() != generic_field) {
      continue;
    }
    const std::string& name = row_.name(bytes_in(in.bytes(), generic_name));
    for (ProtoReader value(in.bytes()); value.next();) {
      switch (value.tag()) {
        case bytes_tag(3): row_.text(name, value.bytes()); break;
        case varint_tag(4): row_.field(name, FieldType::signed_integer, value.value()); break;
        case varint_tag(5): row_.field(name, FieldType::unsigned_integer, value.value()); break;
        default: break;
      }
    }
  }
  return !in.malformed();
}

Slot FtraceRows::task_name(std::uint64_t index) const {
  return index < task_names_.size() ? task_names_[index] : pack(0, 0);
}

/// Compact switches get the fields of plain ones. A CPU's first cannot tell whom it switched from.
void FtraceRows::add_switches(const RunningTask& before) {
  const FtraceLayout& layout = *known_ftrace_layout(ftrace_kind::sched_switch);
  const auto add_task = [&](std::size_t first_field, Slot name, Slot tid, Slot priority) {
    row_.field(layout.fields[first_field].name, FieldType::text, name);
    row_.field(layout.fields[first_field + 1].name, FieldType::signed_integer, tid);
    row_.field(layout.fields[first_field + 2].name, FieldType::signed_integer, priority);
  };
  std::optional<std::uint64_t> tid = before.known ? std::optional(before.tid) : std::nullopt;
  std::uint64_t priority = before.priority;
  Slot name = row_.batch().store(before.name);
  for (std::size_t index = 0; index < bundle_->switches(); ++index) {
    begin_row(layout.name, tid);
    if (tid) {
      add_task(1, name, *tid, priority);
    }
    row_.field(layout.fields[4].name, FieldType::signed_integer,
               bundle_->column(CompactColumn::previous_state)[index]);
    tid = bundle_->column(CompactColumn::next_tid)[index];
    priority = bundle_->column(CompactColumn::next_priority)[index];
    name = task_name(bundle_->column(CompactColumn::next_name)[index]);
    add_task(5, name, *tid, priority);
    finish_row(bundle_->column(CompactColumn::switch_time)[index]);
  }
}

/// The waker is whoever runs on the CPU at the time.
void FtraceRows::add_wakings(const RunningTask& before) {
  const FtraceLayout& layout = *known_ftrace_layout(ftrace_kind::sched_waking);
  const std::span<const std::uint64_t> switch_times = bundle_->column(CompactColumn::switch_time);
  std::optional<std::uint64_t> waker = before.known ? std::optional(before.tid) : std::nullopt;
  std::size_t next_switch = 0;
  for (std::size_t index = 0; index < bundle_->wakings(); ++index) {
    const auto value = [&](CompactColumn column) { return bundle_->column(column)[index]; };
    const std::uint64_t time = value(CompactColumn::waking_time);
    while (next_switch < switch_times.size() && switch_times[next_switch] <= time) {
      waker = bundle_->column(CompactColumn::next_tid)[next_switch++];
    }
    begin_row(layout.name, waker);
    row_.field(layout.fields[1].name, FieldType::text, task_name(value(CompactColumn::woken_name)));
    row_.field(layout.fields[2].name, FieldType::signed_integer, value(CompactColumn::woken_tid));
    row_.field(layout.fields[3].name, FieldType::signed_integer,
               value(CompactColumn::woken_priority));
    row_.field(layout.fields[5].name, FieldType::signed_integer, value(CompactColumn::target_cpu));
    finish_row(time);
  }
}

}  // namespace tracebraid::perfetto::reader
