#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "hardware/rows/call_stacks.hpp"
#include "hardware/rows/source_places.hpp"
#include "hardware/rows/unfollowed.hpp"
#include "hardware/time/timed_tapes.hpp"
#include "model/batch.hpp"
#include "model/gap.hpp"

namespace tracebraid::coresight {

/// What events tell of where their code came from. Each adds fields after those of the one before.
enum class Origins : std::uint8_t {
  none,
  lines,   ///< The file, the line and the inlined functions of calls, ranges and instructions.
  images,  ///< Also the file that holds each range, its address in that, and what gave none.
};

/// The events of program flow. Each starts with the slot of `trace_id`. All but `timestamp` then
/// have `cpu`, `pid` and `tid` if the unit has a host, and go on from their own with those of the
/// context: `vmid`, `context_id`, `security` and `hyp`.
struct FlowClasses {
  EventClass call;
  EventClass function_return;
  EventClass exception;
  EventClass exception_return;
  EventClass context;
  EventClass range;
  EventClass instruction;
  EventClass timestamp;
};

[[nodiscard]] const FlowClasses& flow_classes(const Unit& unit, Origins origins);

/// Lays one unit's events out in batches. Rows of a batch share their names and their context.
class RowWriter {
public:
  RowWriter(const Unit& unit, std::uint32_t stream, Origins origins, const BlockCache& code);

  void begin_batch(Batch& batch);
  void set_context(const Context& context);
  [[nodiscard]] const Context& context() const { return context_; }

  /// All that lasts from one batch to the next, but for what only saves time.
  static auto members(auto& self) { return std::tie(self.context_); }

  [[nodiscard]] const SourcePlaces& places() const { return places_; }

  /// `return_address` follows the calling instruction. It is not known of a tail call.
  void call(Moment moment, const Activation& entered,
            std::uint64_t return_address = Activation::unknown);
  void function_return(Moment moment, const Activation& left) {
    add_activation(classes_.function_return, moment, left);
  }
  /// Makes the rows of the calls and usual returns that `steps` begin with, which is nearly all of
  /// them, but at most `most_bytes` and one more. Returns how many. Not for rows with origins.
  std::size_t calls_and_returns(std::span<const Step> steps, const Interval& interval,
                                CallStacks& stacks, std::size_t most_bytes);
  void exception(Moment moment, const Step& step, std::string_view name, std::uint32_t depth);
  void exception_return(Moment moment, std::uint32_t depth);
  void context(Moment moment, std::uint32_t depth);
  void range(Moment moment, const Step& step, FunctionId function);
  void instruction(Moment moment, Place place, unsigned size, FunctionId function);
  void timestamp(Moment moment, const Step& step);
  void gap(Moment moment, const Gap& gap);
  void unfollowed(Moment moment, const Unfollowed& sum) {
    add_unfollowed(*batch_, stream_, moment, sum);
  }
  /// An event of a protocol's own.
  void copy(Moment moment, const Row& row, const Batch& from);

private:
  static constexpr std::size_t context_slots = 4;
  /// `trace_id`, and those of a task.
  static constexpr std::size_t most_leading_slots = 4;

  /// A function's name, if it is in the batch of this serial number.
  struct StoredName {
    std::uint64_t batch = 0;
    Slot slot = 0;
  };

  template <std::size_t LeadingSlots>
  std::size_t add_usual_rows(std::span<const Step> steps, const Interval& interval,
                             CallStacks& stacks, std::size_t most_bytes);
  template <typename... Values>
  void add(const EventClass& type, Moment moment, Values... values) {
    const auto first = static_cast<std::uint32_t>(batch_->slots.size());
    const std::array<Slot, context_slots> context = context_values_;
    Slot* slot = batch_->slots.extend(leading_slots_ + sizeof...(values) + context_slots);
    static_assert(most_leading_slots <= 1 + context_slots, "the surplus is written over");
    std::memcpy(slot, leading_values_.data(), sizeof leading_values_);
    slot += leading_slots_;
    ((*slot++ = values), ...);
    std::ranges::copy(context, slot);
    *batch_->rows.extend(1) = {&type,        moment.reading, no_time, moment.error,
                               moment.clock, stream_,        first};
  }
  void add_activation(const EventClass& type, Moment moment, const Activation& activation) {
    add(type, moment, name_of(activation.function), activation.entry, activation.depth);
  }
  /// Goes on with the row that was just added.
  void append(std::initializer_list<Slot> values) {
    std::ranges::copy(values, batch_->slots.extend(values.size()));
  }
  [[nodiscard]] SourceSlots source_of(std::uint64_t address) {
    return origins_ != Origins::none ? places_.at(address) : SourceSlots();
  }
  Slot name_of(FunctionId function) {
    return names_[function].batch == batch_serial_ ? names_[function].slot : store_name(function);
  }
  Slot store_name(FunctionId function);
  Slot store_optional(std::optional<Slot> value);
  void store_context();

  Origins origins_;
  const FlowClasses& classes_;
  SourcePlaces places_;
  const Memory& memory_;
  Slot trace_id_;
  std::size_t leading_slots_;
  std::array<Slot, most_leading_slots> leading_values_{};
  std::uint32_t stream_;
  Batch* batch_ = nullptr;
  std::uint64_t batch_serial_ = 0;
  Context context_;
  std::array<Slot, context_slots> context_values_{};
  std::vector<StoredName> names_;
  ClassCache<const EventClass*> own_classes_;
};

}  // namespace tracebraid::coresight
