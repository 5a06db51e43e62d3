// Zephyr's CTF tracing, and its instrumentation subsystem. Calls on semaphores, mutexes and sockets
// pair up by their suffixes.

#include <fmt/core.h>

#include <set>

#include "meaning/state/symbols.hpp"
#include "meaning/vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

class Zephyr final : public Vocabulary {
public:
  using Vocabulary::Vocabulary;

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    using Z = Zephyr;
    static constexpr Term<Z> terms[] = {
        {"thread_switched_in", &Z::switch_in, "thread_id name?"},
        {"thread_switched_out", &Z::switch_out, "thread_id name?"},
        {"thread_ready thread_sched_ready", &Z::ready, "thread_id name?"},
        {"thread_pending thread_sched_pend", &Z::pend, "thread_id name?"},
        {"thread_suspend thread_sched_suspend", &Z::suspend, "thread_id name?"},
        {"thread_abort thread_sched_abort", &Z::abort, "thread_id name?"},
        {"thread_create thread_info thread_name_set thread_priority_set thread_sched_priority_set",
         &Z::describe, "thread_id name? prio?"},
        {"isr_enter", &Z::enter_interrupt, ""},
        {"isr_exit isr_exit_to_scheduler", &Z::leave_interrupt, ""},
        {"idle", &Z::idle, ""},
        {"user_mode_enter", nullptr, "thread_id"},
        {"func_entry_with_context", &Z::enter_function, "thread_id thread_name? callee"},
        {"func_exit_with_context", &Z::leave_function, "thread_id thread_name? callee"},
    };
    // These play their part by suffix as well.
    static constexpr Term<Z> waits[] = {{"*_blocking *sleep_enter", &Z::wait, ""}};

    bind_by_table<Z>(*this, waits, candidate.type, 0, handlers);
    return bind_by_table<Z>(*this, terms, candidate.type, 0, handlers);
  }

private:
  static Thread& subject(const Occurrence& event) {
    Thread& thread = event.machine().thread_by_handle(event.number(0));
    if (!event.text(1).empty() && event.text(1) != "unknown") {
      event.machine().rename(thread, event.text(1));
    } else if (thread.name.empty()) {
      event.machine().rename(thread, fmt::format("thread {:#x}", event.number(0)));
    }
    return thread;
  }

  void switch_in(Occurrence& event) {
    if (Cpu* cpu = event.cpu()) {
      Thread& thread = subject(event);
      const ThreadState state = cpu->running != nullptr ? cpu->running->next_state : ThreadState{};
      thread.next_state = ThreadState::runnable;
      change(event, *cpu, cpu->running, state, &thread);
    }
  }

  void switch_out(Occurrence& event) {
    if (Cpu* cpu = event.cpu()) {
      Thread& thread = subject(event);
      if (!scheduled_.contains(&event.machine()) && waiting_early_.contains(&event.machine())) {
        // The first switch tells whose call it is that blocks.
        model().slices.move_innermost(event.stream.track,
                                      event.machine().track_of(thread, event.source));
        thread.next_state = ThreadState::sleeping;
      }
      change(event, *cpu, &thread, thread.next_state, nullptr);
    }
  }

  void change(Occurrence& event, Cpu& cpu, Thread* from, ThreadState state, Thread* to) {
    scheduled_.insert(&event.machine());
    end_idle(event);
    event.machine().switch_thread(cpu, from, state, to, !event.filtered_out);
    event.drawn = true;
  }

  void ready(Occurrence& event) {
    Thread& thread = subject(event);
    thread.next_state = ThreadState::runnable;
    const Cpu* cpu = event.cpu();
    if (cpu != nullptr && cpu->running != &thread && event.show) {
      event.machine().wake(*cpu, thread, KernelAction::Kind::waking, cpu->number);
    }
  }

  void pend(Occurrence& event) { subject(event).next_state = ThreadState::sleeping; }
  void suspend(Occurrence& event) { subject(event).next_state = ThreadState::stopped; }
  void abort(Occurrence& event) { subject(event).next_state = ThreadState::dead; }

  void wait(Occurrence& event) {
    if (Thread* thread = Model::thread_of(event)) {
      thread->next_state = ThreadState::sleeping;
    } else {
      waiting_early_.insert(&event.machine());
    }
  }

  void describe(Occurrence& event) {
    Thread& thread = subject(event);
    if (event.has(2)) {
      thread.priority = static_cast<std::int32_t>(event.signed_number(2));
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
      model().end(event, event.machine().interrupt_track(*cpu), {isr_});
    }
  }

  /// The CPU sleeps until the next interrupt or switch. The name alone does not make it Zephyr's.
  void idle(Occurrence& event) {
    if (scheduled_.contains(&event.machine())) {
      end_idle(event);
      model().begin(event, model().stream_track(event), idle_, {idle_});
    }
  }

  void end_idle(const Occurrence& event) {
    model().slices.end(event.stream.track, {idle_}, event.moment());
  }

  void enter_function(Occurrence& event) {
    event.thread = &subject(event);
    // The address of a Thumb function has its lowest bit set.
    const NameId name =
        symbols_.name({event.machine().host(), 0}, event.number(2) & ~std::uint64_t{1});
    model().begin(event, model().task_track(event), name, {function_, event.key(2)});
  }

  void leave_function(Occurrence& event) {
    event.thread = &subject(event);
    model().unwind(event, model().task_track(event), {function_, event.key(2)});
  }

  NameId isr_ = intern("isr");
  NameId idle_ = intern("idle");
  NameId function_ = intern("function call");
  std::set<const Machine*> scheduled_;
  std::set<const Machine*> waiting_early_;  // A thread waits, before any is known to run.
  Symbols symbols_{model().braid.options().images, model().output.names};
};

}  // namespace

std::unique_ptr<Vocabulary> zephyr_vocabulary(Model& model) {
  return std::make_unique<Zephyr>(model);
}

}  // namespace tracebraid::meaning
