// What Linux's perf events have of their own: samples with stacks, and the side-band records that
// tell of threads and of their switches.

#include <set>

#include "meaning/vocabularies/all.hpp"

namespace tracebraid::meaning {
namespace {

class PerfEvents final : public Vocabulary {
public:
  explicit PerfEvents(Model& model) : Vocabulary(model) {
    on("sample", &PerfEvents::take_sample);
    on("perf:comm", &PerfEvents::rename);
    on("perf:fork", &PerfEvents::fork);
    on("perf:exit", &PerfEvents::exit);
    on("perf:switch", &PerfEvents::switch_thread);
    on("*", &PerfEvents::take_stack_of_tracepoint, Then::go_on);
  }

  void keep(Keeper& keeper) override { keeper(seen_alone_, exiting_); }

private:
  /// A tracepoint may have a field of one of these names, and then keeps it.
  struct Sampled : Fields {
    FieldSlot event = required("sample_event|event");
    FieldSlot period = required("sample_period|period");
    FieldSlot stack = needed(if_texts(payload("sample_stack|stack")));

    [[nodiscard]] FieldSlot if_texts(FieldSlot slot) const {
      const Type* found = slot ? type().fields[slot.index].type.get() : nullptr;
      return found != nullptr && found->kind == Kind::array && found->element->kind == Kind::text
                 ? slot
                 : FieldSlot();
    }
  };
  struct Task : Fields {
    FieldSlot pid = needed(payload("pid"));
    FieldSlot tid = needed(payload("tid"));
    FieldSlot parent_pid = payload("parent_pid");
    FieldSlot parent_tid = payload("parent_tid");
    FieldSlot name = payload("comm");
  };
  struct Switch : Fields {
    FieldSlot cpu = needed(context("cpu"));
    FieldSlot is_out = required("out");
    FieldSlot is_preempted = required("preempted");
    FieldSlot other_pid = payload("other_pid");  // Only where all threads of a CPU are recorded.
    FieldSlot other_tid = payload("other_tid");
  };

  /// Null for the idle task.
  static Thread* thread_named(const Occurrence& event, FieldSlot tid, FieldSlot pid) {
    return event.task_id(tid) == 0
               ? nullptr
               : &event.machine().thread(event.task_id(tid), event.task_id(pid));
  }

  void take_stack_of_tracepoint(Occurrence& event, const Sampled& field) {
    model().sample(event, event.text(field.event), event.number(field.period),
                   event.value(field.stack));
  }

  void take_sample(Occurrence& event, const Sampled& field) {
    take_stack_of_tracepoint(event, field);
    event.drawn = true;
  }

  void rename(Occurrence& event, const Task& field) {
    if (Thread* thread = thread_named(event, field.tid, field.pid)) {
      event.machine().rename(*thread, event.text(field.name));
      event.machine().introduce(*thread);
    }
  }

  void fork(Occurrence& event, const Task& field) {
    Machine& machine = event.machine();
    const std::int32_t pid = event.task_id(field.pid);
    const std::int32_t tid = event.task_id(field.tid);
    const Cpu* cpu = event.cpu();
    // A record in no thread's context lists one that was there before.
    Thread* parent = event.where.tid ? Model::thread_of(event) : nullptr;
    if (parent != nullptr && cpu != nullptr && tid != 0) {
      machine.fork(*cpu, *parent, tid, pid, parent->name, event.show);
    } else if (pid == tid && pid != 0) {
      machine.describe_process(pid, {}, event.task_id(field.parent_pid));
    }
  }

  /// A thread that is recorded by itself is not seen to leave its CPU, as this is its last record.
  void exit(Occurrence& event, const Task& field) {
    Thread* thread = thread_named(event, field.tid, field.pid);
    Cpu* cpu = event.where.cpu ? event.cpu() : nullptr;
    if (thread == nullptr) {
      return;
    }
    thread->is_newborn = false;
    if (cpu == nullptr || cpu->running != thread) {
      return;
    }
    if (seen_alone_.erase(thread) != 0) {
      hand_over(event, *cpu, thread, ThreadState::dead, nullptr);
    } else {
      exiting_.insert(thread);
    }
  }

  /// A switch has a record for each of its threads, after its tracepoint if that is recorded too.
  /// The first of these that tells it counts.
  void switch_thread(Occurrence& event, const Switch& field) {
    Cpu* cpu = event.cpu();
    if (cpu == nullptr) {
      return;
    }
    event.machine().numbers_cpus = true;
    event.drawn = true;
    Thread* own = Model::thread_of(event);
    Thread* other = thread_named(event, field.other_tid, field.other_pid);
    if (!field.other_tid && own != nullptr) {
      seen_alone_.insert(own);
    }
    if (event.number(field.is_out) == 0) {
      if (cpu->running != own) {
        Thread* from = field.other_tid ? other : cpu->running;
        hand_over(event, *cpu, from, from == nullptr ? ThreadState::runnable : ThreadState::unknown,
                  own);
      }
    } else if (!cpu->switch_source ||
               (field.other_tid ? cpu->running != other : cpu->running == own)) {
      // A thread that has exited has given up its id.
      Thread* from =
          event.signed_number(event.where.tid) < 0 || !event.where.tid ? cpu->running : own;
      hand_over(event, *cpu, from, state_after(from, event.number(field.is_preempted) != 0), other);
    }
  }

  ThreadState state_after(const Thread* thread, bool is_preempted) {
    return thread == nullptr || is_preempted ? ThreadState::runnable
           : exiting_.erase(thread) != 0     ? ThreadState::dead
                                             : ThreadState::sleeping;
  }

  void hand_over(Occurrence& event, Cpu& cpu, Thread* from, ThreadState state, Thread* to) {
    event.machine().switch_thread(cpu, from, state, to, !event.filtered_out);
    if (from != nullptr && state == ThreadState::dead) {
      model().slices.retire(from->track);
    }
  }

  std::set<const Thread*> seen_alone_;
  std::set<const Thread*> exiting_;
};

}  // namespace

std::unique_ptr<Vocabulary> perf_events_vocabulary(Model& model) {
  return std::make_unique<PerfEvents>(model);
}

}  // namespace tracebraid::meaning
