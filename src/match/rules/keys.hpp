#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "match/rules/byte_slice.hpp"
#include "model/value_ref.hpp"

namespace tracebraid::match {

/// Scatters the bits of a number, one to one.
[[nodiscard]] constexpr std::uint64_t scrambled(std::uint64_t value) {
  value = (value ^ value >> 32U) * hash_multiplier + 1;
  value = (value ^ value >> 29U) * 0xD6E8FEB86659FD93U;
  return value ^ value >> 32U;
}

/// A number that equal values share, whatever their width, sign or format. An integer is its own,
/// and so is text that spells one.
[[nodiscard]] std::uint64_t key_of(ValueRef value);
[[nodiscard]] std::uint64_t key_of(std::string_view text);

/// Where the events of one class keep a key: a field, the members below it, and some of its bytes.
class KeyPath {
public:
  /// None if the class has no such field. Whether it has the members, each event tells.
  [[nodiscard]] static std::optional<KeyPath> of(const EventClass& type, std::string_view name);

  [[nodiscard]] std::optional<std::uint64_t> key(EventRef event) const;
  /// The value itself, as JSON.
  [[nodiscard]] std::optional<std::string> json(EventRef event) const;

private:
  /// A value, and the members that are still to be found in it if it is JSON.
  struct Found {
    ValueRef value;
    std::span<const std::string> members;
  };

  [[nodiscard]] std::optional<Found> descend(EventRef event) const;

  std::uint32_t slot_ = 0;
  std::vector<std::string> members_;
  std::optional<ByteSlice> slice_;
};

}  // namespace tracebraid::match
