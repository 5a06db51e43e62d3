#include "hardware/rows/call_stacks.hpp"

#include <algorithm>

namespace tracebraid::coresight {
namespace {

/// How far down a stack a return address is looked for.
constexpr std::size_t longest_unwind = 1024;
/// Activations kept for contexts that are not running.
constexpr std::size_t most_suspended = std::size_t{1} << 18U;

}  // namespace

CallStacks::Key CallStacks::key_of(const Context& context) {
  if (!context.task) {
    return {context.vmid, context.context_id};
  }
  const Task& task = *context.task;
  return {.thread = task.tid,
          .instance = task.tid > 0 ? task.layout.space : static_cast<std::uint32_t>(task.cpu)};
}

void CallStacks::select(const Context& context) {
  const Key key = key_of(context);
  is_hyp_ = context.is_hyp();
  // An exception is recorded before the state that it leads to.
  if (!stack_.empty() && stack_.back().is_exception && is_hyp_) {
    stack_.back().is_hyp = true;
  }
  if (key == key_) {
    return;
  }
  Buffer<Activation> next;
  if (auto entry = others_.extract(key)) {
    next = std::move(entry.mapped());
    others_size_ -= next.capacity();
  }
  std::swap(stack_, next);
  Buffer<Activation>& last = next;

  // A hypervisor that switches guests leaves its own functions under the new VMID.
  if (is_hyp_ && key.vmid != key_.vmid) {
    const Activation* first = last.end();
    while (first != last.begin() && first[-1].is_hyp &&
           last.end() - first < std::ptrdiff_t{longest_unwind}) {
      --first;
    }
    for (Activation moved : std::span<const Activation>(first, last.end())) {
      moved.depth = depth();
      push(moved);
    }
    last.commit(first);
  }

  if (others_size_ > most_suspended) {
    others_.clear();
    others_size_ = 0;
  }
  if (!last.empty()) {
    others_size_ += last.capacity();
    others_[key_] = std::move(last);
  }
  key_ = key;
}

CallStacks::Cursor CallStacks::cursor(std::size_t calls) {
  if (stack_.size() >= deepest) {
    drop_outer_half();
  }
  Cursor cursor;
  cursor.end_ = stack_.room(calls);
  cursor.begin_ = stack_.begin();
  cursor.depth_ = depth();
  cursor.is_hyp_ = is_hyp_;
  return cursor;
}

void CallStacks::clear() {
  stack_.clear();
  if (!is_shared_) {
    others_.clear();
    others_size_ = 0;
  }
}

const Activation& CallStacks::tail_call(FunctionId function, std::uint64_t entry) {
  if (stack_.empty() || stack_.back().is_exception) {
    return call(function, entry, Activation::unknown);
  }
  stack_.back().function = function;
  stack_.back().entry = entry;
  return stack_.back();
}

void CallStacks::enter_exception(std::uint64_t return_address) {
  push({0, return_address, no_function, depth(), true, is_hyp_});
}

template <typename Predicate>
const Activation* CallStacks::innermost(Predicate matches, bool crosses_exceptions) const {
  const std::size_t reach = std::min(stack_.size(), longest_unwind);
  for (std::size_t age = 1; age <= reach; ++age) {
    const Activation& activation = stack_[stack_.size() - age];
    if (activation.is_exception && !crosses_exceptions) {
      break;
    }
    if (matches(activation)) {
      return &activation;
    }
  }
  return nullptr;
}

const Activation* CallStacks::leave_to(std::uint64_t target, bool crosses_exceptions) {
  const Activation* found = innermost(
      [target](const Activation& activation) { return activation.return_address == target; },
      crosses_exceptions);
  return found == nullptr ? nullptr : cut(found);
}

const Activation* CallStacks::leave_into(FunctionId function) {
  if (stack_.empty() || stack_.back().is_exception) {
    return nullptr;
  }
  const Activation* top = &stack_.back();
  const Activation* caller = innermost(
      [&](const Activation& activation) {
        return function != no_function && activation.function == function && &activation != top;
      },
      false);
  return cut(caller == nullptr ? top : caller + 1);
}

void CallStacks::leave_exception() {
  if (const Activation* exception =
          innermost([](const Activation& activation) { return activation.is_exception; }, true)) {
    cut(exception);
  }
}

void CallStacks::drop_outer_half() {
  std::copy(stack_.begin() + deepest / 2, stack_.end(), stack_.begin());
  stack_.truncate(stack_.size() - deepest / 2);
}

}  // namespace tracebraid::coresight
