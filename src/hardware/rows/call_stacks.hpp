#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "base/buffer.hpp"
#include "hardware/code/memory.hpp"

namespace tracebraid::coresight {

/// A function that was entered, or an exception that was taken, and has not been left.
struct Activation {
  static constexpr std::uint64_t unknown = ~std::uint64_t{0};

  std::uint64_t entry;
  std::uint64_t return_address;  ///< Or `unknown`.
  FunctionId function;
  std::uint32_t depth;  ///< How many functions are below it.
  bool is_exception;
  bool is_hyp;
};

/// The call stacks of one core, one for each VMID and context ID, or those of a host's threads,
/// which take them from core to core. They hold what the trace has shown, so a return may find its
/// stack empty, and an activation may never be left.
class CallStacks {
public:
  /// The top of the current stack, for a run of calls and usual returns.
  class Cursor {
  public:
    const Activation& call(FunctionId function, std::uint64_t entry, std::uint64_t return_address) {
      return *end_++ = {entry, return_address, function, depth_++, false, is_hyp_};
    }
    /// Whether the innermost function was called from just before `target`.
    [[nodiscard]] bool returns_to(std::uint64_t target) const {
      return end_ != begin_ && top().return_address == target && !top().is_exception;
    }
    [[nodiscard]] const Activation& top() const { return end_[-1]; }
    const Activation& leave() {
      depth_ = top().depth;
      return *--end_;
    }

  private:
    friend class CallStacks;

    Activation* begin_ = nullptr;
    Activation* end_ = nullptr;
    std::uint32_t depth_ = 0;
    bool is_hyp_ = false;
  };

  /// Stacks are shared by the cores of a host.
  explicit CallStacks(bool is_shared) : is_shared_(is_shared) {}

  /// Has room for so many calls. `commit` it before anything else is done with the stacks.
  [[nodiscard]] Cursor cursor(std::size_t calls);
  void commit(const Cursor& cursor) { stack_.commit(cursor.end_); }

  /// Goes on in the stack of `context`.
  void select(const Context& context);
  /// Forgets all stacks, or only the current one of shared stacks: other cores may be using theirs.
  void clear();

  /// The depth of the next call.
  [[nodiscard]] std::uint32_t depth() const {
    return stack_.empty() ? 0 : stack_.back().depth + (stack_.back().is_exception ? 0 : 1);
  }

  const Activation& call(FunctionId function, std::uint64_t entry, std::uint64_t return_address) {
    return push({entry, return_address, function, depth(), false, is_hyp_});
  }
  /// Takes the place of the function that jumped to it.
  const Activation& tail_call(FunctionId function, std::uint64_t entry);
  void enter_exception(std::uint64_t return_address);

  // These return the outermost activation that was left, valid until the next change, or null.

  /// Leaves the innermost function if it was called from just before `target`.
  [[nodiscard]] const Activation* leave_top(std::uint64_t target) {
    return cursor(0).returns_to(target) ? cut(&stack_.back()) : nullptr;
  }
  /// Leaves all up to the innermost activation that returns to `target`.
  [[nodiscard]] const Activation* leave_to(std::uint64_t target, bool crosses_exceptions);
  /// For a return to where no call was made: leaves all that `function` called, or else one.
  [[nodiscard]] const Activation* leave_into(FunctionId function);

  void leave_exception();

  static auto members(auto& self) {
    return std::tie(self.stack_, self.key_, self.is_hyp_, self.others_, self.others_size_);
  }

private:
  struct Key {
    std::optional<std::uint32_t> vmid;
    std::optional<std::uint32_t> context_id;
    std::optional<std::int32_t> thread;
    /// What tells threads of one id apart: their address space, or the CPU of an idle one.
    std::uint32_t instance = 0;

    auto operator<=>(const Key&) const = default;
  };

  [[nodiscard]] static Key key_of(const Context& context);

  const Activation& push(const Activation& activation) {
    if (stack_.size() >= deepest) [[unlikely]] {
      drop_outer_half();
    }
    stack_.push_back(activation);
    return stack_.back();
  }
  const Activation* cut(const Activation* outermost) {
    stack_.commit(outermost);
    return outermost;
  }
  void drop_outer_half();
  template <typename Predicate>
  [[nodiscard]] const Activation* innermost(Predicate matches, bool crosses_exceptions) const;

  static constexpr std::size_t deepest = std::size_t{1} << 16U;

  bool is_shared_;
  Buffer<Activation> stack_;
  Key key_;
  bool is_hyp_ = false;
  std::map<Key, Buffer<Activation>> others_;
  std::size_t others_size_ = 0;
};

}  // namespace tracebraid::coresight
