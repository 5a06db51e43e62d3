#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "hardware/capture/piece.hpp"
#include "hardware/code/block_cache.hpp"
#include "hardware/flow/return_addresses.hpp"
#include "hardware/flow/tape.hpp"

// A protocol's decoder tells a Flow what its packets say. The Flow follows the program through the
// code and writes what happened onto a tape; later layers add times and call stacks, and make rows.
//
// The Flow is in one of three states: it knows the next instruction; it awaits the target of an
// indirect branch; or it is lost, and drops atoms until it is told an address. So a decoder need
// not care whether there is code. The scan for timestamps runs it on a Flow that is always lost.

namespace tracebraid::coresight {

/// When the target of an indirect branch comes from the trace unit's return stack.
enum class ReturnStack : std::uint8_t {
  none,
  on_atom,          ///< PFT: the branch was traced by an atom and not by `branch_to`.
  without_address,  ///< ETMv4: the next instruction runs and no `go_to` has come.
};

struct FlowRules {
  BlockRules blocks;
  ReturnStack return_stack = ReturnStack::none;
};

struct Timestamp {
  std::uint64_t value = 0;  ///< In binary, with the bits that were not sent filled in.
  bool is_complete = true;  ///< If false, the high bits are unknown and it places nothing.
  bool clock_changed = false;
};

class Flow {
public:
  /// What goes onto the tape. With `timestamps`, each waypoint counts as one instruction.
  enum class Record : std::uint8_t { timestamps, calls, ranges };

  /// With `hosting`, each context gets its task, and the code is what that task had mapped.
  Flow(const Memory& memory, const FlowRules& rules, Record record, const Hosting* hosting);
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  // The way through the program.

  /// The next instruction is at `place`: the target of the branch just taken, or a fresh start.
  void go_to(Place place);
  /// Runs to each of the next `count` waypoints. Bit 0 tells whether the first is taken.
  [[gnu::always_inline]] void atoms(std::uint32_t taken, unsigned count) {
    Block* block = block_;
    std::uint64_t instructions = work_.instructions;
    for (; count != 0; --count, taken >>= 1U) {
      Block* next = block->quiet[taken & 1U];
      if (next == nullptr && (taken & 1U) != 0) {
        next = take_shortcut(*block, instructions + block->instructions);
      }
      if (next != nullptr) [[likely]] {
        instructions += block->instructions;
        block = next;
      } else {
        block_ = block;
        work_.instructions = instructions;
        leave_block((taken & 1U) != 0);
        block = block_;
        instructions = work_.instructions;
      }
    }
    block_ = block;
    work_.instructions = instructions;
  }
  void atom(bool taken) { atoms(taken ? 1 : 0, 1); }
  /// Runs to the next waypoint, which is taken and leads to `target`.
  [[gnu::always_inline]] void branch_to(Place target) {
    const Block& block = *block_;
    const bool returns = block.shortcut == Block::Shortcut::function_return;
    if (!returns && (block.shortcut != Block::Shortcut::indirect_call || target == block.after())) {
      leave_block_for(target);
      return;
    }
    const std::uint64_t instructions = work_.instructions + block.instructions;
    Block* next = code_.at(target);
    block_ = returns ? add_return(block, next, instructions) : add_call(block, next, instructions);
    work_.instructions = instructions;
  }
  /// Runs, past any waypoints, until `address` is reached or passed. It is not itself run.
  void run_to(std::uint64_t address);
  /// Runs one range up to `limit`. Its last instruction counts as a waypoint, `taken` or not.
  void run(const WalkLimit& limit, bool taken);
  /// So many instructions ran, by an unknown way. The Flow is then lost.
  void run_unseen(std::uint64_t instructions);

  /// The next instruction, if it is known.
  [[nodiscard]] std::optional<Place> place() const;
  [[nodiscard]] bool awaits_target() const { return block_ == &awaiting_; }
  /// Takes an awaited target from the return stack, if that is in use. Running does so by itself.
  void pop_target();
  void clear_return_stack() { returns_.clear(); }
  /// The Flow is lost, with no gap to show for it.
  void forget_place();
  /// The code of the current context, to look ahead in.
  [[nodiscard]] BlockCache& code() { return code_; }

  // What happens on the way.

  /// Taken after the instructions so far. `return_address` is by default the next instruction. The
  /// Flow is then lost until `go_to` names the handler.
  void exception(std::uint32_t number, std::string_view name,
                 std::optional<std::uint64_t> return_address = std::nullopt);
  /// Adds nothing if the last instruction was itself known to be an exception return.
  void exception_return();
  [[nodiscard]] const Context& context() const { return context_; }
  /// Holds from the next instruction on. Only a change is recorded.
  void set_context(Context context);

  // Time.

  /// The shared counter, after the instructions and events so far. Whether one is reported must
  /// depend on the packets alone, and not on the code.
  void timestamp(const Timestamp& timestamp);
  /// Cycles since the last count. Report them before the atom or event that they lead up to.
  void add_cycles(std::uint64_t cycles) { work_.cycles += cycles; }
  /// The counter's rate, for a protocol that sends it.
  void frequency(std::uint64_t hertz) { add(Step::Kind::frequency, 0, hertz); }
  /// For a protocol that counts cycles only now and then: the steps of one packet follow, which
  /// happened at most `lag` cycles before the count so far, if that is known.
  void report(std::optional<std::uint64_t> lag) {
    add(Step::Kind::report, 0, lag.value_or(0)).flag = lag.has_value();
  }

  // Events of a protocol's own, such as ITM's.

  /// Adds an event of a class that is never destroyed, and returns its slots to fill. With
  /// `at_timestamp` its time is exactly the last timestamp; otherwise it lies before the next.
  [[nodiscard]] Slot* event(const EventClass& type, bool at_timestamp = false);
  /// Where the text and the items of such an event go.
  [[nodiscard]] Batch& event_values() { return tape_->events; }

  // Losses. `at` points into the bytes that are being decoded, or is null.

  /// The Flow is lost and its return stack empty. Before the first instruction, tracing that was
  /// off leaves no gap.
  void gap(Break reason, const std::uint8_t* at = nullptr);
  /// A packet is malformed. The Flow is lost, and the bytes `skipped` next count as part of this.
  void damage(const std::uint8_t* at, std::string_view cause);
  /// The same, where `bytes` are passed over at once.
  void skip_damage(Bytes bytes, std::string_view cause);
  /// Bytes that were passed over in search of a synchronisation packet.
  void skipped(Bytes bytes);

  // For whoever drives the decoder.

  /// A taken branch whose target is not known yet.
  struct Departure {
    Purpose purpose = Purpose::jump;
    FunctionId function = no_function;
    std::uint64_t from = 0;
    Place after;

    bool operator==(const Departure&) const = default;
  };

  /// Flows in one state make the same steps of the same packets.
  struct State {
    std::optional<Place> place;
    std::optional<Departure> departure;
    std::vector<Place> returns;
    bool has_all_returns = false;
    Context context;
    bool has_just_returned = false;
    std::uint64_t host_time = 0;

    bool operator==(const State&) const = default;
  };

  [[nodiscard]] State state() const;
  /// As new, but for the cached code.
  void reset();
  /// Until `end_tape`, the decoder reads from `piece`, and steps are added to `tape`.
  void begin_tape(Tape& tape, const Piece& piece);
  void end_tape();
  /// The stream ends in the middle of a packet.
  void unfinished(Bytes packet);

private:
  // The usual calls and returns. These return the next block, and get the count of instructions
  // from a register: reading it back from `work_` just after it is stored would stall.

  [[gnu::always_inline]] Block* take_shortcut(const Block& block, std::uint64_t instructions) {
    if (block.shortcut == Block::Shortcut::call) {
      return add_call(block, block.next[1], instructions);
    }
    const bool returns = block.shortcut == Block::Shortcut::function_return &&
                         return_stack_ == ReturnStack::on_atom && !returns_.empty();
    return returns ? add_return(block, returns_.pop(), instructions) : nullptr;
  }
  [[gnu::always_inline]] Block* add_call(const Block& block, Block* callee,
                                         std::uint64_t instructions) {
    returns_.push(block.next[0]);
    *tape_->steps.extend(1) = {.kind = Step::Kind::call,
                               .number = callee->function,
                               .address = callee->start.address,
                               .other = block.end,
                               .work = {instructions, work_.cycles}};
    return callee;
  }
  [[gnu::always_inline]] Block* add_return(const Block& block, Block* target,
                                           std::uint64_t instructions) {
    *tape_->steps.extend(1) = {.kind = Step::Kind::function_return,
                               .number = block.last_function,
                               .address = target->start.address,
                               .other = block.last_address(),
                               .work = {instructions, work_.cycles}};
    return target;
  }

  void leave_block(bool taken);
  void leave_block_for(Place target);
  [[nodiscard]] Task find_task(const Context& context);
  void relink(bool clears_code);
  bool is_ready();
  bool execute(const Block& block, bool taken);
  void follow(Block& block, bool taken);
  void depart(Block& block);
  void arrive(Block* target);
  void call(const Block& callee, Place after);
  void forget_way();
  void pass_over(std::uint64_t instructions = 0);
  void lose(Break reason, std::uint64_t address, const std::uint8_t* at = nullptr);
  [[nodiscard]] std::uint64_t file_offset(const std::uint8_t* at) const;
  [[nodiscard]] std::uint32_t add_name(std::string_view name);

  Step& add(Step::Kind kind, std::uint32_t number = 0, std::uint64_t address = 0,
            std::uint64_t other = 0) {
    return *tape_->steps.extend(1) = {kind, false, Isa::other, number, address, other, work_};
  }

  Block* block_ = &lost_;
  Work work_{};
  Tape* tape_ = nullptr;
  Record record_;
  ReturnStack return_stack_;
  Departure departure_;
  ReturnAddresses returns_;
  Context context_;
  /// `work_.instructions` at the last exception return that was found in the code.
  std::optional<std::uint64_t> returned_at_;
  const Piece* piece_ = nullptr;
  const Hosting* hosting_;
  std::uint64_t host_time_ = 0;                      ///< Of the last timestamp, if those convert.
  Processes::Instant task_ends_ = Processes::never;  ///< When the task's memory next changes.
  BlockCache code_;
  Block lost_;
  Block awaiting_;
};

}  // namespace tracebraid::coresight
