// The Linux kernel's scheduler, system calls, interrupts and power states, in every dialect.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/bytes.hpp"
#include "meaning/vocabularies/all.hpp"
#include "meaning/vocabularies/linux/dialects.hpp"
#include "meaning/vocabularies/linux/syscall_names.hpp"
#include "meaning/vocabularies/linux/task_states.hpp"

namespace tracebraid::meaning {
namespace {

constexpr std::string_view softirq_names[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                              "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};

bool is_lttng_kernel_trace(const Trace& trace) {
  return trace.setting("tracer_name") == "lttng-modules" || trace.setting("domain") == "kernel";
}

class Linux final : public Vocabulary {
public:
  explicit Linux(Model& model) : Vocabulary(model) {
    on("sched_switch", &Linux::switch_thread);
    on("sched_waking", &Linux::waking);
    on("sched_wakeup sched_wakeup_new", &Linux::woken);
    on("sched_process_fork", &Linux::fork);
    on("task_newtask", &Linux::new_task);
    on("task_rename", &Linux::rename);
    ignore("sched_process_exit");
    on("lttng_statedump_process_state", &Linux::describe);
    on("sys_enter sys_enter_* compat_sys_enter_*", &Linux::enter_syscall);
    on("sys_exit sys_exit_* compat_sys_exit_*", &Linux::leave_syscall);
    on("irq_handler_entry", &Linux::enter_irq);
    on("irq_handler_exit", &Linux::leave_irq);
    on("softirq_entry", &Linux::enter_softirq);
    on("softirq_exit", &Linux::leave_softirq);
    on("hrtimer_expire_entry timer_hrtimer_expire_entry", &Linux::enter_timer, Then::go_on);
    on("hrtimer_expire_exit timer_hrtimer_expire_exit", &Linux::leave_timer, Then::go_on);
    on("cpu_frequency", &Linux::frequency);
    on("cpu_idle", &Linux::idle);
  }

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    // Before LTTng 2.6 an entry was "sys_NAME". Other tracers use such names for other things.
    std::string spelt = candidate.type.name;
    if (const Trace* trace = candidate.stream.trace; trace != nullptr &&
                                                     is_lttng_kernel_trace(*trace) &&
                                                     matches_any("sys_* compat_sys_*", spelt)) {
      spelt.replace(spelt.find("sys_"), 4, "syscall_entry_");
    }
    const LinuxDialect& dialect = dialect_of(candidate.type);
    const std::string name = dialect.usual_name(spelt);
    return bind_terms({candidate.type, model().output.names, name, dialect.fields}, handlers);
  }

  /// LTTng tells only after a while what ran at its start, and in which process: by the first
  /// switch of each CPU and by the state dump. A thread's track cannot wait for that.
  void prepare(std::uint32_t source) override {
    constexpr Time patience = 2'000'000'000;
    const auto sources = model().braid.sources();
    if (std::ranges::none_of(sources[source]->description.traces, is_lttng_kernel_trace)) {
      return;
    }
    Selection selection{.sources = std::vector<bool>(sources.size()),
                        .events = {"sched_switch", "lttng_statedump_process_state"},
                        .is_quiet = true};
    selection.sources[source] = true;
    model().output.source = source;

    Time last_news = no_time;
    const auto events = model().braid.in_order(selection);
    for (EventRun run; events->next(run);) {
      for (const EventRef event : run.events) {
        if (last_news != no_time && Int128{event.row->time} - last_news > patience) {
          return;
        }
        last_news = learn_early(event) ? event.row->time : last_news;
      }
    }
  }

  void keep(Keeper& keeper) override { keeper(states_, new_names_); }

private:
  /// The three fields by which the scheduler names a thread.
  struct Task {
    Task(const Fields& fields, const std::string& prefix)
        : tid(fields.optional(prefix + "pid")),
          name(fields.optional(prefix + "comm")),
          priority(fields.optional(prefix + "prio")),
          priority_offset(dialect_of(fields.type()).priority_offset) {}

    FieldSlot tid;
    FieldSlot name;
    FieldSlot priority;
    std::int32_t priority_offset;
  };
  struct Switch : Fields {
    Task previous{*this, "prev_"};  // The first of a compact bundle has none.
    Task next{*this, "next_"};
    FieldSlot next_tid = needed(next.tid);
    FieldSlot state = optional("prev_state");
  };
  struct Wakeup : Fields {
    Task task{*this, ""};
    FieldSlot tid = needed(task.tid);
    FieldSlot target_cpu = optional("target_cpu");
    bool is_birth = event_name() == "sched_wakeup_new";
  };
  struct Fork : Fields {
    FieldSlot parent_tid = required("parent_pid");
    FieldSlot parent_pid = optional("parent_tgid");
    FieldSlot parent_name = optional("parent_comm");
    FieldSlot child_tid = required("child_pid");
    FieldSlot child_pid = optional("child_tgid");
    FieldSlot child_name = optional("child_comm");
  };
  struct NewTask : Fields {
    FieldSlot tid = required("pid");
    FieldSlot name = optional("comm");
    FieldSlot flags = required("clone_flags");
  };
  struct Rename : Fields {
    FieldSlot tid = optional("pid");  // Without it, the thread that runs.
    FieldSlot name = required("newcomm");
  };
  struct Dump : Fields {
    FieldSlot tid = required("pid");
    FieldSlot pid = required("tgid");
    FieldSlot parent_pid = optional("ppid");
    FieldSlot name = optional("name");
  };
  struct Syscall : Fields {
    static constexpr std::string_view entry = "enter_";
    FieldSlot number = event_name() == "sys_enter" ? required("id") : FieldSlot{};
    NameId name = number
                      ? 0
                      : intern(std::string(event_name())
                                   .erase(std::min(event_name().find(entry), event_name().size()),
                                          entry.size()));
  };
  struct Irq : Fields {
    FieldSlot number = required("irq|vec");
    FieldSlot name = optional("name");
    const LinuxDialect* dialect = &dialect_of(type());
  };
  struct Power : Fields {
    FieldSlot state = required("state");
    FieldSlot cpu = required("cpu_id");
  };

  struct Early {
    ContextSlots where;
    Switch change;
    Dump dump;
  };

  /// False if the event tells nothing new.
  bool learn_early(EventRef ref) {
    const Early& field = early_fields_.get(ref.type(), [&](const EventClass& type) {
      const Fields found(type, model().output.names, type.name, lttng_dialect().fields);
      return Early{ContextSlots(type), {found}, {found}};
    });
    const std::uint32_t source = ref.batch->source;
    Occurrence event{ref,   source, model().stream(source, ref.row->stream), field.where, 0,
                     false, false};
    if (field.dump.is_complete()) {
      describe(event, field.dump);
      return true;
    }
    Cpu* cpu = event.cpu();
    if (!field.change.is_complete() || cpu == nullptr) {
      return false;
    }
    learn_states(event, field.change);
    if (!settled_.insert(cpu).second) {
      return false;
    }
    cpu->running = thread_named(event, field.change.previous);
    return true;
  }

  TaskStates& learn_states(const Occurrence& event, const Switch& field) {
    TaskStates& states = states_.try_emplace(event.stream.trace, event.stream.trace).first->second;
    states.learn(event.time(), event.task_id(field.previous.tid), event.number(field.state),
                 event.task_id(field.next.tid));
    return states;
  }

  /// Null for the idle task.
  static Thread* thread_named(const Occurrence& event, const Task& task) {
    const std::int32_t tid = event.task_id(task.tid);
    if (tid == 0) {
      return nullptr;
    }
    Thread& thread = event.machine().thread(tid);
    event.machine().rename(thread, event.text(task.name));
    if (task.priority) {
      thread.priority =
          static_cast<std::int32_t>(event.number(task.priority) + task.priority_offset);
    }
    return &thread;
  }

  void switch_thread(Occurrence& event, const Switch& field) {
    Cpu* cpu = event.cpu();
    if (cpu == nullptr) {
      return;
    }
    Machine& machine = event.machine();
    machine.numbers_cpus = machine.numbers_cpus || event.where.cpu;
    const ThreadState state = learn_states(event, field).state(event.number(field.state));
    if (event.where.tid) {
      Model::thread_of(event);  // The context may tell its process.
    }
    Thread* from = field.previous.tid ? thread_named(event, field.previous) : cpu->running;
    if (!new_names_.empty()) {
      // A compact switch does not record who leaves: that is the name under which it came.
      if (const auto renamed = new_names_.extract(from)) {
        machine.rename(*from, renamed.mapped());
      }
    }
    machine.switch_thread(*cpu, from, state, thread_named(event, field.next), !event.filtered_out);
    event.drawn = true;

    model().slices.abandon(cpu->interrupts);
    if (from != nullptr && (state == ThreadState::dead || state == ThreadState::zombie)) {
      model().slices.retire(from->track);
    }
  }

  void waking(Occurrence& event, const Wakeup& field) {
    event.machine().reports_waking = true;
    wake(event, field, KernelAction::Kind::waking);
  }

  void woken(Occurrence& event, const Wakeup& field) {
    const bool is_news = !event.machine().reports_waking || field.is_birth;
    wake(event, field, is_news ? KernelAction::Kind::waking : KernelAction::Kind::woken);
  }

  void wake(Occurrence& event, const Wakeup& field, KernelAction::Kind kind) {
    const Cpu* cpu = event.cpu();
    Thread* waker = Model::thread_of(event);
    Thread* thread = thread_named(event, field.task);
    if (cpu == nullptr || thread == nullptr) {
      return;
    }
    const auto [entry, is_new] = plain_wake_priorities_.try_emplace(event.stream.trace);
    if (is_new) {
      // LTTng's modules up to 2.5 left the priority of a wake-up as the kernel has it.
      const auto version = lttng_modules_version(event.stream.trace);
      entry->second = version && *version <= std::pair(2, 5);
    }
    if (entry->second && field.task.priority) {
      thread->priority -= field.task.priority_offset;
    }
    if (event.show) {
      event.machine().wake(*cpu, waker, *thread, kind, event.number(field.target_cpu));
    }
    event.drawn = true;
  }

  void fork(Occurrence& event, const Fork& field) {
    const Cpu* cpu = event.cpu();
    const std::int32_t child = event.task_id(field.child_tid);
    if (cpu == nullptr || event.task_id(field.parent_tid) == 0 || child == 0) {
      return;
    }
    Machine& machine = event.machine();
    Thread& parent =
        machine.thread(event.task_id(field.parent_tid), event.task_id(field.parent_pid));
    machine.rename(parent, event.text(field.parent_name));
    machine.fork(*cpu, parent, child, event.task_id(field.child_pid), event.text(field.child_name),
                 event.show);
  }

  void new_task(Occurrence& event, const NewTask& field) {
    constexpr std::uint64_t clone_thread = 0x10000;
    const Cpu* cpu = event.cpu();
    Thread* parent = Model::thread_of(event);
    const std::int32_t tid = event.task_id(field.tid);
    if (cpu != nullptr && parent != nullptr && tid != 0) {
      const bool is_thread = (event.number(field.flags) & clone_thread) != 0;
      event.machine().fork(*cpu, *parent, tid, is_thread ? parent->pid : tid,
                           event.text(field.name), event.show);
    }
  }

  void rename(Occurrence& event, const Rename& field) {
    const std::int32_t tid = event.task_id(field.tid);
    if (Thread* thread = tid != 0 ? &event.machine().thread(tid) : Model::thread_of(event)) {
      event.machine().rename(*thread, event.text(field.name));
      new_names_[thread] = thread->name;
    }
  }

  void describe(Occurrence& event, const Dump& field) {
    if (event.task_id(field.tid) == 0 || event.task_id(field.pid) == 0) {
      return;
    }
    Thread& thread = event.machine().thread(event.task_id(field.tid), event.task_id(field.pid));
    thread.parent_pid = event.task_id(field.parent_pid);
    event.machine().rename(thread, event.text(field.name));
    if (event.show) {
      event.machine().introduce(thread);
    }
  }

  void enter_syscall(Occurrence& event, const Syscall& field) {
    const TrackId track = model().task_track(event);
    model().slices.abandon(track, syscall_);
    model().begin(event, track, field.number ? name_by_number(event, field) : field.name,
                  {syscall_});
  }

  NameId name_by_number(const Occurrence& event, const Syscall& field) {
    const Trace* trace = event.stream.trace;
    const std::int64_t number = event.signed_number(field.number);
    NameId& name = syscall_names_[{trace, number}];
    if (name == 0) {
      name = intern(syscall_name(trace != nullptr ? trace->setting("architecture") : "", number));
    }
    return name;
  }

  void leave_syscall(Occurrence& event) {
    model().end(event, model().task_track(event), {syscall_});
  }

  void enter_irq(Occurrence& event, const Irq& field) {
    enter_interrupt(event, field, irq_,
                    fmt::format(fmt::runtime(field.dialect->irq_name),
                                event.signed_number(field.number), event.text(field.name)));
  }

  void enter_softirq(Occurrence& event, const Irq& field) {
    const std::uint64_t vector = event.number(field.number);
    const std::string name = vector < std::size(softirq_names) ? std::string(softirq_names[vector])
                                                               : std::to_string(vector);
    enter_interrupt(event, field, softirq_,
                    fmt::format(fmt::runtime(field.dialect->softirq_name), vector, name));
  }

  void enter_interrupt(Occurrence& event, const Irq& field, NameId family, std::string_view name) {
    if (Cpu* cpu = event.cpu()) {
      model().begin(event, event.machine().interrupt_track(*cpu), intern(name),
                    {family, event.number(field.number)});
    }
  }

  void leave_irq(Occurrence& event, const Irq& field) { leave_interrupt(event, field, irq_); }
  void leave_softirq(Occurrence& event, const Irq& field) {
    leave_interrupt(event, field, softirq_);
  }

  void leave_interrupt(Occurrence& event, const Irq& field, NameId family) {
    if (Cpu* cpu = event.cpu()) {
      model().leave(event, event.machine().interrupt_track(*cpu),
                    {family, event.number(field.number)});
    }
  }

  /// On x86 the timer's interrupt has no irq_handler_entry, so its wake-ups would seem to come from
  /// the thread that it interrupted.
  // NOLINTNEXTLINE(readability-make-member-function-const): all handlers have one type.
  void enter_timer(Occurrence& event) { set_timer(event, timer_); }
  void leave_timer(Occurrence& event) { set_timer(event, 0); }
  static void set_timer(const Occurrence& event, NameId name) {
    if (Cpu* cpu = event.cpu()) {
      cpu->timer = name;
    }
  }

  void frequency(Occurrence& event, const Power& field) {
    set_power(event, field, KernelAction::Kind::frequency);
  }
  void idle(Occurrence& event, const Power& field) {
    set_power(event, field, KernelAction::Kind::idle_state);
  }

  static void set_power(Occurrence& event, const Power& field, KernelAction::Kind kind) {
    Cpu* cpu = event.machine().cpu(event.number(field.cpu));
    if (cpu != nullptr && !event.filtered_out) {
      event.machine().set_power(*cpu, kind, static_cast<std::uint32_t>(event.number(field.state)));
      event.drawn = true;
    }
  }

  NameId syscall_ = intern("system call");
  NameId timer_ = intern("hrtimer");
  NameId irq_ = intern("hard interrupt");
  NameId softirq_ = intern("soft interrupt");
  std::map<const Trace*, TaskStates> states_;
  std::map<const Trace*, bool> plain_wake_priorities_;
  std::map<std::pair<const Trace*, std::int64_t>, NameId> syscall_names_;
  std::map<const Thread*, std::string_view> new_names_;  // Since their last switch.
  ClassCache<Early> early_fields_;
  std::set<const Cpu*> settled_;
};

}  // namespace

std::unique_ptr<Vocabulary> linux_vocabulary(Model& model) {
  return std::make_unique<Linux>(model);
}

}  // namespace tracebraid::meaning
