#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/ctf/decode/program.hpp"
#include "formats/ctf/decode/scalars.hpp"
#include "model/batch.hpp"

namespace tracebraid::ctf {

/// Why bytes do not decode.
enum class Fault : std::uint8_t {
  none,
  out_of_data,
  too_large,
  no_such_arm,
  wide_varint,
  odd_text,
  split_byte,
  empty_event,
  blank_event,
  impossible_time,
  unknown_event,
  unknown_stream,
  bad_magic,
  bad_uuid,
  bad_sizes,
};

/// A timestamp as the stream holds it: the low `bits` bits of the clock, or 0 bits for none.
struct RawTime {
  std::uint64_t value = 0;
  unsigned bits = 0;
};

/// Skipping finds the same events and the same faults, but may leave their slots unset.
enum class Values : bool { skip, keep };

/// What the rows of a stretch of ordinary events share, and where the stretch must end.
struct Burst {
  ClockIndex clock;
  std::uint32_t stream;
  std::size_t packet_slot;  ///< Where the batch has the packet's fields.
  std::size_t batch_bytes;
  unsigned counter_bits;
  std::uint64_t time;  ///< Moves on with the events.
  std::uint64_t latest;
  Values values;
};

/// Runs the routines of one trace. Positions count bits from the start of the packet.
class Machine {
public:
  /// The input must be followed by this many bytes that can be read, whatever they hold.
  static constexpr std::size_t overread = short_text_bytes;

  explicit Machine(const Code& code) : code_(&code), registers_(code.registers) {}

  /// `data` is the packet's byte number `first_byte`, and the input ends at bit `limit`.
  void set_input(const std::uint8_t* data, std::uint64_t first_byte, std::uint64_t limit) {
    data_ = data;
    first_byte_ = first_byte;
    limit_ = limit;
  }

  /// Adds the routine's frame to `batch.slots` and fills it. After a fault, the batch holds litter.
  template <Values Wanted = Values::keep>
  [[gnu::always_inline]] Fault run(Routine routine, Batch& batch) {
    const std::size_t frame = outer_frame_ = batch.slots.size();
    empty_elements_ = 0;
    batch.slots.extend(routine.frame_size);
    return execute<Wanted>(&code_->instructions[routine.entry], frame, batch);
  }

  /// Reads an event header if it has a usual form, and returns whether it had.
  [[gnu::always_inline]] bool read_usual(const UsualHeader& header, std::uint64_t& id) {
    const std::uint64_t start = (position + header.padding) & ~header.padding;
    std::uint64_t end = start + header.compact.bits;
    if (start % 8 != 0 || end > limit_) [[unlikely]] {
      return false;
    }
    const std::uint8_t* const data = byte_at(start);
    id = header.compact.id.read(data);
    if (id <= header.last_compact_id) {
      time = {header.compact.time.read(data), header.compact.time_bits};
    } else if (header.extended && id - 1 == header.last_compact_id &&
               (end = start + header.extended->bits) <= limit_) {
      id = header.extended->id.read(data);
      time = {header.extended->time.read(data), header.extended->time_bits};
    } else {
      return false;
    }
    position = end;
    return true;
  }

  /// Adds rows for as long as nothing is remarkable: each event has the usual header, lies whole in
  /// the input, and is a little later than the last. The stream must have a usual header.
  void run_burst(const StreamProgram& stream, Burst& burst, Batch& batch);

  [[nodiscard]] std::uint64_t& operator[](Role role) {
    return registers_[static_cast<std::size_t>(role)];
  }
  [[nodiscard]] std::uint64_t uuid_tail() const { return registers_[uuid_tail_register]; }

  std::uint64_t position = 0;
  RawTime time;
  /// The value at fault; after `out_of_data`, a position that the input must reach.
  std::uint64_t culprit = 0;

private:
  [[nodiscard]] const std::uint8_t* byte_at(std::uint64_t bit) const {
    return data_ + (bit / 8 - first_byte_);
  }
  Fault fail(Fault fault, std::uint64_t value) {
    culprit = value;
    return fault;
  }
  Fault require(Uint128 bits);
  [[nodiscard]] std::uint64_t length_of(const Instruction& instruction) const;
  [[nodiscard]] Slot scalar(const Instruction& instruction, std::uint64_t run_start) const;

  static std::uint64_t aligned_for(const Instruction& instruction, std::uint64_t bit) {
    return (bit + instruction.padding) & ~std::uint64_t{instruction.padding};
  }

  // Many events are a single run, and cost no call and no indirect jump.
  template <Values Wanted>
  [[gnu::always_inline]] Fault execute(const Instruction* entry, std::size_t frame, Batch& batch) {
    std::uint64_t run_start = 0;
    for (const Instruction* next = entry; next->op != Op::end;) {
      if (next->op != Op::run) {
        const Instruction* after = next;
        if (const Fault fault = step<Wanted>(after, frame, run_start, batch);
            fault != Fault::none) {
          return fault;
        }
        next = after;
        continue;
      }
      const Instruction& run = *next++;
      run_start = aligned_for(run, position);
      position = run_start + run.size;
      if (position > limit_) [[unlikely]] {
        return fail(Fault::out_of_data, position);
      }
      if constexpr (Wanted == Values::keep) {
        load_run(run, byte_at(run_start), batch.slots.data() + frame, batch);
      }
    }
    return Fault::none;
  }

  [[gnu::always_inline]] static void load_run(const Instruction& run, const std::uint8_t* data,
                                              Slot* slots, Batch& batch) {
    for (const Load& load : run.loads) {
      slots[load.target] = load_integer(data + load.byte, load.mask, load.sign);
    }
    for (const TextLoad& text : run.texts) {
      slots[text.target] = store_until_nul(batch, data + text.byte, text.size);
    }
  }

  template <Values Wanted>
  void run_burst_as(const StreamProgram& stream, Burst& burst, Batch& batch);

  /// Carries out the instruction at `next`, which is no run, and moves on.
  template <Values Wanted>
  Fault step(const Instruction*& next, std::size_t frame, std::uint64_t run_start, Batch& batch);
  void set_time(const Instruction& instruction, std::uint64_t value);
  Fault select(const Instruction& instruction, const Instruction*& next);
  Fault varint(const Instruction& instruction);
  template <Values Wanted>
  Fault terminated_text(const Instruction& instruction, Slot& slot, Batch& batch);
  template <Values Wanted>
  Fault sized_bytes(const Instruction& instruction, Slot& slot, Batch& batch);
  template <Values Wanted>
  Fault scalars(const Instruction& instruction, std::size_t frame, Batch& batch);
  Fault array(const Instruction& instruction, std::size_t frame, Batch& batch);

  const Code* code_;
  std::vector<std::uint64_t> registers_;
  const std::uint8_t* data_ = nullptr;
  std::uint64_t first_byte_ = 0;
  std::uint64_t limit_ = 0;
  RawTime varint_;
  std::size_t outer_frame_ = 0;
  std::uint64_t empty_elements_ = 0;
};

}  // namespace tracebraid::ctf
