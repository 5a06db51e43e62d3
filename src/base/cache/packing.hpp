#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/buffer.hpp"
#include "base/bytes.hpp"
#include "base/cache/members.hpp"

// Values as bytes, for the same build of the program to read back: numbers as varints, structs as
// their members, and containers as a count and their items. There are no names and no versions.
//
// What is not plain, such as a pointer, is left to the caller's `Links`, which has for it
//
//   void pack(auto& out, const T& value)     out(...) takes plain values
//   void unpack(auto& in, T& value)          in(...) fills them, and in.require(...) checks them

namespace tracebraid::cache {

struct NoLinks {};

namespace detail {

template <typename T, template <typename...> typename Template>
inline constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <typename T>
concept Wide = std::is_same_v<T, Int128> || std::is_same_v<T, Uint128>;
template <typename T>
concept Nullable = is_a<T, std::optional> || is_a<T, std::unique_ptr>;
template <typename T>
concept Tuple = requires {
  std::tuple_size<T>::value;
};
template <typename T>
concept Container = requires(T& all) {
  all.begin() != all.end();
};

}  // namespace detail

template <typename Links = NoLinks>
class Packer {
public:
  explicit Packer(Links links = {}) : links_(std::move(links)) {}

  template <typename... T>
  [[gnu::always_inline]] void operator()(const T&... values) {
    (put(values), ...);
  }

  [[nodiscard]] std::string_view bytes() const { return view(bytes_); }
  void clear() { bytes_.clear(); }

private:
  [[gnu::always_inline]] void put_varint(std::uint64_t number) {
    char* at = bytes_.room(10);
    for (; number >= 0x80; number >>= 7U) {
      *at++ = static_cast<char>(number | 0x80U);
    }
    *at++ = static_cast<char>(number);
    bytes_.commit(at);
  }

  template <typename T>
  void put(const T& value) {
    if constexpr (requires { links_.pack(*this, value); }) {
      links_.pack(*this, value);
    } else if constexpr (detail::Wide<T>) {
      (*this)(static_cast<std::uint64_t>(value), static_cast<std::uint64_t>(value >> 64U));
    } else if constexpr (std::is_enum_v<T>) {
      put(static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_same_v<T, double>) {
      put_varint(std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::is_unsigned_v<T>) {
      put_varint(value);
    } else if constexpr (std::is_integral_v<T>) {
      put_varint(static_cast<std::uint64_t>(value) << 1U ^ (value < 0 ? ~std::uint64_t{0} : 0));
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      put_varint(std::string_view(value).size());
      bytes_ << std::string_view(value);
    } else {
      put_parts(value);
    }
  }

  template <typename T>
  void put_parts(const T& value) {
    if constexpr (detail::Nullable<T>) {
      put(static_cast<bool>(value));
      if (value) {
        put(*value);
      }
    } else if constexpr (detail::is_a<T, std::variant>) {
      put_varint(value.index());
      std::visit(*this, value);
    } else if constexpr (detail::Tuple<T>) {
      std::apply(*this, value);
    } else if constexpr (detail::Container<T>) {
      put_varint(value.size());
      for (const auto& item : value) {
        put(item);
      }
    } else {
      std::apply(*this, members_of(value));
    }
  }

  Links links_;
  TextBuffer bytes_;
};

/// The bytes are not what a Packer made of such values.
struct Malformed {};

/// Its members throw Malformed. A string_view that it fills points into its bytes.
template <typename Links = NoLinks>
class Unpacker {
public:
  explicit Unpacker(std::string_view bytes, Links links = {})
      : links_(std::move(links)), rest_(bytes) {}

  template <typename... T>
  [[gnu::always_inline]] void operator()(T&... values) {
    (get(values), ...);
  }

  template <typename T>
  [[nodiscard]] T next() {
    T value{};
    get(value);
    return value;
  }

  /// Of items, each of which takes a byte at least.
  [[nodiscard]] std::size_t next_count() {
    const std::uint64_t count = get_varint();
    require(count <= rest_.size());
    return count;
  }

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

  static void require(bool is_so) {
    if (!is_so) [[unlikely]] {
      throw Malformed();
    }
  }

private:
  [[gnu::always_inline]] std::uint64_t get_varint() {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(!rest_.empty() && shift < 64);
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) {
        return number;
      }
    }
  }

  template <typename T>
  void get(T& value) {
    if constexpr (requires { links_.unpack(*this, value); }) {
      links_.unpack(*this, value);
    } else if constexpr (detail::Wide<T>) {
      const std::uint64_t low = get_varint();
      value = static_cast<T>(Uint128{get_varint()} << 64U | low);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(next<std::underlying_type_t<T>>());
    } else if constexpr (std::is_same_v<T, double>) {
      value = std::bit_cast<double>(get_varint());
    } else if constexpr (std::is_unsigned_v<T>) {
      value = static_cast<T>(get_varint());
    } else if constexpr (std::is_integral_v<T>) {
      const std::uint64_t folded = get_varint();
      value = static_cast<T>(folded >> 1U ^ (0 - (folded & 1U)));
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      const std::size_t size = next_count();
      value = rest_.substr(0, size);
      rest_.remove_prefix(size);
    } else {
      get_parts(value);
    }
  }

  template <typename T>
  void get_parts(T& value) {
    if constexpr (detail::is_a<T, std::optional>) {
      value = next<bool>() ? T(next<typename T::value_type>()) : std::nullopt;
    } else if constexpr (detail::is_a<T, std::unique_ptr>) {
      using Item = typename T::element_type;
      value = next<bool>() ? std::make_unique<Item>(next<Item>()) : nullptr;
    } else if constexpr (detail::is_a<T, std::variant>) {
      get_arm(value, get_varint());
    } else if constexpr (detail::Tuple<T>) {
      std::apply(*this, value);
    } else if constexpr (detail::Container<T>) {
      get_items(value);
    } else {
      std::apply(*this, members_of(value));
    }
  }

  template <std::size_t Arm = 0, typename T>
  void get_arm(T& value, std::uint64_t arm) {
    if constexpr (Arm == std::variant_size_v<T>) {
      throw Malformed();
    } else if (arm == Arm) {
      get(value.template emplace<Arm>());
    } else {
      get_arm<Arm + 1>(value, arm);
    }
  }

  template <typename T>
  void get_items(T& all) {
    const std::size_t count = next_count();
    all.clear();
    if constexpr (requires { all.reserve(count); }) {
      all.reserve(std::min<std::size_t>(count, 1U << 16U));
    }
    for (std::size_t left = count; left != 0; --left) {
      if constexpr (requires { typename T::mapped_type; }) {
        get(all.try_emplace(all.end(), next<typename T::key_type>())->second);
      } else if constexpr (requires { typename T::key_type; }) {
        all.insert(all.end(), next<typename T::key_type>());
      } else {
        all.push_back({});
        get(all.back());
      }
    }
  }

  Links links_;
  std::string_view rest_;
};

template <typename... T>
[[nodiscard]] std::string packed(const T&... values) {
  Packer out;
  out(values...);
  return std::string(out.bytes());
}

/// False, with `values` partly filled, unless `bytes` are just these.
template <typename Links, typename... T>
[[nodiscard]] bool unpack(std::string_view bytes, Links links, T&... values) {
  try {
    Unpacker in(bytes, std::move(links));
    in(values...);
    return in.is_at_end();
  } catch (const Malformed&) {
    return false;
  }
}

}  // namespace tracebraid::cache
