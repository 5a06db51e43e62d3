// The program flow of Arm cores, and the exceptions that ITM reports.
//
// Each core has a track for each VMID and context that it ran, and a call stays open there while
// others run. The decoder says how deep each event is, which settles tail calls and unwinding. A
// hypervisor changes the VMID in the middle of its own functions, so it has tracks of its own.

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "meaning/vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

class CoreSight final : public Vocabulary {
public:
  using Vocabulary::Vocabulary;

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    using C = CoreSight;
    static constexpr Term<C> terms[] = {
        {"call", &C::call, "depth vmid context_id hyp function address"},
        {"return", &C::leave, "depth vmid context_id hyp"},
        {"exception", &C::take_exception, "depth vmid context_id hyp name number"},
        {"exception_return", &C::leave_exception, "depth vmid context_id hyp"},
        {"context", &C::change_context, "depth vmid context_id hyp"},
        {"tracebraid:gap", &C::gap, "reason lost_bytes"},
    };
    if (candidate.source.format != "coresight") {
      return false;
    }
    bind_by_table<C>(*this, terms, candidate.type, 0, handlers);
    return true;
  }

private:
  struct Frame {
    std::int64_t depth;  // How many functions are below it.
    bool is_exception;
    std::uint64_t id;
  };
  struct Stack {
    TrackId track = no_track;
    std::vector<Frame> frames;
  };
  struct Context {
    std::optional<std::uint64_t> vmid;
    std::optional<std::uint64_t> id;
    bool is_hyp = false;

    auto operator<=>(const Context&) const = default;
  };
  struct Core {
    std::map<Context, Stack> stacks;  // Those of a hypervisor go by no VMID.
    Context context;
    Stack* stack = nullptr;
    TrackId machines = no_track;
    NameId machine = 0;
  };

  static std::optional<std::uint64_t> if_known(const Occurrence& event, unsigned field) {
    const ValueRef value = event.value(field);
    return value.kind() == Kind::optional && value.size() == 0 ? std::nullopt
                                                               : std::optional(event.number(field));
  }

  /// The event's core, with the stack of the event's context in place.
  Core& core_of(Occurrence& event) {
    Core& core = cores_[&event.stream];
    const Context context{if_known(event, 1), if_known(event, 2), event.number(3) != 0};
    if (core.stack == nullptr || context != core.context) [[unlikely]] {
      if (context.is_hyp) {
        enter_hypervisor_stack(event, core, context);
      } else {
        core.stack = &core.stacks[context];
      }
      core.context = context;
      if (core.stack->track == no_track) {
        core.stack->track = add_track(event, context);
      }
    }
    return core;
  }

  void enter_hypervisor_stack(Occurrence& event, Core& core, const Context& context) {
    Stack* before = core.stack;
    Stack& stack = core.stacks[{std::nullopt, context.id, true}];
    core.stack = &stack;
    if (before != nullptr && core.context.is_hyp && core.context.vmid != context.vmid) {
      // The same functions go on, above the frames of another guest.
      if (before != &stack) {
        std::swap(*before, stack);
      }
      const std::int64_t shift = event.signed_number(0) - next_depth(stack);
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
    return words.size() == 1 ? core : model().output.add_child(core, intern(join(words, ", ")));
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

  void push(Occurrence& event, NameId name, bool is_exception) {
    constexpr std::size_t deepest = std::size_t{1} << 16U;
    Stack& stack = *core_of(event).stack;
    unwind_to(event, stack, event.signed_number(0));
    if (stack.frames.size() < deepest) {
      model().begin(event, stack.track, name, {frame_, ++frames_});
      stack.frames.push_back({event.signed_number(0), is_exception, frames_});
    }
  }

  void call(Occurrence& event) {
    const std::string_view function = event.text(4);
    push(event, function.empty() ? intern(fmt::format("{:#x}", event.number(5))) : intern(function),
         false);
  }

  void leave(Occurrence& event) {
    Stack& stack = *core_of(event).stack;
    event.track = stack.track;
    event.drawn = unwind_to(event, stack, event.signed_number(0));
  }

  void take_exception(Occurrence& event) {
    push(event, intern(fmt::format("exception {}", event.text(4))), true);
  }

  void leave_exception(Occurrence& event) {
    Stack& stack = *core_of(event).stack;
    event.track = stack.track;
    unwind_to(event, stack, event.signed_number(0));
    if (!stack.frames.empty() && stack.frames.back().is_exception) {
      pop(event, stack);
      event.drawn = true;
    }
  }

  void change_context(Occurrence& event) {
    Core& core = core_of(event);
    unwind_to(event, *core.stack, event.signed_number(0));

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
    Core& core = cores_[&event.stream];
    end_machine(event, core);
    if (event.number(1) != 0 || matches_any("*overflow* *buffer*", event.text(0))) {
      for (auto& [context, stack] : core.stacks) {
        while (!stack.frames.empty()) {
          pop(event, stack);
        }
      }
    }
  }

  NameId frame_ = intern("stack frame");
  std::uint64_t frames_ = 0;
  std::map<const StreamState*, Core> cores_;
};

}  // namespace

std::unique_ptr<Vocabulary> coresight_vocabulary(Model& model) {
  return std::make_unique<CoreSight>(model);
}

}  // namespace tracebraid::meaning
