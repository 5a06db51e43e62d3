// The program flow of Arm cores, and the exceptions that ITM reports.
//
// Each core has a track for each VMID and context that it ran, and a call stays open there while
// others run. The decoder says how deep each event is, which settles tail calls and unwinding. A
// hypervisor changes the VMID in the middle of its own functions, so it has tracks of its own.
// Where the events name their thread, its calls lie on its own track, whichever core runs it.

#include <fmt/core.h>

#include <deque>
#include <map>
#include <tuple>

#include "base/text.hpp"
#include "meaning/vocabularies/all.hpp"
#include "model/gap.hpp"

namespace tracebraid::meaning {
namespace {

class ProgramFlow final : public Vocabulary {
public:
  explicit ProgramFlow(Model& model) : Vocabulary(model) {
    on("call", &ProgramFlow::call);
    on("return", &ProgramFlow::leave);
    on("exception", &ProgramFlow::take_exception);
    on("exception_return", &ProgramFlow::leave_exception);
    on("context", &ProgramFlow::change_context);
    on("range", &ProgramFlow::run);
    on("pc_sample", &ProgramFlow::sample);
    on("sleep_sample", &ProgramFlow::sample);
    on("prohibited_sample", &ProgramFlow::sample);
    on("tracebraid:gap", &ProgramFlow::gap, Then::go_on);
  }

  void keep(Keeper& keeper) override { keeper(frames_, stacks_, cores_, thread_stacks_); }

private:
  struct InContext : Fields {
    FieldSlot depth = optional("depth");
    FieldSlot vmid = required("vmid");
    FieldSlot context_id = required("context_id");
    FieldSlot is_hyp = required("hyp");
  };
  struct Step : InContext {
    FieldSlot has_depth = needed(depth);
  };
  struct PcSample : Fields {
    FieldSlot trace_id = required("trace_id");
    FieldSlot address = optional("address");
    FieldSlot function = optional("function");
  };
  struct Call : Step {
    FieldSlot function = required("function");
    FieldSlot address = required("address");
  };
  struct Exception : Step {
    FieldSlot name = required("name");
  };

  struct Frame {
    std::int64_t depth;  // How many functions are below it.
    bool is_exception;
    std::uint64_t id;
  };
  struct Stack {
    TrackId track = no_track;
    std::vector<Frame> frames;
    const StreamState* core = nullptr;  // That ran it last.
  };
  struct Context {
    std::optional<std::uint64_t> vmid;
    std::optional<std::uint64_t> id;
    bool is_hyp = false;
    ThreadId thread = no_thread;

    auto operator<=>(const Context&) const = default;
  };
  struct Core {
    const StreamState* stream = nullptr;
    std::map<Context, Stack*> stacks;  // Those of a hypervisor go by no VMID.
    Context context;
    Stack* stack = nullptr;
    bool is_running = false;  // Not since a gap: the time in one is nobody's.
    TrackId machines = no_track;
    NameId machine = 0;
  };

  /// The event's core, with the stack of the event's context in place.
  Core& core_of(Occurrence& event, const InContext& field) {
    Core& core = cores_[&event.stream];
    Thread* thread = event.where.tid ? Model::thread_of(event) : nullptr;
    const Context context =
        thread != nullptr ? Context{.thread = thread->id}
                          : Context{event.integer(field.vmid), event.integer(field.context_id),
                                    event.number(field.is_hyp) != 0};
    if (!std::exchange(core.is_running, true) || context != core.context ||
        core.stack->core != core.stream) [[unlikely]] {
      core.stream = &event.stream;
      pause(core);
      if (thread != nullptr) {
        core.stack = &made(thread_stacks_[thread->id]);
        core.stack->track = model().task_track(event);
      } else if (context.is_hyp) {
        enter_hypervisor_stack(event, event.signed_number(field.depth), core, context);
      } else {
        core.stack = &made(core.stacks[context]);
      }
      core.context = context;
      core.stack->core = core.stream;
      if (core.stack->track == no_track) {
        core.stack->track = add_track(event, context);
      }
      model().slices.resume(core.stack->track);
    }
    return core;
  }

  Stack& made(Stack*& stack) {
    if (stack == nullptr) {
      stack = &stacks_.emplace_back();
    }
    return *stack;
  }

  void pause(const Core& core) {
    if (core.stack != nullptr && core.stack->core == core.stream) {
      model().slices.pause(core.stack->track);
    }
  }

  void enter_hypervisor_stack(Occurrence& event, std::int64_t depth, Core& core,
                              const Context& context) {
    Stack* before = core.stack;
    Stack& stack = made(core.stacks[{std::nullopt, context.id, true}]);
    core.stack = &stack;
    if (before != nullptr && core.context.is_hyp && core.context.vmid != context.vmid) {
      // The same functions go on, above the frames of another guest.
      if (before != &stack) {
        std::swap(*before, stack);
      }
      const std::int64_t shift = depth - next_depth(stack);
      for (Frame& frame : stack.frames) {
        frame.depth += shift;
      }
    } else if (before != nullptr && !core.context.is_hyp && !before->frames.empty() &&
               before->frames.back().is_exception) {
      // An exception is reported before the mode that it leads to.
      stack.track = stack.track != no_track ? stack.track : add_track(event, context);
      if (model().slices.move_innermost(before->track, stack.track)) {
        stack.frames.push_back(before->frames.back());
        before->frames.pop_back();
      }
    }
  }

  static std::int64_t next_depth(const Stack& stack) {
    return stack.frames.empty()
               ? 0
               : stack.frames.back().depth + (stack.frames.back().is_exception ? 0 : 1);
  }

  TrackId add_track(Occurrence& event, const Context& context) {
    std::vector<std::string> words{std::string(event.stream.name)};
    if (context.is_hyp) {
      words.emplace_back("hypervisor");
    } else {
      if (context.vmid) {
        words.push_back(fmt::format("VM {}", *context.vmid));
      }
      if (context.id) {
        words.push_back(fmt::format("context {:#x}", *context.id));
      }
    }
    const TrackId core = model().stream_track(event);
    if (words.size() == 1) {
      return core;
    }
    const TrackId track = model().output.add_child(core, intern(join(words, ", ")));
    model().output.tracks[track].context_id = context.is_hyp ? std::nullopt : context.id;
    return track;
  }

  /// Ends the frames that are not there any more when a function at `depth` begins or has ended.
  /// The fields of a return would only repeat those of its call.
  bool unwind_to(Occurrence& event, Stack& stack, std::int64_t depth) {
    const std::size_t before = stack.frames.size();
    while (next_depth(stack) > depth && !stack.frames.empty()) {
      pop(event, stack);
    }
    return stack.frames.size() != before;
  }

  void pop(const Occurrence& event, Stack& stack) {
    model().slices.end(stack.track, {frame_, stack.frames.back().id}, event.moment());
    stack.frames.pop_back();
  }

  void push(Occurrence& event, const Step& field, NameId name, bool is_exception) {
    constexpr std::size_t deepest = std::size_t{1} << 16U;
    Stack& stack = *core_of(event, field).stack;
    unwind_to(event, stack, event.signed_number(field.depth));
    if (stack.frames.size() < deepest) {
      model().begin(event, stack.track, name,
                    {.family = frame_, .id = ++frames_, .is_traced_call = true});
      stack.frames.push_back({event.signed_number(field.depth), is_exception, frames_});
    }
  }

  [[nodiscard]] NameId name_of(const Occurrence& event, FieldSlot function,
                               FieldSlot address) const {
    const std::string_view name = event.text(function);
    return name.empty() ? intern(fmt::format("{:#x}", event.number(address))) : intern(name);
  }

  void call(Occurrence& event, const Call& field) {
    push(event, field, name_of(event, field.function, field.address), false);
  }

  void leave(Occurrence& event, const Step& field) {
    Stack& stack = *core_of(event, field).stack;
    event.track = stack.track;
    event.drawn = unwind_to(event, stack, event.signed_number(field.depth));
  }

  void run(Occurrence& event, const InContext& field) {
    event.track = core_of(event, field).stack->track;
  }

  /// An M-profile core's own profiler gives the function alone, or says that the core slept.
  void sample(Occurrence& event, const PcSample& field) {
    Output& output = model().output;
    if (event.show && output.wants.samples) {
      output.activity.samples.push_back(
          {.source = event.source,
           .at = output.now,
           .event = intern("pc_sample"),
           .first_frame = static_cast<std::uint32_t>(output.activity.frames.size()),
           .frame_count = 1});
      const bool is_asleep = event.ref.type().name == "sleep_sample";
      output.activity.frames.push_back(field.address
                                           ? name_of(event, field.function, field.address)
                                           : intern(is_asleep ? "[sleep]" : "[trace prohibited]"));
    }
  }

  void take_exception(Occurrence& event, const Exception& field) {
    push(event, field, intern(fmt::format("exception {}", event.text(field.name))), true);
  }

  void leave_exception(Occurrence& event, const Step& field) {
    Stack& stack = *core_of(event, field).stack;
    event.track = stack.track;
    unwind_to(event, stack, event.signed_number(field.depth));
    if (!stack.frames.empty() && stack.frames.back().is_exception) {
      pop(event, stack);
      event.drawn = true;
    }
  }

  void change_context(Occurrence& event, const Step& field) {
    Core& core = core_of(event, field);
    unwind_to(event, *core.stack, event.signed_number(field.depth));

    NameId machine = 0;
    if (core.context.is_hyp) {
      machine = intern("hypervisor");
    } else if (core.context.vmid) {
      machine = intern(fmt::format("VM {}", *core.context.vmid));
    }
    if (machine == core.machine) {
      return;
    }
    end_machine(event, core);
    if (machine != 0) {
      core.machines = model().output.child(model().stream_track(event),
                                           fmt::format("{}, running VM", event.stream.name));
      core.machine = machine;
      model().begin(event, core.machines, machine, {});
    }
  }

  void end_machine(const Occurrence& event, Core& core) {
    model().slices.end_down_to(core.machines, 0, event.moment());
    core.machine = 0;
  }

  /// Code that was not traced comes back to the same stack. After lost trace, nothing is known.
  void gap(Occurrence& event) {
    const auto found = cores_.find(&event.stream);
    if (found == cores_.end()) {
      return;
    }
    Core& core = found->second;
    end_machine(event, core);
    pause(core);
    core.is_running = false;
    if (read_gap(event.ref).kind == Gap::Kind::loss) {
      for (auto& [context, stack] : core.stacks) {
        end_all(event, *stack);
      }
      if (core.stack->core == core.stream) {
        end_all(event, *core.stack);
      }
    }
  }

  void end_all(const Occurrence& event, Stack& stack) {
    while (!stack.frames.empty()) {
      pop(event, stack);
    }
  }

  NameId frame_ = intern("stack frame");
  std::uint64_t frames_ = 0;
  std::deque<Stack> stacks_;
  std::map<const StreamState*, Core> cores_;
  std::map<ThreadId, Stack*> thread_stacks_;
};

}  // namespace

std::unique_ptr<Vocabulary> program_flow_vocabulary(Model& model) {
  return std::make_unique<ProgramFlow>(model);
}

}  // namespace tracebraid::meaning
