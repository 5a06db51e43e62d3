#include "formats/perfetto/write/cut/marks.hpp"

#include <bit>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace tracebraid::perfetto::relay {
namespace {

using namespace reader;
using MarkKind = Mark::Kind;

using tracebraid::hash_with;

std::uint64_t hash_with(std::uint64_t key, std::string_view part) {
  return hash_with(key, std::hash<std::string_view>()(part));
}

/// The lasting effect of a kernel event. Events of one family and one owner act on each other.
struct KernelEffect {
  enum class Owner : std::uint8_t { thread, cpu, fields };

  std::string_view event;
  MarkKind kind;
  std::string_view family;
  Owner owner;
  std::array<std::uint32_t, 2> fields{};
};
using Owner = KernelEffect::Owner;

constexpr KernelEffect kernel_effects[] = {
    {"sched_switch", MarkKind::task_switch, "switch", Owner::cpu},
    {"irq_handler_entry", MarkKind::begin, "irq", Owner::cpu},
    {"irq_handler_exit", MarkKind::end, "irq", Owner::cpu},
    {"softirq_entry", MarkKind::begin, "softirq", Owner::cpu},
    {"softirq_exit", MarkKind::end, "softirq", Owner::cpu},
    {"sys_enter", MarkKind::begin, "call", Owner::thread},
    {"sys_exit", MarkKind::end, "call", Owner::thread},
    {"workqueue_execute_start", MarkKind::begin, "work", Owner::thread},
    {"workqueue_execute_end", MarkKind::end, "work", Owner::thread},
    {"funcgraph_entry", MarkKind::begin, "function", Owner::thread},
    {"funcgraph_exit", MarkKind::end, "function", Owner::thread},
    {"mm_vmscan_direct_reclaim_begin", MarkKind::begin, "reclaim", Owner::thread},
    {"mm_vmscan_direct_reclaim_end", MarkKind::end, "reclaim", Owner::thread},
    {"mm_shrink_slab_start", MarkKind::begin, "slab", Owner::thread},
    {"mm_shrink_slab_end", MarkKind::end, "slab", Owner::thread},
    {"dma_fence_wait_start", MarkKind::begin, "fence wait", Owner::thread},
    {"dma_fence_wait_end", MarkKind::end, "fence wait", Owner::thread},
    {"dma_fence_init", MarkKind::begin, "fence", Owner::fields, {1, 3}},
    {"dma_fence_signaled", MarkKind::end, "fence", Owner::fields, {1, 3}},
    {"wakeup_source_activate", MarkKind::begin, "wakelock", Owner::fields, {1}},
    {"wakeup_source_deactivate", MarkKind::end, "wakelock", Owner::fields, {1}},
    {"block_io_start", MarkKind::begin, "block", Owner::fields, {1, 2}},
    {"block_io_done", MarkKind::end, "block", Owner::fields, {1, 2}},
    {"cpu_frequency", MarkKind::value, "frequency", Owner::fields, {2}},
    {"cpu_frequency_limits", MarkKind::value, "limits", Owner::fields, {3}},
    {"cpu_idle", MarkKind::value, "idle", Owner::fields, {2}},
    {"gpu_frequency", MarkKind::value, "gpu", Owner::fields, {1}},
    {"clock_set_rate", MarkKind::value, "rate", Owner::fields, {1}},
    {"clock_enable", MarkKind::value, "clock", Owner::fields, {1}},
    {"clock_disable", MarkKind::value, "clock", Owner::fields, {1}},
    {"thermal_temperature", MarkKind::value, "heat", Owner::fields, {4}},
    {"cdev_update", MarkKind::value, "cooling", Owner::fields, {2}},
    {"rss_stat", MarkKind::value, "memory", Owner::fields, {1, 4}},
    {"rss_stat_throttled", MarkKind::value, "memory", Owner::fields, {2, 3}},
    {"gpu_mem_total", MarkKind::value, "gpu memory", Owner::fields, {1, 2}},
    {"dma_heap_stat", MarkKind::value, "dma heap", Owner::fields},
    {"ion_stat", MarkKind::value, "ion", Owner::fields},
    {"devfreq_frequency", MarkKind::value, "device", Owner::fields, {1}},
    {"kgsl_gpu_frequency", MarkKind::value, "gpu", Owner::fields, {2}},
    {"task_newtask", MarkKind::value, "birth", Owner::fields, {1}},
    {"task_rename", MarkKind::value, "name", Owner::fields, {1}},
    {"oom_score_adj_update", MarkKind::value, "oom", Owner::fields, {3}},
    {"sched_process_free", MarkKind::forget, "birth", Owner::fields, {2}},
    {"sched_process_free", MarkKind::forget, "name", Owner::fields, {2}},
    {"sched_process_free", MarkKind::forget, "oom", Owner::fields, {2}},
};

std::span<const KernelEffect> effects_of(std::uint32_t kind) {
  static const auto by_kind = [] {
    std::vector<std::vector<KernelEffect>> effects(1024);
    for (std::uint32_t number = 0; number < effects.size(); ++number) {
      const FtraceLayout* layout = known_ftrace_layout(number);
      std::ranges::copy_if(kernel_effects, std::back_inserter(effects[number]),
                           [&](const KernelEffect& effect) {
                             return layout != nullptr && layout->name == effect.event;
                           });
    }
    return effects;
  }();
  return kind < by_kind.size() ? by_kind[kind] : std::span<const KernelEffect>();
}

class BundleMarks {
public:
  BundleMarks(const Walker& walker, Retimer& retime, std::vector<Mark>& marks)
      : packet_(walker.packet()),
        bundle_(walker.bundle()),
        machine_(packet_.recording->first_of_machine + 1),
        retime_(retime),
        marks_(marks) {}

  void add_all() {
    if (bundle_.lost_events) {
      add_overflow();
    }
    for (const FtraceBundle::Entry& entry : bundle_.events()) {
      time_ = entry.time;
      add_event(FtraceEvent(entry.bytes()));
      ++index_;
    }
    for (const std::uint64_t time : bundle_.column(CompactColumn::switch_time)) {
      time_ = time;
      add(MarkKind::task_switch, hash_with(hash_with(machine_, "switch"), bundle_.cpu));
      ++index_;
    }
  }

private:
  void add(MarkKind kind, std::uint64_t key, std::uint64_t link = 0) {
    marks_.push_back({retime_({time_, bundle_.clock}, packet_.position, NoRoute::drop),
                      {packet_.position, index_},
                      kind,
                      key,
                      link,
                      bundle_.stream});
  }

  void add_overflow() {
    std::optional<std::uint64_t> first;
    bundle_.for_each_time([&](std::uint32_t /*item*/, std::uint64_t time) {
      first = std::min(time, first.value_or(time));
    });
    if (first.value_or(0) != 0) {
      time_ = *first - 1;
      add(MarkKind::overflow, 0);
    }
  }

  /// The trace processor lets an end of atrace or binder close the innermost slice of either.
  void add_to_thread(MarkKind kind, std::uint32_t tid, std::uint64_t link = 0) {
    add(kind, hash_with(hash_with(machine_, "thread"), tid), link);
    marks_.back().tid = tid;
  }

  void add_event(const FtraceEvent& event) {
    const auto number = [&](std::uint32_t field) {
      return value_in(event.payload, varint_tag(field));
    };
    const auto text = [&](std::uint32_t field) {
      return bytes_in(event.payload, bytes_tag(field));
    };
    const auto binder = [&](MarkKind kind) {
      add_to_thread(kind, event.tid, hash_with(machine_, number(1)));
    };
    switch (event.kind) {
      case ftrace_kind::print: add_atrace_text(event.tid, trim(text(2))); break;
      case ftrace_kind::zero:
        add_atrace(event.tid, number(1) == 1 ? 'B' : number(1) == 2 ? 'E' : 'C', text(2));
        break;
      case ftrace_kind::binder_transaction:
        binder(number(5) != 0          ? MarkKind::reply
               : (number(7) & 1U) != 0 ? MarkKind::one_way_call
                                       : MarkKind::call);
        break;
      case ftrace_kind::binder_transaction_received: binder(MarkKind::delivery); break;
      default:
        if (const FtraceLayout* layout = known_ftrace_layout(event.kind);
            layout != nullptr && layout->name.ends_with("tracing_mark_write")) {
          add_driver_marker(event, *layout);
        }
        for (const KernelEffect& effect : effects_of(event.kind)) {
          add(effect.kind, key_of(effect, event));
        }
    }
  }

  /// Each vendor numbers the same few fields in its own way.
  void add_driver_marker(const FtraceEvent& event, const FtraceLayout& layout) {
    char phase = 0;
    char edge = 'E';
    std::string_view name;
    for (ProtoReader in(event.payload); in.next() && in.field() < layout.fields.size();) {
      const std::string& field = layout.fields[in.field()].name;
      if (in.wire() == Wire::bytes) {
        name = in.bytes();
      } else if (field.ends_with("type")) {
        phase = static_cast<char>(in.value());
      } else if (field == "trace_begin" && in.value() != 0) {
        edge = 'B';
      }
    }
    add_atrace(event.tid, phase != 0 ? phase : edge, name);
  }

  [[nodiscard]] std::uint64_t key_of(const KernelEffect& effect, const FtraceEvent& event) const {
    std::uint64_t key = hash_with(machine_, effect.family);
    if (effect.owner != Owner::fields) {
      return hash_with(key, effect.owner == Owner::cpu ? bundle_.cpu : event.tid);
    }
    for (ProtoReader in(event.payload); in.next();) {
      if (in.field() == effect.fields[0] || in.field() == effect.fields[1]) {
        key = in.wire() == Wire::bytes ? hash_with(key, in.bytes()) : hash_with(key, in.value());
      }
    }
    return key;
  }

  /// "B|pid|name", "E|pid", "C|pid|name|value", "S|pid|name|cookie", "G|pid|track|name|cookie".
  void add_atrace_text(std::uint32_t tid, std::string_view text) {
    if (text.empty() || (text.size() > 1 && text[1] != '|')) {
      return;
    }
    const std::string_view rest = text.substr(1);
    const std::size_t last_bar = rest.rfind('|');
    if (text[0] == 'S' || text[0] == 'F') {
      add(text[0] == 'S' ? MarkKind::begin : MarkKind::end, hash_with(machine_, rest));
    } else if (text[0] == 'G' || text[0] == 'H') {
      const std::string_view track = rest.substr(0, rest.find('|', rest.find('|', 1) + 1));
      add(text[0] == 'G' ? MarkKind::begin : MarkKind::end,
          hash_with(hash_with(machine_, track), rest.substr(last_bar + 1)));
    } else {
      add_atrace(tid, text[0], rest.substr(0, last_bar));
    }
  }

  void add_atrace(std::uint32_t tid, char type, std::string_view counter) {
    if (type == 'B' || type == 'E') {
      add_to_thread(type == 'B' ? MarkKind::begin : MarkKind::end, tid);
    } else if (type == 'C') {
      add(MarkKind::value, hash_with(machine_, counter));
    }
  }

  const Packet& packet_;
  const FtraceBundle& bundle_;
  std::uint64_t machine_;
  Retimer& retime_;
  std::vector<Mark>& marks_;
  std::uint32_t index_ = 0;
  std::uint64_t time_ = 0;
};

void add_track_event_marks(const Walker& walker, Retimer& retime, std::vector<Mark>& marks) {
  const Packet& packet = walker.packet();
  const TrackEvent& event = walker.track_event();
  const TrackEvent::Head& head = event.head;
  Item item{packet.position};
  for (const CutSlice& slice : walker.cut_slices()) {
    marks.push_back(
        {retime(head.stamp, packet.position, head.no_route()), item, MarkKind::end, slice.lane});
    ++item.index;
  }
  if (head.status != TrackEvent::Status::good || head.type == EventType::instant ||
      head.stamp.clock == no_clock) {
    return;
  }
  Mark mark{retime(head.stamp, packet.position, head.no_route()), item,
            head.type == EventType::begin ? MarkKind::begin : MarkKind::end, head.lane};
  if (head.type == EventType::counter) {
    mark.kind = MarkKind::value;
    mark.key = hash_with(head.lane, *head.name);
  } else if (event.duration) {
    mark.kind = MarkKind::whole_slice;
    mark.link = static_cast<std::uint64_t>(mark.time) + *event.duration;
  }
  marks.push_back(mark);
}

}  // namespace

void add_marks(Walker& walker, Retimer& retime, std::vector<Mark>& marks) {
  const Packet& packet = walker.packet();
  switch (packet.envelope->kind) {
    case payload::ftrace: BundleMarks(walker, retime, marks).add_all(); break;
    case payload::track_event: add_track_event_marks(walker, retime, marks); break;
    default: add_payload_marks(walker, retime, marks);
  }
}

}  // namespace tracebraid::perfetto::relay
