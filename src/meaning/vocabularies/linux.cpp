// The Linux kernel, as LTTng's modules record it.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/bytes.hpp"
#include "meaning/vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

constexpr std::string_view softirq_names[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                              "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};

/// From Linux 4.14 on, a switch reports one bit of a short list, and not the task's own state.
bool reports_short_states(const Trace* trace) {
  const std::string release = trace != nullptr ? trace->setting("kernel_release") : "";
  const std::vector<std::string_view> numbers = split(release, '.');
  std::pair<int, int> version;
  if (numbers.size() >= 2) {
    std::from_chars(numbers[0].begin(), numbers[0].end(), version.first);
    std::from_chars(numbers[1].begin(), numbers[1].end(), version.second);
  }
  return version >= std::pair(4, 14);
}

ThreadState thread_state(std::uint64_t bits, bool is_short) {
  using enum ThreadState;
  constexpr std::uint64_t uninterruptible_without_load = 0x402;
  if (bits == 0) {
    return runnable;
  }
  if (bits == uninterruptible_without_load) {
    return idle;
  }
  const ThreadState by_bit[] = {
      sleeping, blocked, stopped, traced, dead, zombie, is_short ? parked : dead, idle};
  const auto lowest = static_cast<std::size_t>(std::countr_zero(bits));
  return lowest < std::size(by_bit) ? by_bit[lowest] : preempted;
}

bool is_kernel_trace(const Trace& trace) {
  return trace.setting("tracer_name") == "lttng-modules" || trace.setting("domain") == "kernel";
}

class LttngKernel final : public Vocabulary {
public:
  LttngKernel(Model& model, const Selection& selection) : Vocabulary(model) {
    for (std::uint32_t source = 0; source < selection.sources.size(); ++source) {
      if (selection.sources[source] &&
          std::ranges::any_of(model.braid.sources()[source]->description.traces, is_kernel_trace)) {
        look_ahead(source);
      }
    }
  }

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    using K = LttngKernel;
    static constexpr Term<K> terms[] = {
        {"sched_switch", &K::switch_thread,
         "prev_tid prev_comm? prev_prio? prev_state? next_tid next_comm? next_prio?"},
        {"sched_waking", &K::waking, "tid comm? prio? target_cpu?"},
        {"sched_wakeup sched_wakeup_new", &K::woken, "tid comm? prio? target_cpu?"},
        {"sched_process_fork", &K::fork,
         "parent_tid parent_pid? parent_comm? child_tid child_pid? child_comm?"},
        {"sched_process_exit", nullptr, ""},
        {"lttng_statedump_process_state", &K::describe, "tid pid ppid? name?"},
        {"syscall_entry_* compat_syscall_entry_*", &K::enter_syscall, ""},
        {"syscall_exit_* compat_syscall_exit_* exit_syscall", &K::leave_syscall, ""},
        {"irq_handler_entry", &K::enter_irq, "irq name?"},
        {"irq_handler_exit", &K::leave_irq, "irq"},
        {"irq_softirq_entry softirq_entry", &K::enter_softirq, "vec"},
        {"irq_softirq_exit softirq_exit", &K::leave_softirq, "vec"},
        {"power_cpu_frequency", &K::frequency, "state cpu_id"},
        {"power_cpu_idle", &K::idle, "state cpu_id"},
    };
    // Before LTTng 2.6. Other tracers use such names for other things.
    static constexpr Term<K> old_roles[] = {{"sys_* compat_sys_*", &K::enter_syscall, ""}};

    std::string name = candidate.type.name;
    constexpr std::string_view entry = "syscall_entry_";
    if (const std::size_t at = name.find(entry); at != std::string::npos) {
      name.replace(at, entry.size(), "sys_");
    }
    const Trace* trace = candidate.stream.trace;
    return bind_by_table<K>(*this, terms, candidate.type, intern(name), handlers) ||
           (trace != nullptr && is_kernel_trace(*trace) &&
            bind_by_table<K>(*this, old_roles, candidate.type, intern(name), handlers));
  }

private:
  /// A trace tells only after a while what ran at its start, and in which process: by the first
  /// switch of each CPU and by the state dump. A thread's track cannot wait for that.
  void look_ahead(std::uint32_t source) {
    constexpr Time patience = 2'000'000'000;
    Selection selection{.sources = std::vector<bool>(model().braid.sources().size()),
                        .events = {"sched_switch", "lttng_statedump_process_state"}};
    selection.sources[source] = true;

    std::set<const Cpu*> settled;
    Time last_news = no_time;
    const auto events = model().braid.in_order(selection);
    for (EventRun run; events->next(run);) {
      for (const EventRef event : run.events) {
        if (last_news != no_time && Int128{event.row->time} - last_news > patience) {
          return;
        }
        if (learn_early(event, model().place(source, event.row->stream), settled)) {
          last_news = event.row->time;
        }
      }
    }
  }

  /// False if the event tells nothing new.
  bool learn_early(EventRef event, StreamState& place, std::set<const Cpu*>& settled) {
    const EarlyFields& fields = early_fields_.get(event.type(), [](const EventClass& type) {
      const bool is_switch = type.name == "sched_switch";
      return EarlyFields{
          ContextSlots(type),
          find_slots(type, is_switch ? "prev_tid prev_comm?" : "tid pid ppid? name?"), is_switch};
    });
    if (!fields.slots) {
      return false;
    }
    Occurrence occurrence{event, event.batch->source, place, fields.where, false,
                          false, &*fields.slots};
    if (!fields.is_switch) {
      describe(occurrence);
      return true;
    }
    Cpu* cpu = occurrence.cpu();
    if (cpu == nullptr || !settled.insert(cpu).second) {
      return false;
    }
    cpu->running = named_thread(occurrence, 0);
    return true;
  }

  /// The thread whose id, name and priority are in the fields from `first` on. Null for idle.
  static Thread* named_thread(const Occurrence& occurrence, unsigned first) {
    const auto tid = static_cast<std::int32_t>(occurrence.number(first));
    if (tid <= 0) {
      return nullptr;
    }
    Thread& thread = occurrence.machine().thread(tid);
    occurrence.machine().rename(thread, occurrence.text(first + 1));
    if (occurrence.has(first + 2)) {
      // LTTng takes 100 off the kernel's own number.
      thread.priority = static_cast<std::int32_t>(occurrence.number(first + 2) + 100);
    }
    return &thread;
  }

  void switch_thread(Occurrence& occurrence) {
    Cpu* cpu = occurrence.cpu();
    if (cpu == nullptr) {
      return;
    }
    const auto [known, is_new] = short_states_.try_emplace(occurrence.stream.trace);
    if (is_new) {
      known->second = reports_short_states(occurrence.stream.trace);
    }
    const ThreadState state = thread_state(occurrence.number(3), known->second);
    Thread* from = named_thread(occurrence, 0);
    occurrence.machine().switch_thread(*cpu, from, state, named_thread(occurrence, 4),
                                       !occurrence.filtered_out);
    occurrence.drawn = true;

    model().slices.abandon(cpu->interrupts);
    if (from != nullptr && (state == ThreadState::dead || state == ThreadState::zombie)) {
      model().slices.retire(from->track);
    }
  }

  void waking(Occurrence& occurrence) {
    occurrence.machine().reports_waking = true;
    wake(occurrence, KernelAction::Kind::waking);
  }

  void woken(Occurrence& occurrence) {
    const bool is_news =
        !occurrence.machine().reports_waking || occurrence.ref.type().name == "sched_wakeup_new";
    wake(occurrence, is_news ? KernelAction::Kind::waking : KernelAction::Kind::woken);
  }

  static void wake(Occurrence& occurrence, KernelAction::Kind kind) {
    const Cpu* cpu = occurrence.cpu();
    Thread* thread = named_thread(occurrence, 0);
    if (cpu != nullptr && thread != nullptr && occurrence.show) {
      occurrence.machine().wake(*cpu, *thread, kind, occurrence.number(3));
      occurrence.drawn = true;
    }
  }

  void fork(Occurrence& occurrence) {
    const Cpu* cpu = occurrence.cpu();
    const auto id = [&](unsigned field) {
      return static_cast<std::int32_t>(occurrence.number(field));
    };
    if (cpu == nullptr || id(0) <= 0 || id(3) <= 0) {
      return;
    }
    Thread& parent = occurrence.machine().thread(id(0), std::max(id(1), 0));
    occurrence.machine().rename(parent, occurrence.text(2));
    occurrence.machine().fork(*cpu, parent, id(3), id(4) > 0 ? id(4) : id(3), occurrence.text(5),
                              occurrence.show);
  }

  void describe(Occurrence& occurrence) {
    const auto id = [&](unsigned field) {
      return static_cast<std::int32_t>(occurrence.number(field));
    };
    if (id(0) <= 0 || id(1) <= 0) {
      return;
    }
    Thread& thread = occurrence.machine().thread(id(0), id(1));
    thread.parent_pid = std::max(id(2), 0);
    occurrence.machine().rename(thread, occurrence.text(3));
    if (occurrence.show) {
      occurrence.machine().introduce(thread);
    }
  }

  void enter_syscall(Occurrence& occurrence) {
    const TrackId track = model().task_track(occurrence);
    model().slices.abandon(track, syscall_);
    model().begin(occurrence, track, occurrence.name, {syscall_});
  }

  void leave_syscall(Occurrence& occurrence) {
    model().end(occurrence, model().task_track(occurrence), {syscall_});
  }

  void enter_irq(Occurrence& occurrence) {
    enter_interrupt(occurrence, irq_,
                    fmt::format("IRQ {} ({})", occurrence.signed_number(0), occurrence.text(1)));
  }
  void leave_irq(Occurrence& occurrence) { leave_interrupt(occurrence, irq_); }

  void enter_softirq(Occurrence& occurrence) {
    const std::uint64_t vector = occurrence.number(0);
    enter_interrupt(occurrence, softirq_,
                    vector < std::size(softirq_names)
                        ? fmt::format("softirq {}", softirq_names[vector])
                        : fmt::format("softirq {}", vector));
  }
  void leave_softirq(Occurrence& occurrence) { leave_interrupt(occurrence, softirq_); }

  void enter_interrupt(Occurrence& occurrence, NameId family, std::string_view name) {
    if (Cpu* cpu = occurrence.cpu()) {
      model().begin(occurrence, occurrence.machine().interrupt_track(*cpu), intern(name),
                    {family, occurrence.number(0)});
    }
  }

  void leave_interrupt(Occurrence& occurrence, NameId family) {
    if (Cpu* cpu = occurrence.cpu()) {
      model().unwind(occurrence, occurrence.machine().interrupt_track(*cpu),
                     {family, occurrence.number(0)});
    }
  }

  void frequency(Occurrence& occurrence) { set_power(occurrence, KernelAction::Kind::frequency); }
  void idle(Occurrence& occurrence) { set_power(occurrence, KernelAction::Kind::idle_state); }

  static void set_power(Occurrence& occurrence, KernelAction::Kind kind) {
    Cpu* cpu = occurrence.machine().cpu(occurrence.number(1));
    if (cpu != nullptr && !occurrence.filtered_out) {
      occurrence.machine().set_power(*cpu, kind, static_cast<std::uint32_t>(occurrence.number(0)));
      occurrence.drawn = true;
    }
  }

  struct EarlyFields {
    ContextSlots where;
    std::optional<TermSlots> slots;
    bool is_switch;
  };

  NameId syscall_ = intern("system call");
  NameId irq_ = intern("hard interrupt");
  NameId softirq_ = intern("soft interrupt");
  std::map<const Trace*, bool> short_states_;
  ClassCache<EarlyFields> early_fields_;
};

}  // namespace

std::unique_ptr<Vocabulary> lttng_kernel_vocabulary(Model& model, const Selection& selection) {
  return std::make_unique<LttngKernel>(model, selection);
}

}  // namespace tracebraid::meaning
