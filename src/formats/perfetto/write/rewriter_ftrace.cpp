#include "formats/perfetto/read/rows/event_rows.hpp"
#include "formats/perfetto/write/rewriter.hpp"

namespace tracebraid::perfetto::relay {

using namespace reader;

Rewriter::Fate Rewriter::write_bundle() {
  if (!reads_all_bundles_) {
    if (!cut_.carries(packet_.position)) {
      return Fate::dropped;
    }
    walker_.parse_bundle();
  }
  const FtraceBundle& bundle = walker_.bundle();
  bool has_events = false;
  out_.message(payload::ftrace, [&] {
    out_.number(field_of(tag::bundle::cpu), bundle.cpu);
    has_events = write_lost_atrace_ends();
    std::uint32_t index = 0;
    for (const FtraceBundle::Entry& entry : bundle.events()) {
      has_events |= write_ftrace_event(entry, index++);
    }
    has_events |= write_compact_sched();
    for (ProtoReader in(packet_.envelope->payload); in.next();) {
      write_bundle_field(in, has_events);
    }
  });
  if (has_events || cut_.keeps_all()) {
    return Fate::kept;
  }
  return bundle.has_descriptors || walker_.task_before().cpu_is_new ? Fate::kept_alone
                                                                    : Fate::dropped;
}

void Rewriter::write_bundle_field(const ProtoReader& in, bool has_events) {
  const auto stamp = [&](std::uint64_t reading) {
    return reading == 0 ? 0 : layout_.stamp(ftrace_time(reading));
  };
  switch (in.tag()) {
    case tag::bundle::cpu:
    case tag::bundle::event:
    case tag::bundle::compact:
    case tag::bundle::clock:
    case tag::bundle::ftrace_time:
    case tag::bundle::boot_time: break;
    case tag::bundle::last_read_time:
    case tag::bundle::previous_end_time:
      // The trace processor distrusts all that precedes the first of these on any CPU.
      if (cut_.keeps_all() || walker_.task_before().cpu_is_new) {
        out_.number(in.field(), stamp(in.value()));
      }
      break;
    case tag::bundle::error:
      out_.message(in.field(), [&] {
        out_.number(field_of(tag::ftrace::timestamp),
                    stamp(value_in(in.bytes(), tag::ftrace::timestamp)));
        write_without(out_, in.bytes(), tag::ftrace::timestamp);
      });
      break;
    case tag::bundle::lost_events: out_.raw(has_events || cut_.keeps_all() ? in.raw() : ""); break;
    default: out_.raw(in.raw());
  }
}

bool Rewriter::write_lost_atrace_ends() {
  constexpr std::uint32_t text = 2;
  const std::span<const LostEnd> ends = cut_.lost_ends(packet_.position);
  if (ends.empty() || !cut_.wants(known_ftrace_layout(ftrace_kind::print)->name)) {
    return false;
  }
  for (const LostEnd& end : ends) {
    out_.message(field_of(tag::bundle::event), [&] {
      out_.number(field_of(tag::ftrace::timestamp), layout_.stamp(end.time));
      out_.number(field_of(tag::ftrace::tid), end.tid);
      out_.message(ftrace_kind::print, [&] { out_.bytes(text, "E||unfinished\n"); });
    });
  }
  return true;
}

bool Rewriter::write_ftrace_event(const FtraceBundle::Entry& entry, std::uint32_t index) {
  const std::optional<Time> time = cut_.admit({packet_.position, index}, ftrace_time(entry.time));
  if (!time ||
      (cut_.filters_by_name() &&
       !cut_.wants(*identify(FtraceEvent(entry.bytes()), *packet_.recording, names_).name))) {
    return false;
  }
  out_.message(field_of(tag::bundle::event), [&] {
    out_.number(field_of(tag::ftrace::timestamp), layout_.stamp(*time));
    for (ProtoReader in(entry.bytes()); in.next();) {
      const std::span<const Edit> edits = ftrace_edits(in.field());
      if (!edits.empty() && in.wire() == Wire::bytes) [[unlikely]] {
        write_edited_field(in.field(), in.bytes(), edits);
      } else if (in.tag() != tag::ftrace::timestamp) {
        out_.raw(in.raw());
      }
    }
  });
  return true;
}

bool Rewriter::write_compact_sched() {
  const FtraceBundle& bundle = walker_.bundle();
  const std::size_t before = out_.buffer().size();
  const std::size_t start = out_.open(field_of(tag::bundle::compact));
  const auto first_switch = static_cast<std::uint32_t>(bundle.events().size());
  const auto first_waking = static_cast<std::uint32_t>(first_switch + bundle.switches());
  write_columns(ftrace_kind::sched_switch, first_switch, CompactColumn::switch_time,
                {CompactColumn::previous_state, CompactColumn::next_tid,
                 CompactColumn::next_priority, CompactColumn::next_name});
  write_columns(ftrace_kind::sched_waking, first_waking, CompactColumn::waking_time,
                {CompactColumn::woken_tid, CompactColumn::target_cpu, CompactColumn::woken_priority,
                 CompactColumn::woken_name, CompactColumn::waking_flags});
  if (out_.buffer().size() == start) {
    out_.buffer().truncate(before);
    return false;
  }
  for (const std::string_view name : bundle.task_names()) {
    out_.bytes(compact_task_names, name);
  }
  out_.close(start);
  return true;
}

void Rewriter::write_columns(std::uint32_t kind, std::uint32_t first_index, CompactColumn times,
                             std::initializer_list<CompactColumn> others) {
  const FtraceBundle& bundle = walker_.bundle();
  const std::span<const std::uint64_t> readings = bundle.column(times);
  if (!cut_.wants(known_ftrace_layout(kind)->name)) {
    return;
  }
  kept_rows_.clear();
  for (std::uint32_t row = 0; row < readings.size(); ++row) {
    if (const auto time =
            cut_.admit({packet_.position, first_index + row}, ftrace_time(readings[row]))) {
      kept_rows_.emplace_back(row, layout_.stamp(*time));
    }
  }
  if (kept_rows_.empty()) {
    return;
  }
  out_.message(static_cast<std::uint32_t>(times), [&] {
    std::uint64_t previous = 0;
    for (const auto& kept : kept_rows_) {
      out_.packed_item(kept.second - std::exchange(previous, kept.second));
    }
  });
  for (const CompactColumn column : others) {
    if (const std::span<const std::uint64_t> values = bundle.column(column);
        values.size() >= readings.size()) {
      out_.message(static_cast<std::uint32_t>(column), [&] {
        for (const auto& kept : kept_rows_) {
          out_.packed_item(values[kept.first]);
        }
      });
    }
  }
}

Time Rewriter::ftrace_time(std::uint64_t reading) {
  last_event_time_ = retime_({reading, walker_.bundle().clock}, packet_.position, NoRoute::drop);
  return last_event_time_;
}

}  // namespace tracebraid::perfetto::relay
