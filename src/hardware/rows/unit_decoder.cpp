#include "hardware/rows/unit_decoder.hpp"

#include <utility>

#include "base/cache/packing.hpp"
#include "base/text.hpp"
#include "hardware/rows/call_stacks.hpp"
#include "hardware/rows/loss_log.hpp"
#include "hardware/rows/row_writer.hpp"

namespace tracebraid::coresight {
namespace {

struct CheckpointLinks {
  /// A stack's capacity decides when those of other contexts are dropped.
  static void pack(auto& out, const Buffer<Activation>& stack) {
    out(stack.capacity(), std::span(stack.begin(), stack.end()));
  }
  static void unpack(auto& in, Buffer<Activation>& stack) {
    const auto capacity = in.template next<std::uint32_t>();
    const auto activations = in.template next<std::vector<Activation>>();
    static_cast<void>(stack.room(capacity));
    stack.append(activations.data(), activations.size());
  }

  static void pack(auto& out, const Diagnostics& found) { out(found.problems()); }
  static void unpack(auto& in, Diagnostics& found) {
    found.report_all(in.template next<std::vector<Problem>>());
  }
};

class UnitDecoder final : public UnitRows {
public:
  UnitDecoder(const PlacedUnit& placed, const DecodeSettings& settings, CallStacks& stacks,
              Checkpoints* checkpoints, Diagnostics& diagnostics)
      : settings_(settings),
        memory_(placed.unit.memory),
        tapes_(placed.unit, placed.timing,
               settings.detail == Detail::calls ? Flow::Record::calls : Flow::Record::ranges,
               settings.read_ahead),
        code_(memory_, placed.unit.traits.flow.blocks),
        rows_(placed.unit, placed.stream, settings.origins, code_),
        stacks_(stacks),
        checkpoints_(checkpoints),
        losses_(placed.unit, diagnostics),
        diagnostics_(diagnostics),
        is_hosted_(placed.unit.hosting.has_value()) {
    if (checkpoints_ != nullptr) {
      tapes_.find_entries(checkpoints_->first_wanted(), checkpoints_->spacing());
    }
  }

  std::optional<Reading> take_turn(Batch& batch, Reading limit) override {
    const std::optional<Reading> reached = add_rows(batch, limit);
    batch.instructions += instructions_ - std::exchange(counted_instructions_, instructions_);
    return reached;
  }

  bool resume(const Checkpoint& checkpoint) override {
    if (!cache::unpack(checkpoint.state, CheckpointLinks(), *this)) {
      return false;
    }
    tapes_.enter(checkpoint.entry);
    code_.select(rows_.context());
    losses_.report_again();
    return true;
  }

  /// Its state between two tapes.
  static auto members(auto& self) {
    return std::tie(self.tapes_, self.rows_, self.stacks_, self.losses_, self.held_,
                    self.unfollowed_, self.bytes_, self.instructions_, self.lacks_code_,
                    self.is_holding_, self.has_begun_, self.awaits_handler_, self.is_context_shown_,
                    self.is_timestamp_trusted_);
  }

private:
  std::optional<Reading> add_rows(Batch& batch, Reading limit) {
    const std::size_t rows_before = batch.rows.size();
    const std::size_t most_bytes = batch.size_in_bytes() + settings_.batch_bytes;
    rows_.begin_batch(batch);
    if (is_hosted_) {
      stacks_.select(rows_.context());
    }
    while (batch.rows.size() == rows_before || batch.size_in_bytes() <= most_bytes) {
      if (is_holding_ && held_.moment.reading > limit) {
        return held_.moment.reading;
      }
      if (step_ != end_) {
        take_steps(most_bytes - std::min(batch.size_in_bytes(), most_bytes));
      } else if ((tape_ = tapes_.next()) != nullptr) {
        step_ = tape_->steps.begin();
        end_ = tape_->steps.end();
        // With or without an index, so that a window ends with the same batch either way.
        const bool ends_batch = tape_->begins_piece && !is_hosted_ && !batch.rows.empty() &&
                                batch.size_in_bytes() >= settings_.batch_bytes / 4;
        if (ends_batch && tape_->entry && checkpoints_->wants(*tape_->entry)) {
          add_checkpoint();
        }
        bytes_ += tape_->bytes;
        if (ends_batch) {
          break;
        }
      } else {
        instructions_ = tapes_.work_before_tape().instructions;
        losses_.finish(bytes_);
        rows_.places().report(diagnostics_);
        release();
        tell_unfollowed(tapes_.at({}));
        return std::nullopt;
      }
    }
    return batch.rows.back().reading;
  }

  void add_checkpoint() {
    Diagnostics of_dwarf;  // They are reported at the end, by whoever has met them.
    rows_.places().report(of_dwarf);
    if (of_dwarf.problems().empty()) {
      cache::Packer<CheckpointLinks> state;
      state(*this);
      checkpoints_->add(
          {*tape_->entry, tapes_.epoch(), tapes_.at({}).reading, std::string(state.bytes())});
    }
  }

  /// What is not made into rows until the next step shows that it is whole. A context comes in
  /// several packets, and the extent of damage is known only at its end.
  struct Held {
    Moment moment;
    std::uint64_t instructions = 0;
    std::optional<Context> context;
    std::optional<std::uint64_t> resumed_at;
  };

  void take_steps(std::size_t room) {
    if (!is_holding_ && settings_.detail == Detail::calls && settings_.origins == Origins::none) {
      const std::size_t taken =
          rows_.calls_and_returns({step_, end_}, tapes_.interval(), stacks_, room);
      step_ += taken;
      if (taken != 0) {
        reach(step_[-1]);
        return;
      }
    }
    reach(*step_);
    step_ += take(*step_) ? 1 : 0;
  }

  void reach(const Step& step) {
    instructions_ = tapes_.work_before_tape().instructions + step.work.instructions;
  }

  /// Returns false if the step must come again.
  bool take(const Step& step) {
    if (step.kind == Step::Kind::unfollowed) {
      (lacks_code_ ? unfollowed_.steps_without_code : unfollowed_.steps_lost) += step.address;
      unfollowed_.instructions += step.other;
      return true;
    }
    if (step.kind == Step::Kind::progress) {
      tapes_.pass(step);
      return true;
    }
    if (hold(step)) {
      return true;
    }
    if (is_holding_) {
      release();
      return false;
    }
    const Moment now = tapes_.at(step.work);
    switch (step.kind) {
      case Step::Kind::call:
        rows_.call(now, stacks_.call(step.number, step.address, step.other), step.other);
        break;
      case Step::Kind::function_return: rows_.function_return(now, leave(step)); break;
      case Step::Kind::tail_call:
        rows_.call(now, stacks_.tail_call(step.number, step.address));
        break;
      case Step::Kind::jump: take_jump(step, now); break;
      case Step::Kind::range: return take_range(step, now);
      case Step::Kind::exception: take_exception(step, now); break;
      case Step::Kind::exception_return:
        stacks_.leave_exception();
        rows_.exception_return(now, stacks_.depth());
        break;
      case Step::Kind::timestamp: take_timestamp(step, now); break;
      case Step::Kind::gap: take_gap(step, now); break;
      case Step::Kind::report: tapes_.pass(step); break;
      case Step::Kind::event:
        rows_.copy(step.flag && is_timestamp_trusted_ ? tapes_.last_timestamp() : now,
                   tape_->events.rows[step.other], tape_->events);
        has_begun_ = true;
        break;
      default: break;
    }
    return true;
  }

  bool hold(const Step& step) {
    const bool is_loss = step.kind == Step::Kind::damage || step.kind == Step::Kind::skipped;
    if (!is_loss && step.kind != Step::Kind::context && step.kind != Step::Kind::resume) {
      return false;
    }
    const std::uint64_t instructions = (tapes_.work_before_tape() + step.work).instructions;
    if (step.kind == Step::Kind::damage || instructions != held_.instructions ||
        (step.kind == Step::Kind::resume && held_.resumed_at)) {
      release();
    }
    if (!std::exchange(is_holding_, true)) {
      held_ = {tapes_.at(step.work), instructions};
    } else if (is_hosted_ && held_.context == Context()) {
      held_.moment = tapes_.at(step.work);  // That context ended a fragment, and this begins one.
    }
    if (step.kind == Step::Kind::context) {
      held_.context = tape_->contexts[step.other];
    } else if (step.kind == Step::Kind::resume) {
      held_.resumed_at = step.address;
    } else if (step.kind == Step::Kind::skipped) {
      losses_.skip(step);
    } else {
      losses_.damage(step, tape_->names[step.address]);
      tapes_.pass(step);
    }
    return true;
  }

  void release() {
    if (!std::exchange(is_holding_, false)) {
      return;
    }
    if (losses_.is_in_stretch()) {
      const Problem loss = losses_.end_stretch();
      if (loss.severity != Severity::note) {
        rows_.gap(held_.moment, {.reason = loss.cause, .lost_bytes = loss.lost_bytes});
        unfollowed_.damaged_bytes += loss.lost_bytes;
        lacks_code_ = false;
        stacks_.clear();
        is_context_shown_ = false;
      }
    }
    if (held_.context && (*held_.context != rows_.context() || !is_context_shown_)) {
      change_context(*held_.context);
    }
    if (held_.resumed_at) {
      resume(*held_.resumed_at);
    }
  }

  void change_context(const Context& context) {
    Context remapped = rows_.context();
    if (remapped.task && context.task) {
      remapped.task->layout.mappings = context.task->layout.mappings;
    }
    const bool is_news = !is_context_shown_ || remapped != context;
    rows_.set_context(context);
    stacks_.select(context);
    code_.select(context);
    is_context_shown_ = context != Context();
    if (is_context_shown_ && is_news) {
      rows_.context(held_.moment, stacks_.depth());
    }
  }

  /// Coming back from code that was not traced, or not followed, to where a call was made.
  void resume(std::uint64_t address) {
    has_begun_ = true;
    lacks_code_ = false;
    tell_unfollowed(held_.moment);
    if (std::exchange(awaits_handler_, false)) {
      return;
    }
    const Activation* left = stacks_.leave_to(address, true);
    if (left != nullptr && left->is_exception) {
      rows_.exception_return(held_.moment, left->depth);
    } else if (left != nullptr) {
      rows_.function_return(held_.moment, *left);
    }
  }

  /// A return may skip functions, as longjmp does, and its call may not be in the trace.
  const Activation& leave(const Step& step) {
    const Activation* left = stacks_.leave_to(step.address, false);
    left = left != nullptr ? left : stacks_.leave_into(code_.function_at(step.address));
    if (left != nullptr) {
      return *left;
    }
    // Only the context that it ran in tells where a mapped function was.
    const Memory::Named named = code_.named_at(step.other);
    return unseen_ = {.entry = step.number == no_function ? step.other
                               : step.number == named.function
                                   ? named.entry
                                   : memory_.function(step.number).address,
                      .function = step.number,
                      .depth = stacks_.depth()};
  }

  void take_exception(const Step& step, Moment now) {
    const std::string& name = tape_->names[step.other];
    rows_.exception(now, step, name, stacks_.depth());
    if (lower_case(name).ends_with("reset")) {
      stacks_.clear();
    } else {
      stacks_.enter_exception(step.flag ? step.address : Activation::unknown);
    }
    awaits_handler_ = true;
  }

  void take_jump(const Step& step, Moment now) {
    if (const Activation* left = stacks_.leave_top(step.address)) {
      rows_.function_return(now, *left);
    } else if (step.flag) {
      rows_.call(now, stacks_.tail_call(step.number, step.address));
    }
  }

  bool take_range(const Step& step, Moment now) {
    if (settings_.detail == Detail::instructions && listed_ < step.number) {
      const Place place{step.address + listed_bytes_, step.isa};
      const unsigned size = code_.instruction_at(place).value_or(Instruction()).size;
      const Work work{step.work.instructions - (step.number - ++listed_), step.work.cycles};
      Moment moment = tapes_.at(work);
      // A cycle count is exact only for the waypoint that it leads up to.
      moment.error = moment.error == 0 && listed_ != step.number ? no_bound : moment.error;
      rows_.instruction(moment, place, size, code_.function_at(place.address));
      listed_bytes_ += size;
      return false;
    }
    listed_ = listed_bytes_ = 0;
    rows_.range(now, step, code_.function_at(step.address));
    return true;
  }

  void take_timestamp(const Step& step, Moment now) {
    is_timestamp_trusted_ = tapes_.pass(step);
    if (settings_.detail != Detail::calls) {
      rows_.timestamp(is_timestamp_trusted_ ? tapes_.last_timestamp() : now, step);
    }
  }

  void take_gap(const Step& step, Moment now) {
    tapes_.pass(step);
    awaits_handler_ = false;
    const auto reason = static_cast<Break>(step.number);
    const bool is_loss = reason == Break::overflow || reason == Break::buffer;
    if (has_begun_ || reason == Break::overflow) {
      rows_.gap(now, {.reason = losses_.gap(step, rows_.context()),
                      .kind = is_loss ? Gap::Kind::loss : Gap::Kind::untraced});
      is_context_shown_ = false;
    }
    has_begun_ = has_begun_ && reason != Break::paused;  // The next start is the same gap.
    lacks_code_ = reason == Break::missing_memory || reason == Break::wrong_image ||
                  reason == Break::missing_address || reason == Break::unknown_isa;
    unfollowed_.overflows += is_loss ? 1 : 0;
    tell_unfollowed(now);
    // Code that is filtered out or missing comes back to the same stack; lost trace may not.
    if (is_loss) {
      stacks_.clear();
    }
  }

  void tell_unfollowed(Moment now) {
    if (const Unfollowed sum = std::exchange(unfollowed_, {});
        settings_.origins == Origins::images && sum != Unfollowed()) {
      rows_.unfollowed(now, sum);
    }
  }

  DecodeSettings settings_;
  const Memory& memory_;
  TimedTapes tapes_;
  const Tape* tape_ = nullptr;
  const Step* step_ = nullptr;
  const Step* end_ = nullptr;
  BlockCache code_;
  RowWriter rows_;
  CallStacks& stacks_;
  Checkpoints* checkpoints_;
  LossLog losses_;
  Diagnostics& diagnostics_;
  Activation unseen_{};
  Held held_;
  Unfollowed unfollowed_;  ///< Since the way was last known.
  std::uint64_t bytes_ = 0;
  std::uint64_t instructions_ = 0;          ///< Up to the last step that was taken.
  std::uint64_t counted_instructions_ = 0;  ///< In this decoder's batches.
  std::uint32_t listed_ = 0;  ///< Instructions of the current range that have their row.
  std::uint32_t listed_bytes_ = 0;
  bool is_hosted_;
  bool lacks_code_ = false;
  bool is_holding_ = false;
  bool has_begun_ = false;
  bool awaits_handler_ = false;
  bool is_context_shown_ = false;
  bool is_timestamp_trusted_ = false;
};

}  // namespace

std::unique_ptr<UnitRows> make_unit_rows(const PlacedUnit& placed, const DecodeSettings& settings,
                                         CallStacks& stacks, Checkpoints* checkpoints,
                                         Diagnostics& diagnostics) {
  return std::make_unique<UnitDecoder>(placed, settings, stacks, checkpoints, diagnostics);
}

}  // namespace tracebraid::coresight
