#include "tracepoints/tracepoint.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace tracebraid {

void TracedKernel::add_strings(std::string_view printk_formats) {
  // 0xffffffff81c5b8a3 : "Rescheduling interrupts"
  constexpr std::string_view separator = " : \"";
  for (const std::string_view line : split(printk_formats, '\n')) {
    const std::size_t end = line.find(separator);
    const std::optional<std::uint64_t> address = parse_unsigned(line.substr(0, end));
    if (address && end != std::string_view::npos && line.size() > end + separator.size()) {
      const std::string_view quoted = line.substr(end + separator.size());
      strings.emplace(*address, quoted.substr(0, quoted.size() - 1));
    }
  }
}

inline std::uint64_t Tracepoint::integer_at(const std::uint8_t* at, unsigned size,
                                            bool is_signed) const {
  std::uint64_t value = size == 4   ? load_little<std::uint32_t>(at)
                        : size == 8 ? load_little<std::uint64_t>(at)
                        : size == 2 ? load_little<std::uint16_t>(at)
                                    : *at;
  if (kernel_->is_big_endian) {
    value = __builtin_bswap64(value) >> (64 - 8 * size);
  }
  return is_signed ? static_cast<std::uint64_t>(sign_extend(value, 8 * size)) : value;
}

inline std::optional<Bytes> Tracepoint::bytes_of(const Place& place, Bytes record) const {
  std::size_t start = place.offset;
  std::size_t size = place.size;
  if (start + size > record.size()) [[unlikely]] {
    return std::nullopt;
  }
  if (place.extent == Place::Extent::rest) {
    size = record.size() - start;
  } else if (place.extent != Place::Extent::fixed) {
    const std::uint64_t location = integer_at(&record[start], place.size, false);
    start = (location & 0xFFFFU) + (place.extent == Place::Extent::relative ? start + size : 0);
    size = location >> 16U;
  }
  return start + size <= record.size() ? std::optional(record.subspan(start, size)) : std::nullopt;
}

Slot Tracepoint::name_address(const Place& place, std::uint64_t address, Batch& batch) const {
  if (place.value == Place::Value::function) {
    if (const Function* function = kernel_->symbols->function_at(address)) {
      return batch.store(function->name);
    }
  } else if (const auto found = kernel_->strings.find(address); found != kernel_->strings.end()) {
    return batch.store(found->second);
  }
  return batch.store(fmt::format("{:#x}", address));
}

inline Slot Tracepoint::value_of(const Place& place, Bytes bytes, Batch& batch) const {
  switch (place.value) {
    case Place::Value::integer: return integer_at(bytes.data(), place.item_size, place.is_signed);
    case Place::Value::text:
      return batch.store(as_text(bytes).substr(0, as_text(bytes).find('\0')));
    case Place::Value::blob: return batch.store(as_text(bytes));
    case Place::Value::integers: {
      const std::size_t count = bytes.size() / place.item_size;
      Slot* items = batch.slots.extend(count);
      for (std::size_t index = 0; index < count; ++index) {
        items[index] =
            integer_at(&bytes[index * place.item_size], place.item_size, place.is_signed);
      }
      return pack(batch.slots.size() - count, count);
    }
    default: return name_address(place, integer_at(bytes.data(), place.item_size, false), batch);
  }
}

bool Tracepoint::read(Bytes record, Batch& batch, std::size_t first_slot) const {
  bool is_whole = true;
  for (const Place& place : places_) {
    const std::optional<Bytes> bytes = bytes_of(place, record);
    const Slot value = bytes ? value_of(place, *bytes, batch) : 0;
    batch.slots[first_slot++] = value;
    is_whole = is_whole && bytes;
  }
  return is_whole;
}

}  // namespace tracebraid
