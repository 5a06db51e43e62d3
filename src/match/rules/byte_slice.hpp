#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/value_ref.hpp"

namespace tracebraid::match {

/// Some bytes of a blob, a text or an array, as a key.
///
///     [2]       one byte
///     [2:4]     bytes 2 and 3 as a number, the first highest; with "le" after it, the first lowest
///     [:16]     the first 16, or all of a shorter value
class ByteSlice {
public:
  /// Takes it off the end of a key's name, if that has one.
  [[nodiscard]] static std::optional<ByteSlice> take_from(std::string_view& name);

  /// None if `value` is too short, or holds no bytes.
  [[nodiscard]] std::optional<std::string> bytes_of(ValueRef value) const;
  /// What `bytes_of` gave as a number. None unless it is a fixed range of at most eight.
  [[nodiscard]] std::optional<std::uint64_t> number_of(std::string_view bytes) const;

private:
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
  bool is_prefix_ = false;
  bool is_little_endian_ = false;
};

}  // namespace tracebraid::match
