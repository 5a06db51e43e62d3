#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/input_file.hpp"

namespace tracebraid::logic {

/// Finds a variable by the code that its values carry.
class VcdCodes {
public:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  void add(std::string_view code, std::uint32_t variable);

  [[nodiscard, gnu::always_inline]] std::uint32_t find(std::string_view code) const {
    const std::size_t place = place_of(code);
    return place < short_.size() ? short_[place] : find_long(code);
  }

private:
  static constexpr std::size_t no_place = ~std::size_t{0};

  /// Writers count through the printable characters, so three of them serve 800,000 variables.
  [[gnu::always_inline]] static std::size_t place_of(std::string_view code) {
    constexpr unsigned base = '~' - ' ' + 1;
    std::size_t place = 0;
    for (const char c : code) {
      const unsigned digit = static_cast<unsigned char>(c) - ' ';
      if (digit >= base || code.size() > 3) {
        return no_place;
      }
      place = place * base + digit;
    }
    return place;
  }
  [[nodiscard]] std::uint32_t find_long(std::string_view code) const;

  std::vector<std::uint32_t> short_;
  std::unordered_map<std::string, std::uint32_t> long_;
};

/// All that has one code. A net that passes through several scopes has a path in each.
struct VcdVariable {
  std::string type;  ///< "wire", "real", "event" and so on.
  std::uint64_t width = 1;
  std::string code;
  std::string name;  ///< Without scopes, and without the range of a bus.
  std::vector<std::string> paths;
};

/// The declarations of a value change dump (IEEE 1364-2005, clause 18).
struct VcdHeader {
  /// Throws Error if they do not end.
  explicit VcdHeader(const InputFile& file);

  std::vector<VcdVariable> variables;
  VcdCodes codes;
  std::optional<std::uint64_t> units_per_second;
  std::uint64_t units_per_step = 1;  ///< The number in `$timescale`.
  std::int64_t time_zero = 0;        ///< In steps.
  std::optional<std::uint64_t> sample_rate;
  std::uint64_t body_offset = 0;
};

}  // namespace tracebraid::logic
