#include "match/rules/byte_slice.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tracebraid::match {

std::optional<ByteSlice> ByteSlice::take_from(std::string_view& name) {
  const std::size_t open = name.rfind('[');
  const std::size_t close = name.rfind(']');
  if (open == name.npos || close == name.npos || close < open) {
    return std::nullopt;
  }
  const std::string_view order = name.substr(close + 1);
  const std::vector<std::string_view> ends = split(name.substr(open + 1, close - open - 1), ':');
  const std::optional<std::uint64_t> first = parse_unsigned(ends.front());
  ByteSlice slice;
  slice.is_prefix_ = ends.front().empty();
  slice.is_little_endian_ = order == "le";
  slice.begin_ = first.value_or(0);
  slice.end_ = ends.size() == 1 ? slice.begin_ + 1 : parse_unsigned(ends.back()).value_or(0);
  if (ends.size() > 2 || !(first || (slice.is_prefix_ && ends.size() == 2)) ||
      slice.end_ <= slice.begin_ || !(order.empty() || order == "le" || order == "be")) {
    return std::nullopt;
  }
  name = name.substr(0, open);
  return slice;
}

std::optional<std::string> ByteSlice::bytes_of(ValueRef value) const {
  const bool is_array = value.kind() == Kind::array && value.type().element->bits == 8;
  const std::uint64_t size = is_array              ? value.size()
                             : value.holds_bytes() ? value.text().size()
                                                   : 0;
  if (!(is_array || value.holds_bytes()) || (size < end_ && !is_prefix_)) {
    return std::nullopt;
  }
  if (!is_array) {
    return std::string(value.text().substr(begin_, end_ - begin_));
  }
  std::string bytes;
  for (std::uint64_t i = begin_; i < std::min(size, end_); ++i) {
    bytes += static_cast<char>(value[static_cast<std::uint32_t>(i)].as_unsigned());
  }
  return bytes;
}

std::optional<std::uint64_t> ByteSlice::number_of(std::string_view bytes) const {
  if (is_prefix_ || bytes.size() > sizeof(std::uint64_t)) {
    return std::nullopt;
  }
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    number = number << 8U |
             static_cast<std::uint8_t>(bytes[is_little_endian_ ? bytes.size() - 1 - i : i]);
  }
  return number;
}

}  // namespace tracebraid::match
