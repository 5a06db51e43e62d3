#include "formats/ctf/decode/machine.hpp"

#include <algorithm>
#include <cstring>

#include "formats/ctf/decode/scalars.hpp"
#include "formats/ctf/limits.hpp"

namespace tracebraid::ctf {

inline Fault Machine::require(Uint128 bits) {
  if (position + bits <= limit_) [[likely]] {
    return Fault::none;
  }
  return fail(Fault::out_of_data,
              static_cast<std::uint64_t>(std::min<Uint128>(position + bits, ~std::uint64_t{0})));
}

inline std::uint64_t Machine::length_of(const Instruction& instruction) const {
  return instruction.source == no_register ? instruction.size : registers_[instruction.source];
}

[[gnu::always_inline]] inline Slot Machine::scalar(const Instruction& instruction,
                                                   std::uint64_t run_start) const {
  if (instruction.scalar.shape == Shape::varint) [[unlikely]] {
    return varint_.value;
  }
  const std::uint64_t bit = run_start + instruction.size;
  return read_scalar(byte_at(bit), bit % 8, instruction.scalar);
}

inline void Machine::set_time(const Instruction& instruction, std::uint64_t value) {
  const unsigned bits =
      instruction.scalar.shape == Shape::varint ? varint_.bits : instruction.scalar.bits;
  if (time.bits > bits) [[unlikely]] {  // A second, shorter timestamp refines the first.
    time.value += (value - time.value) & low_bits(bits);
  } else {
    time = {value, bits};
  }
}

inline Fault Machine::select(const Instruction& instruction, const Instruction*& next) {
  const std::uint64_t selector = registers_[instruction.source];
  for (const Branch& branch :
       std::span(code_->branches).subspan(instruction.first, instruction.count)) {
    if (selector - branch.first <= branch.extent) {
      next = &code_->instructions[branch.next];
      return Fault::none;
    }
  }
  return fail(Fault::no_such_arm, selector);
}

[[gnu::noinline]] Fault Machine::varint(const Instruction& instruction) {
  constexpr unsigned most_bits = 70;
  position = aligned_for(instruction, position);
  Uint128 value = 0;
  for (unsigned bits = 7; bits <= most_bits; bits += 7) {
    if (const Fault fault = require(8); fault != Fault::none) {
      return fault;
    }
    const std::uint8_t byte = *byte_at(position);
    position += 8;
    value |= Uint128{byte & 0x7FU} << (bits - 7);
    if (byte < 0x80) {
      const bool is_signed = instruction.scalar.is_signed;
      if (is_signed && byte >= 0x40) {
        value |= ~Uint128{0} << bits;
      }
      varint_ = {static_cast<std::uint64_t>(value), std::min(bits, 64U)};
      const bool fits = (value + (is_signed ? Uint128{1} << 63U : 0)) >> 64U == 0;
      return fits ? Fault::none : Fault::wide_varint;
    }
  }
  return Fault::wide_varint;
}

template <Values Wanted>
inline Fault Machine::terminated_text(const Instruction& instruction, Slot& slot, Batch& batch) {
  position = aligned_for(instruction, position);
  if (const Fault fault = require(8); fault != Fault::none) {
    return fault;
  }
  const Bytes rest(byte_at(position), (limit_ - position) / 8);
  std::size_t length = 0;
  if (instruction.encoding == Encoding::utf8) [[likely]] {
    slot = Wanted == Values::keep ? store_until_nul(batch, rest.data(), rest.size())
                                  : pack(0, length_until_nul(rest.data(), rest.size()));
    length = count_of(slot) + std::size_t{1};
  } else {
    length = wide_text_length(rest, instruction.encoding);
    slot = store_wide_text(batch, rest.first(length), instruction.encoding);
    length += code_unit_size(instruction.encoding);
  }
  position += 8 * length;
  return require(0);
}

template <Values Wanted>
inline Fault Machine::sized_bytes(const Instruction& instruction, Slot& slot, Batch& batch) {
  position = aligned_for(instruction, position);
  const std::uint64_t length = length_of(instruction);
  if (const Fault fault = require(Uint128{length} * 8); fault != Fault::none) {
    return fault;
  }
  const Bytes bytes(byte_at(position), length);
  position += 8 * length;
  if (instruction.op == Op::blob) {
    slot = Wanted == Values::keep ? batch.store(as_text(bytes)) : 0;
  } else if (instruction.encoding == Encoding::utf8) {
    slot = Wanted == Values::keep ? store_until_nul(batch, bytes.data(), length) : 0;
  } else {
    const std::size_t used = wide_text_length(bytes, instruction.encoding);
    if (used != length && length - used < code_unit_size(instruction.encoding)) {
      return fail(Fault::odd_text, length);
    }
    slot = store_wide_text(batch, bytes.first(used), instruction.encoding);
  }
  return Fault::none;
}

template <Values Wanted>
inline Fault Machine::scalars(const Instruction& instruction, std::size_t frame, Batch& batch) {
  position = aligned_for(instruction, position);
  const std::uint64_t count = length_of(instruction);
  const Scalar element = instruction.scalar;
  const std::uint64_t stride = instruction.stride;
  const Uint128 bits = count == 0 ? 0 : Uint128{count - 1} * stride + element.bits;
  if (const Fault fault = require(bits); fault != Fault::none) {
    return fault;
  }
  if (batch.slots.size() - outer_frame_ + count > max_event_values) {
    return Fault::too_large;
  }
  batch.slots[frame + instruction.target] = pack(batch.slots.size(), count);
  Slot* const items = batch.slots.extend(count);
  const std::uint8_t* const data = byte_at(position);
  if constexpr (Wanted == Values::skip) {
    // The slots still count towards the limit of one event.
  } else if (element.is_plain() && (position | stride) % 8 == 0) {
    const std::uint64_t mask = low_bits(element.bits);
    const std::uint64_t sign = element.sign_bit();
    for (std::uint64_t index = 0; index < count; ++index) {
      items[index] = load_integer(data + index * (stride / 8), mask, sign);
    }
  } else {
    for (std::uint64_t index = 0, bit = position % 8; index < count; ++index, bit += stride) {
      items[index] = read_scalar(data + bit / 8, bit % 8, element);
    }
  }
  position += static_cast<std::uint64_t>(bits);
  return Fault::none;
}

[[gnu::noinline]] Fault Machine::array(const Instruction& instruction, std::size_t frame,
                                       Batch& batch) {
  position = aligned_for(instruction, position);
  const std::uint64_t count = length_of(instruction);
  if (const Fault fault = require(Uint128{count} * instruction.stride); fault != Fault::none) {
    return fault;
  }
  // An element's frame begins with its own value, which then joins its neighbours.
  const Uint128 slots = Uint128{count} * (instruction.count + 1);
  if (batch.slots.size() - outer_frame_ + slots > max_event_values) {
    return Fault::too_large;
  }
  const std::size_t items = batch.slots.size();
  batch.slots[frame + instruction.target] = pack(items, count);
  batch.slots.extend(static_cast<std::size_t>(slots));
  for (std::uint64_t index = 0; index < count; ++index) {
    const std::size_t element = items + count + index * instruction.count;
    const std::uint64_t before = position;
    if (const Fault fault = execute<Values::keep>(&instruction + 1, element, batch);
        fault != Fault::none) {
      return fault;
    }
    if (position == before && ++empty_elements_ > max_empty_elements) {
      return Fault::too_large;
    }
    batch.slots[items + index] = batch.slots[element];
  }
  return Fault::none;
}

// Flattened, because a call to `step` costs as much as the short string that it reads.
template <Values Wanted>
[[gnu::flatten]] void Machine::run_burst_as(const StreamProgram& stream, Burst& burst,
                                            Batch& batch) {
  // Copies, which the compiler knows that no slot can alias.
  const UsualHeader header = *stream.usual_header;
  const Burst shared = burst;
  const std::span<const EventProgram* const> events = stream.events_by_small_id;
  const std::size_t packet_fields = Wanted == Values::keep ? stream.packet_fields.fields.size() : 0;
  const std::uint64_t counter_mask = low_bits(shared.counter_bits);
  std::uint64_t now = shared.time;
  std::uint64_t end_of_last = position;
  do {
    std::uint64_t id = 0;
    if (!read_usual(header, id) || id >= events.size() || events[id] == nullptr) [[unlikely]] {
      break;
    }
    const std::uint64_t time_mask = low_bits(time.bits) & counter_mask;
    const std::uint64_t elapsed = (time.value - now) & time_mask;
    if (elapsed > time_mask / 2 || elapsed > shared.latest - now ||
        (time.value == 0 && elapsed != 0)) [[unlikely]] {
      break;
    }
    const EventProgram& event = *events[id];
    const std::size_t frame = batch.slots.size();
    if (run<Wanted>(event.body, batch) != Fault::none) [[unlikely]] {
      batch.slots.truncate(frame);
      break;
    }
    Slot* const slots = batch.slots.data();
    for (std::size_t field = 0; field < packet_fields; ++field) {
      slots[frame + field] = slots[shared.packet_slot + field];
    }
    now += elapsed;
    end_of_last = position;
    batch.rows.push_back({&event.type, Reading{now}, no_time, 0, shared.clock, shared.stream,
                          static_cast<std::uint32_t>(frame)});
  } while (batch.size_in_bytes() <= shared.batch_bytes);
  position = end_of_last;
  burst.time = now;
}

void Machine::run_burst(const StreamProgram& stream, Burst& burst, Batch& batch) {
  if (burst.values == Values::keep) {
    run_burst_as<Values::keep>(stream, burst, batch);
  } else {
    run_burst_as<Values::skip>(stream, burst, batch);
  }
}

template <Values Wanted>
Fault Machine::step(const Instruction*& next, std::size_t frame, std::uint64_t run_start,
                    Batch& batch) {
  const Instruction& instruction = *next++;
  const auto slot = [&]() -> Slot& { return batch.slots[frame + instruction.target]; };
  switch (instruction.op) {
    case Op::value: slot() = Wanted == Values::keep ? scalar(instruction, run_start) : 0; break;
    case Op::save: registers_[instruction.target] = scalar(instruction, run_start); break;
    case Op::time: set_time(instruction, scalar(instruction, run_start)); break;
    case Op::link: slot() = pack(frame + instruction.first, instruction.count); break;
    case Op::varint: return varint(instruction);
    case Op::terminated_text: return terminated_text<Wanted>(instruction, slot(), batch);
    case Op::sized_text:
    case Op::blob: return sized_bytes<Wanted>(instruction, slot(), batch);
    case Op::scalars: return scalars<Wanted>(instruction, frame, batch);
    case Op::array:
      next = &code_->instructions[instruction.next];
      return array(instruction, frame, batch);
    case Op::select: return select(instruction, next);
    case Op::jump: next = &code_->instructions[instruction.next]; break;
    case Op::byte_boundary:
      position = aligned_for(instruction, position);
      return position % 8 == 0 ? Fault::none : Fault::split_byte;
    case Op::run:
    case Op::end: break;
  }
  return Fault::none;
}

template Fault Machine::step<Values::keep>(const Instruction*&, std::size_t, std::uint64_t, Batch&);

}  // namespace tracebraid::ctf
