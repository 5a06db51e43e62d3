#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/bytes.hpp"

namespace tracebraid::perf {

/// Reads fields one after the other, in the byte order of the recording machine. Past the end it
/// gives zeros and empty text, and `is_short` tells of it.
class FieldReader {
public:
  FieldReader(Bytes bytes, bool is_big_endian) : rest_(bytes), is_big_endian_(is_big_endian) {}

  [[gnu::always_inline]] std::uint8_t u8() { return integer<std::uint8_t>(); }
  [[gnu::always_inline]] std::uint16_t u16() { return integer<std::uint16_t>(); }
  [[gnu::always_inline]] std::uint32_t u32() { return integer<std::uint32_t>(); }
  [[gnu::always_inline]] std::uint64_t u64() { return integer<std::uint64_t>(); }
  [[gnu::always_inline]] std::int32_t i32() { return static_cast<std::int32_t>(u32()); }

  [[gnu::always_inline]] Bytes take(std::uint64_t size) {
    if (size > rest_.size()) [[unlikely]] {
      is_short_ = true;
      rest_ = {};
      return {};
    }
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  /// A reader of the next `count` items.
  [[gnu::always_inline]] FieldReader items(std::uint64_t count, std::uint64_t item_size) {
    return {take(count > rest_.size() ? count : count * item_size), is_big_endian_};
  }
  FieldReader part(std::uint64_t size) { return items(size, 1); }

  /// A field of `size` bytes, up to its first zero.
  std::string_view padded_text(std::uint64_t size) {
    const std::string_view field = as_text(take(size));
    return field.substr(0, field.find('\0'));
  }
  /// Text that ends with a zero, or with the bytes.
  std::string_view text() {
    return padded_text(std::min(as_text(rest_).find('\0'), rest_.size() - 1) + 1);
  }
  /// Text after its size, as the header has it.
  std::string_view sized_text() { return padded_text(u32()); }

  [[nodiscard]] Bytes rest() const { return rest_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool is_short() const { return is_short_; }
  [[nodiscard]] bool is_big_endian() const { return is_big_endian_; }

private:
  template <typename T>
  [[gnu::always_inline]] T integer() {
    const Bytes bytes = take(sizeof(T));
    return bytes.empty()    ? 0
           : is_big_endian_ ? load_big<T>(bytes.data())
                            : load_little<T>(bytes.data());
  }

  Bytes rest_;
  bool is_big_endian_;
  bool is_short_ = false;
};

}  // namespace tracebraid::perf
