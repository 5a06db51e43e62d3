#include "reader/text_time.hpp"

#include <gtest/gtest.h>

#include <optional>
#include <string_view>

namespace tracebraid {
namespace {

constexpr std::int64_t second = 1'000'000'000;
constexpr std::int64_t day = 86'400 * second;

std::optional<std::int64_t> nanoseconds_of(std::string_view text, int unit_digits = 9) {
  TextCursor cursor(text);
  TextTime stamp;
  return take_number(cursor, stamp, unit_digits) ? std::optional(stamp.nanoseconds) : std::nullopt;
}

TEST(TextTime, AnExponentMovesThePointExactly) {
  EXPECT_EQ(nanoseconds_of("1.700000000123456789e9"), 1'700'000'000'123'456'789);
  EXPECT_EQ(nanoseconds_of("1.5E+3"), 1500 * second);
  EXPECT_EQ(nanoseconds_of("-2.5e-6"), -2500);
  EXPECT_EQ(nanoseconds_of("12999e-12"), 12);
  EXPECT_EQ(nanoseconds_of("7e-400"), 0);
  EXPECT_EQ(nanoseconds_of("3events"), 3 * second);
}

TEST(TextTime, UnitsBelowANanosecondRoundDown) { EXPECT_EQ(nanoseconds_of("1999.9", -3), 1); }

TEST(TextTime, ANumberBeyond64BitsIsNoTime) {
  EXPECT_EQ(nanoseconds_of("9223372036.854775807"), std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(nanoseconds_of("9223372036.854775808"), std::nullopt);
  EXPECT_EQ(nanoseconds_of("1e10"), std::nullopt);
}

TEST(TextTime, ADateMustExist) {
  const auto start_of = [](std::optional<int> year, unsigned month, unsigned date) {
    TextTime stamp;
    return add_date(stamp, year, month, date) ? std::optional(stamp.nanoseconds) : std::nullopt;
  };
  EXPECT_EQ(start_of(2024, 2, 29), 19'782 * day);
  EXPECT_EQ(start_of(2023, 2, 29), std::nullopt);
  EXPECT_EQ(start_of(std::nullopt, 2, 29), 59 * day);
  EXPECT_EQ(start_of(9999, 1, 1), std::nullopt);
}

}  // namespace
}  // namespace tracebraid
