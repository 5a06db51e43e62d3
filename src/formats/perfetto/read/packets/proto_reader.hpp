#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

// Malformed bytes are an ordinary outcome here and not an exception, because the search for the
// next packet after damage tries every offset. Code switches on whole tags, so a field of the wrong
// wire type is never taken for the field that was meant.

namespace tracebraid::perfetto::reader {

enum class Wire : std::uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

/// A field's number and wire type, as they are encoded.
using Tag = std::uint32_t;

[[nodiscard]] constexpr Tag make_tag(std::uint32_t field, Wire wire) {
  return field << 3U | static_cast<Tag>(wire);
}
[[nodiscard]] constexpr Tag varint_tag(std::uint32_t field) {
  return make_tag(field, Wire::varint);
}
[[nodiscard]] constexpr Tag fixed64_tag(std::uint32_t field) {
  return make_tag(field, Wire::fixed64);
}
[[nodiscard]] constexpr Tag bytes_tag(std::uint32_t field) { return make_tag(field, Wire::bytes); }
[[nodiscard]] constexpr std::uint32_t field_of(Tag tag) { return tag >> 3U; }
/// The tag of a repeated scalar field when it is packed.
[[nodiscard]] constexpr Tag packed(Tag tag) { return bytes_tag(field_of(tag)); }

inline constexpr std::uint64_t varint_high_bits = 0x8080'8080'8080'8080U;

/// Of a varint of up to eight bytes with zeros after it: closes the gaps that the high bits leave.
[[nodiscard, gnu::always_inline]] constexpr std::uint64_t varint_value(std::uint64_t bytes) {
  bytes = (bytes & 0x007F'007F'007F'007FU) | (bytes & 0x7F00'7F00'7F00'7F00U) >> 1U;
  bytes = (bytes & 0x0000'3FFF'0000'3FFFU) | (bytes & 0x3FFF'0000'3FFF'0000U) >> 2U;
  return (bytes & 0x0000'0000'0FFF'FFFFU) | (bytes & 0x0FFF'FFFF'0000'0000U) >> 4U;
}

/// Reads a varint and moves `at` past it. False if it is cut short or longer than ten bytes.
[[nodiscard, gnu::always_inline]] inline bool read_varint(const char*& at, const char* end,
                                                          std::uint64_t& value) {
  if (at != end && static_cast<std::uint8_t>(*at) < 0x80) [[likely]] {
    value = static_cast<std::uint8_t>(*at++);
    return true;
  }
  if (end - at >= 2 && static_cast<std::uint8_t>(at[1]) < 0x80) {
    value = (static_cast<std::uint8_t>(at[0]) & 0x7FU) | static_cast<std::uint64_t>(at[1]) << 7U;
    at += 2;
    return true;
  }
  if (end - at >= 8) {
    const auto word = load_little<std::uint64_t>(at);
    if (const std::uint64_t stops = ~word & varint_high_bits; stops != 0) [[likely]] {
      value = varint_value(word & (stops ^ (stops - 1)));
      at += std::countr_zero(stops) / 8 + 1;
      return true;
    }
  }
  value = 0;
  for (unsigned shift = 0; at != end && shift < 64; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*at++);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return true;
    }
  }
  return false;
}

/// Steps through the fields of one protobuf message.
class ProtoReader {
public:
  explicit ProtoReader(std::string_view message)
      : at_(message.data()), end_(message.data() + message.size()), start_(at_) {}

  /// False at the end of the message, and at a field that is malformed.
  [[gnu::always_inline]] bool next() {
    start_ = at_;
    std::uint64_t tag = 0;
    if (at_ == end_ || !read_varint(at_, end_, tag) || tag - 8 > 0xFFFF'FFF7U) {
      return false;
    }
    tag_ = static_cast<Tag>(tag);
    if ((tag & 5U) == 0) [[likely]] {
      return read_varint(at_, end_, value_) && (wire() == Wire::varint || skip(value_));
    }
    if (wire() == Wire::fixed64 && skip(8)) {
      value_ = load_little<std::uint64_t>(at_ - 8);
      return true;
    }
    if (wire() == Wire::fixed32 && skip(4)) {
      value_ = load_little<std::uint32_t>(at_ - 4);
      return true;
    }
    return false;
  }

  /// A quicker `next` for a guess. False, with no step taken, unless that field is next and whole.
  template <Tag Guess>
  [[gnu::always_inline]] bool next_is() {
    static_assert(Guess < 0x4000 && (Guess & 5U) == 0);
    constexpr int size = Guess < 0x80 ? 1 : 2;
    constexpr Tag encoded = size == 1 ? Guess : (Guess & 0x7FU) | 0x80U | Guess >> 7U << 8U;
    if (end_ - at_ <= size || (size == 1 ? static_cast<std::uint8_t>(*at_)
                                         : load_little<std::uint16_t>(at_)) != encoded) {
      return false;
    }
    start_ = at_;
    at_ += size;
    tag_ = Guess;
    if (read_varint(at_, end_, value_) && (wire() == Wire::varint || skip(value_))) [[likely]] {
      return true;
    }
    at_ = start_;
    return false;
  }

  /// Calls `visit()` at each field, in any order. Those that come first, as `Usual` lists them,
  /// cost half as much: a switch on `tag()` in `visit` folds away, if `visit` is always inlined.
  template <Tag... Usual, typename Visit>
  [[gnu::always_inline]] void for_each_field(Visit&& visit) {
    ((next_is<Usual>() ? visit() : void()), ...);
    while (next()) {
      visit();
    }
  }

  /// Once `next` was false: whether it stopped short of the end.
  [[nodiscard]] bool malformed() const { return start_ != end_; }

  [[nodiscard, gnu::always_inline]] Tag tag() const { return tag_; }
  [[nodiscard, gnu::always_inline]] std::uint32_t field() const { return field_of(tag_); }
  [[nodiscard, gnu::always_inline]] Wire wire() const { return static_cast<Wire>(tag_ & 7U); }

  [[nodiscard]] std::uint64_t value() const { return value_; }
  [[nodiscard]] std::uint32_t value32() const { return static_cast<std::uint32_t>(value_); }
  [[nodiscard]] std::int64_t signed_value() const { return static_cast<std::int64_t>(value_); }
  [[nodiscard]] double real() const { return std::bit_cast<double>(value_); }
  /// Only where `wire()` is `Wire::bytes`.
  [[nodiscard]] std::string_view bytes() const { return {at_ - value_, value_}; }
  /// The whole field as it is encoded.
  [[nodiscard]] std::string_view raw() const { return {start_, at_}; }

  /// Calls `visit(value)` for this scalar, or for each if they are packed as `wire`. False if the
  /// packing is malformed.
  template <typename Visit>
  [[gnu::always_inline]] bool for_each_value(Wire packed_as, Visit&& visit) const {
    if (wire() != Wire::bytes) {
      visit(value_);
      return true;
    }
    const char* at = at_ - value_;
    if (packed_as == Wire::fixed64) {
      for (; at_ - at >= 8; at += 8) {
        visit(load_little<std::uint64_t>(at));
      }
      return at == at_;
    }
    for (std::uint64_t item = 0; at != at_; visit(item)) {
      if (!read_varint(at, at_, item)) {
        return false;
      }
    }
    return true;
  }

private:
  [[gnu::always_inline]] bool skip(std::uint64_t count) {
    if (count > static_cast<std::uint64_t>(end_ - at_)) {
      return false;
    }
    at_ += count;
    return true;
  }

  const char* at_;
  const char* end_;
  const char* start_;
  std::uint64_t value_ = 0;
  Tag tag_ = 0;
};

/// The last value of a scalar field, or 0.
[[nodiscard]] inline std::uint64_t value_in(std::string_view message, Tag tag) {
  std::uint64_t value = 0;
  for (ProtoReader in(message); in.next();) {
    value = in.tag() == tag ? in.value() : value;
  }
  return value;
}

/// All values of a repeated integer field, packed or not.
[[nodiscard]] inline std::vector<std::uint64_t> values_in(std::string_view message,
                                                          std::uint32_t field) {
  std::vector<std::uint64_t> values;
  for (ProtoReader in(message); in.next();) {
    if (in.field() == field) {
      in.for_each_value(Wire::varint, [&](std::uint64_t value) { values.push_back(value); });
    }
  }
  return values;
}

/// The last value of a string or message field. Its `data()` is null if there is none.
[[nodiscard]] inline std::string_view bytes_in(std::string_view message, Tag tag) {
  std::string_view bytes;
  for (ProtoReader in(message); in.next();) {
    bytes = in.tag() == tag ? in.bytes() : bytes;
  }
  return bytes;
}

/// Whether the message's own fields parse. Nested ones are not looked at.
[[nodiscard]] inline bool is_message(std::string_view message) {
  ProtoReader in(message);
  while (in.next()) {
  }
  return !in.malformed();
}

}  // namespace tracebraid::perfetto::reader
