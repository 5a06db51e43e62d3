// Zephyr's CTF tracing, and its instrumentation subsystem. Calls on semaphores, mutexes and sockets
// pair up by their suffixes.

#include <fmt/core.h>

#include <map>
#include <unordered_map>

#include "meaning/state/symbols.hpp"
#include "meaning/vocabularies/all.hpp"
#include "meaning/vocabularies/zephyr/foresight.hpp"

namespace tracebraid::meaning {
namespace {

class Zephyr final : public Vocabulary {
public:
  explicit Zephyr(Model& model) : Vocabulary(model) {
    on(Foresight::events, &Zephyr::advance, Then::go_on);
    on("thread_switched_in", &Zephyr::switch_in);
    on("thread_switched_out", &Zephyr::switch_out);
    on("thread_ready thread_sched_ready thread_wakeup thread_resume", &Zephyr::ready);
    on("thread_pending thread_sched_pend", &Zephyr::pend);
    on("thread_suspend thread_sched_suspend", &Zephyr::suspend);
    on("thread_abort thread_sched_abort", &Zephyr::abort);
    on("thread_create", &Zephyr::create);
    on("thread_info thread_name_set thread_priority_set thread_sched_priority_set",
       &Zephyr::describe);
    on("isr_enter", &Zephyr::enter_interrupt);
    on("isr_exit isr_exit_to_scheduler", &Zephyr::leave_interrupt);
    on("idle", &Zephyr::idle);
    on("func_entry_with_context", &Zephyr::enter_function);
    on("func_exit_with_context", &Zephyr::leave_function);

    // These have no exit.
    ignore("user_mode_enter thread_user_mode_enter gpio_fire_callbacks_enter");
    // Its exit has the id of the new socket.
    on("socket_accept_enter", &Zephyr::enter_accept);
    on("socket_accept_exit", &Zephyr::leave_accept);

    // Here "blocking" marks the path on which another thread wakes.
    on("condvar_signal_blocking queue_*insert_blocking", &Zephyr::release);
    on("semaphore_give_enter", &Zephyr::release, Then::go_on);
    on("mutex_lock_exit", &Zephyr::lock, Then::go_on);
    on("mutex_unlock_enter", &Zephyr::unlock, Then::go_on);
    on("*_blocking *sleep_enter *sleep_ticks_enter condvar_wait_enter", &Zephyr::wait, Then::go_on);
    on("semaphore_*_exit mutex_lock_exit condvar_*_exit queue_*_exit msgq_*_exit work_*_exit "
       "*sleep_exit *sleep_ticks_exit",
       &Zephyr::go_on_running, Then::go_on);
  }

  void keep(Keeper& keeper) override {
    keeper(kernels_, places_, handles_, next_states_);
    symbols_.keep(keeper);
  }

private:
  struct Subject : Fields {
    FieldSlot handle = required("thread_id");
    FieldSlot name = optional("name|thread_name");
    FieldSlot priority = optional("prio");
  };
  struct Function : Subject {
    FieldSlot address = required("callee");
  };
  struct Object : Fields {
    FieldSlot id = optional("id");
    FieldSlot result = optional("ret");
  };

  struct Kernel {
    bool has_switched = false;
    bool reports_ready = false;
    bool is_waiting_early = false;  // A thread waits, before any is known to run.
    /// Where the trace has no wake-ups, they follow from who waits for what is given.
    std::map<Thread*, std::uint64_t> waiting_for;
    std::unordered_map<std::uint64_t, std::uint64_t> lock_counts;
    Thread* released = nullptr;  // It wakes when the call that released it returns or switches.
  };

  Kernel& kernel_of(const Occurrence& event) { return kernels_[&event.machine()]; }

  Foresight& foresight_of(const Occurrence& event) {
    return foresights_.try_emplace(event.source, model(), event.source).first->second;
  }
  void advance(Occurrence& event) { places_[event.source].advance(event.time()); }

  static Thread& subject(const Occurrence& event, const Subject& field) {
    Thread& thread = event.machine().thread_by_handle(event.number(field.handle));
    const std::string_view name = event.text(field.name);
    if (!name.empty() && name != "unknown") {
      event.machine().rename(thread, name);
    } else if (thread.name.empty()) {
      event.machine().rename(thread, fmt::format("thread {:#x}", event.number(field.handle)));
    }
    return thread;
  }

  /// The idle thread is no work for a CPU.
  static Thread* unless_idle(const Occurrence& event, Thread& thread) {
    if (!is_zephyr_idle_thread(thread.name)) {
      return &thread;
    }
    event.machine().introduce(thread);
    return nullptr;
  }

  ThreadState state_on_leaving(const Occurrence& event, const Thread* thread) {
    if (thread == nullptr) {
      return ThreadState::runnable;
    }
    if (const auto told = next_states_.find(thread); told != next_states_.end()) {
      return told->second;
    }
    const auto handle = handles_.find(thread);
    return handle != handles_.end() && foresight_of(event).is_asleep(
                                           places_[event.source], event.machine(), handle->second)
               ? ThreadState::sleeping
               : ThreadState::runnable;
  }

  void switch_in(Occurrence& event, const Subject& field) {
    Cpu* cpu = event.cpu();
    if (cpu == nullptr) {
      return;
    }
    Thread& thread = subject(event, field);
    Thread* to = unless_idle(event, thread);
    if (to == nullptr && cpu->running != nullptr) {
      next_states_.try_emplace(cpu->running, ThreadState::sleeping);
    }
    handles_[&thread] = event.number(field.handle);
    change(event, *cpu, cpu->running, to);
    next_states_.erase(&thread);
    kernel_of(event).waiting_for.erase(&thread);
  }

  void switch_out(Occurrence& event, const Subject& field) {
    Cpu* cpu = event.cpu();
    if (cpu == nullptr) {
      return;
    }
    Thread& thread = subject(event, field);
    handles_[&thread] = event.number(field.handle);
    if (const Kernel& kernel = kernel_of(event); !kernel.has_switched && kernel.is_waiting_early) {
      // The first switch tells whose call it is that blocks.
      model().slices.move_innermost(event.stream.track, event.machine().track_of(thread));
      next_states_[&thread] = ThreadState::sleeping;
    }
    change(event, *cpu, unless_idle(event, thread), nullptr);
  }

  void change(Occurrence& event, Cpu& cpu, Thread* from, Thread* to) {
    wake_released(event);
    kernel_of(event).has_switched = true;
    end_idle(event);
    if (from != nullptr || to != nullptr) {
      event.machine().switch_thread(cpu, from, state_on_leaving(event, from), to,
                                    !event.filtered_out);
    }
    event.drawn = true;
  }

  void ready(Occurrence& event, const Subject& field) {
    Kernel& kernel = kernel_of(event);
    kernel.reports_ready = kernel.reports_ready || field.type().name.ends_with("ready");
    if (Thread* thread = unless_idle(event, subject(event, field))) {
      wake(event, *thread);
    }
  }

  void wake(const Occurrence& event, Thread& thread) {
    Kernel& kernel = kernel_of(event);
    kernel.waiting_for.erase(&thread);
    kernel.released = kernel.released == &thread ? nullptr : kernel.released;
    next_states_.erase(&thread);
    const Cpu* cpu = event.cpu();
    if (cpu != nullptr && cpu->running != &thread && event.show) {
      event.machine().wake(*cpu, cpu->running, thread, KernelAction::Kind::waking, cpu->number);
    }
  }

  void pend(Occurrence& event, const Subject& field) {
    next_states_[&subject(event, field)] = ThreadState::sleeping;
  }
  /// A sleep suspends its thread too.
  void suspend(Occurrence& event, const Subject& field) {
    next_states_.try_emplace(&subject(event, field), ThreadState::stopped);
  }
  void abort(Occurrence& event, const Subject& field) {
    Thread& thread = subject(event, field);
    next_states_[&thread] = ThreadState::dead;
    kernel_of(event).waiting_for.erase(&thread);
  }

  void wait(Occurrence& event, const Object& field) {
    Thread* thread = Model::thread_of(event);
    if (thread == nullptr) {
      kernel_of(event).is_waiting_early = true;
    } else if (handles_.contains(thread)) {
      next_states_[thread] = ThreadState::sleeping;
      if (field.id) {
        kernel_of(event).waiting_for[thread] = event.number(field.id);
      }
    }
  }

  /// Of several that wait, the trace does not tell which is woken.
  void release(Occurrence& event, const Object& field) {
    Kernel& kernel = kernel_of(event);
    const auto is_for_this = [&](const auto& wait) {
      return wait.second == event.number(field.id);
    };
    if (!kernel.reports_ready && std::ranges::count_if(kernel.waiting_for, is_for_this) == 1) {
      kernel.released = std::ranges::find_if(kernel.waiting_for, is_for_this)->first;
    }
  }

  void wake_released(const Occurrence& event) {
    if (Thread* thread = kernel_of(event).released) {
      wake(event, *thread);
    }
  }

  void lock(Occurrence& event, const Object& field) {
    if (event.number(field.result) == 0) {
      ++kernel_of(event).lock_counts[event.number(field.id)];
    }
  }

  /// A mutex may be locked again by its owner, and only the last unlock gives it up.
  void unlock(Occurrence& event, const Object& field) {
    auto& counts = kernel_of(event).lock_counts;
    const auto count = counts.try_emplace(event.number(field.id), 1).first;
    if (--count->second == 0) {
      counts.erase(count);
      release(event, field);
      wake_released(event);
    }
  }

  /// A call has returned, so whatever it announced did not take the thread off its CPU.
  void go_on_running(Occurrence& event) {
    wake_released(event);
    const Cpu* cpu = event.cpu();
    if (cpu != nullptr && model().slices.depth(cpu->interrupts) == 0) {
      next_states_.erase(cpu->running);
      kernel_of(event).waiting_for.erase(cpu->running);
    }
  }

  void create(Occurrence& event, const Subject& field) {
    const auto told =
        next_states_.find(&event.machine().thread_by_handle(event.number(field.handle)));
    if (told != next_states_.end() && told->second == ThreadState::dead) {
      event.machine().forget_handle(event.number(field.handle));
      next_states_.erase(told);
    }
    describe(event, field);
  }

  void describe(Occurrence& event, const Subject& field) {
    Thread& thread = subject(event, field);
    if (field.priority) {
      thread.priority = static_cast<std::int32_t>(event.signed_number(field.priority));
    }
    if (event.show) {
      event.machine().introduce(thread);
    }
  }

  void enter_interrupt(Occurrence& event) {
    if (Cpu* cpu = event.cpu()) {
      end_idle(event);
      model().begin(event, event.machine().interrupt_track(*cpu), isr_, {isr_});
    }
  }

  void leave_interrupt(Occurrence& event) {
    if (Cpu* cpu = event.cpu()) {
      model().leave(event, event.machine().interrupt_track(*cpu), {isr_});
    }
  }

  /// The CPU sleeps until the next interrupt or switch. The name alone does not make it Zephyr's.
  void idle(Occurrence& event) {
    if (kernel_of(event).has_switched) {
      end_idle(event);
      model().begin(event, model().stream_track(event), idle_, {idle_});
    }
  }

  void end_idle(const Occurrence& event) {
    model().slices.end(event.stream.track, {idle_}, event.moment());
  }

  void enter_accept(Occurrence& event) {
    model().begin(event, model().track_of(event), accept_, {accept_});
  }
  void leave_accept(Occurrence& event) { model().end(event, model().track_of(event), {accept_}); }

  void enter_function(Occurrence& event, const Function& field) {
    event.thread = &subject(event, field);
    // The address of a Thumb function has its lowest bit set.
    const NameId name =
        symbols_.name({event.machine().id(), 0}, event.number(field.address) & ~std::uint64_t{1});
    model().begin(event, model().task_track(event), name, {function_, event.key(field.address)});
  }

  void leave_function(Occurrence& event, const Function& field) {
    event.thread = &subject(event, field);
    model().unwind(event, model().task_track(event), {function_, event.key(field.address)});
  }

  NameId isr_ = intern("isr");
  NameId idle_ = intern("idle");
  NameId accept_ = intern("socket_accept");
  NameId function_ = intern("function call");
  std::map<const Machine*, Kernel> kernels_;
  std::map<std::uint32_t, Foresight> foresights_;  // By source, like the next.
  std::map<std::uint32_t, Foresight::Place> places_;
  std::unordered_map<const Thread*, std::uint64_t> handles_;    // Of those that were switched.
  std::unordered_map<const Thread*, ThreadState> next_states_;  // As told before their switch.
  Symbols symbols_{model().braid, model().output};
};

}  // namespace

std::unique_ptr<Vocabulary> zephyr_vocabulary(Model& model) {
  return std::make_unique<Zephyr>(model);
}

}  // namespace tracebraid::meaning
