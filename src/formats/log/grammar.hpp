#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "reader/text_time.hpp"

namespace tracebraid::log {

/// The words that the levels of all logs are put into.
namespace level {
inline constexpr std::string_view verbose = "verbose";
inline constexpr std::string_view debug = "debug";
inline constexpr std::string_view info = "info";
inline constexpr std::string_view warning = "warning";
inline constexpr std::string_view error = "error";
inline constexpr std::string_view fatal = "fatal";
}  // namespace level

/// Of a letter such as "W" or a word such as "wrn" or "WARN". An unknown word stays as it is.
[[nodiscard]] std::string_view level_named(std::string_view word);
/// Empty if `letter` is none of "VDIWEFA".
[[nodiscard]] std::string_view level_of_letter(char letter);
/// Of a syslog priority. Its facility does not count.
[[nodiscard]] std::string_view level_of_priority(std::uint64_t priority);

/// What a pattern captured, or a cell of a row.
struct Value {
  std::string_view name;
  std::string_view text;
  bool is_text = false;  ///< Even if it looks like a number.
};

/// The first line of an entry. Its text holds until the next line is parsed.
struct Entry {
  TextTime stamp;
  std::string_view level;
  std::string_view tag;
  std::string_view message;
  std::optional<std::uint64_t> pid;
  std::optional<std::uint64_t> tid;
  std::vector<Value> values;

  /// Sets the level, tag or message if `value` is named so, and else adds it. Empty is absent.
  void take(const Value& value);
};

enum class Parsed : std::uint8_t {
  no,
  bad_time,  ///< It has the form of an entry. The message is the time that cannot be read.
  loosely,   ///< Other logs have such lines too.
  surely,
};

/// Not for sharing between threads.
using LineParser = std::function<Parsed(std::string_view line, Entry& entry)>;

/// How one kind of log is written.
struct Grammar {
  enum class Layout : std::uint8_t {
    lines,   ///< Text for people. A line without a time continues the entry before it.
    serial,  ///< The same from a console, where an entry may follow a prompt or noise in its line.
    rows,    ///< Each line is an entry, or is wrong.
  };

  std::string_view name;
  std::function<LineParser()> make_parser;
  Layout layout = Layout::lines;

  /// For `serial`: every entry has this character, at this place.
  char anchor = '\0';
  std::size_t anchor_place = 0;
  /// A line or a message that starts with one of these tells of a boot.
  std::vector<std::string_view> banners;
  /// Entries are in order, so a time since boot that falls and stays down means a reboot.
  bool is_in_order = false;
  /// In nanoseconds: a tick that the producer often has although it prints a finer one.
  std::int64_t hidden_tick = 0;

  std::uint64_t header_bytes = 0;
  /// For `rows`: whether a row goes on in the next line. May be empty.
  std::function<bool(std::string_view)> is_unfinished;
  char decimal_point = '.';
};

/// Those that are told by their content.
[[nodiscard]] const std::vector<Grammar>& known_grammars();

}  // namespace tracebraid::log
