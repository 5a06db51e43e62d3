// The logs that need no description. Each parser follows what its producer's source prints.

#include "base/text.hpp"
#include "formats/log/grammar.hpp"
#include "formats/log/json_lines.hpp"

namespace tracebraid::log {
namespace {

constexpr std::int64_t microsecond = 1000;
constexpr std::int64_t millisecond = 1'000'000;

/// Seconds with at least milliseconds, after any padding.
[[gnu::always_inline]] inline bool take_seconds(TextCursor& text, TextTime& stamp) {
  text.skip_spaces();
  return take_plain_seconds(text, stamp) && stamp.tick <= millisecond;
}

[[gnu::always_inline]] inline bool take_id(TextCursor& text, std::optional<std::uint64_t>& id) {
  std::uint64_t value = 0;
  text.skip_spaces();
  if (text.take_digits(value) == 0) {
    return false;
  }
  id = value;
  return true;
}

std::string_view without_padding(std::string_view text) {
  while (text.ends_with(' ')) {
    text.remove_suffix(1);
  }
  return text;
}

[[gnu::always_inline]] inline void take_message(TextCursor text, Entry& entry) {
  text.take(' ');
  entry.message = text.rest();
}

/// "tag: message", or else only a message.
[[gnu::always_inline]] inline bool take_tagged_message(TextCursor text, Entry& entry) {
  const TextCursor start = text;
  const std::string_view tag = text.take_until(':');
  const bool has_tag = text.take(':');
  entry.tag = has_tag ? tag : "";
  take_message(has_tag ? text : start, entry);
  return has_tag;
}

/// "[  1.234567]", with "< 0.000012>" inside if intervals were asked for.
[[gnu::always_inline]] inline bool take_uptime(TextCursor& text, TextTime& stamp) {
  if (!text.take('[') || !take_seconds(text, stamp)) {
    return false;
  }
  if (text.take(" <")) {
    text.take_until(']');
  }
  return text.take(']');
}

/// /dev/kmsg: "6,339,5140900,-;message".
Parsed parse_kmsg(TextCursor text, Entry& entry) {
  std::uint64_t priority = 0;
  std::uint64_t sequence = 0;
  if (text.take_digits(priority, 4) == 0 || !text.take(',') || text.take_digits(sequence) == 0 ||
      !text.take(',') || !take_number(text, entry.stamp, 3) || !text.take(',') ||
      !(text.take('-') || text.take('c') || text.take('+'))) {
    return Parsed::no;
  }
  text.take_until(';');
  entry.level = level_of_priority(priority);
  entry.message = text.rest().substr(text.empty() ? 0 : 1);
  return text.empty() ? Parsed::no : Parsed::surely;
}

/// `dmesg -r` puts "<6>" first, and `dmesg -x` "kern  :info  : ".
void take_kernel_level(TextCursor& text, Entry& entry) {
  constexpr std::size_t width = 6;
  if (std::uint64_t priority = 0; text.take('<')) {
    text.take_digits(priority, 4);
    text.take('>');
    entry.level = level_of_priority(priority);
  } else if (text.peek(width) == ':' && text.peek(2 * width + 1) == ':') {
    entry.level = level_named(without_padding(text.rest().substr(width + 1, width)));
    text.skip(2 * width + 3);
  }
}

Parsed parse_dmesg(std::string_view line, Entry& entry) {
  TextCursor text(line);
  entry.tag = "kernel";
  take_kernel_level(text, entry);
  if (TextCursor rest = text; take_uptime(rest, entry.stamp)) {
    text = rest;
  } else if (text.take('[')) {  // dmesg -T
    if (is_decimal_digit(text.peek()) || !take_date(text, entry.stamp) || !text.take(']')) {
      return Parsed::no;
    }
  } else if (text.peek(std::string_view("2019-05-09T20:02:30").size()) != ',' ||
             !take_date(text, entry.stamp) || entry.stamp.form != TextTime::Form::utc) {
    return parse_kmsg(text, entry);
  }
  // CONFIG_PRINTK_CALLER adds the thread or the CPU: "[  T123]", "[    C0]".
  if (TextCursor rest = text; rest.take('[') || (rest.take(' ') && rest.take('['))) [[unlikely]] {
    std::optional<std::uint64_t> id;
    rest.skip_spaces();
    const bool is_thread = rest.take('T');
    if ((is_thread || rest.take('C')) && take_id(rest, id) && rest.take(']')) {
      entry.tid = is_thread ? id : std::nullopt;
      text = rest;
    }
  }
  take_message(text, entry);
  return Parsed::loosely;
}

/// journalctl's short forms, and syslog's files: "TIME host name[pid]: message".
Parsed parse_journal(std::string_view line, Entry& entry) {
  TextCursor text(line);
  if (text.peek() == '[' ? !take_uptime(text, entry.stamp)
                         : !take_date(text, entry.stamp) && !take_seconds(text, entry.stamp)) {
    return Parsed::no;
  }
  // short-full names its zone by an abbreviation, and those are not unique.
  const bool names_zone = entry.stamp.form == TextTime::Form::local_date && line[0] > '9';
  if (!text.take(' ') || (names_zone && (text.take_until(' ').empty() || !text.take(' ')))) {
    return Parsed::no;
  }
  // With --no-hostname the name comes first.
  std::string_view name = text.take_until(' ');
  const bool has_host = !name.ends_with(':') && text.take(' ');
  if (has_host) {
    name = text.take_until(' ');
  }
  if (!name.ends_with(':')) {
    return Parsed::no;
  }
  TextCursor parts(name.substr(0, name.size() - 1));
  entry.tag = parts.take_until('[');
  const bool has_pid = parts.take('[') && take_id(parts, entry.pid) && parts.take(']');
  take_message(text, entry);
  if (has_pid || entry.tag == "kernel") {
    return Parsed::surely;
  }
  const bool is_bare_date = entry.stamp.form == TextTime::Form::local_date && !names_zone;
  return has_host && !is_bare_date ? Parsed::loosely : Parsed::no;
}

bool take_logcat_time(TextCursor& text, TextTime& stamp) {
  unsigned month = 0;
  unsigned day = 0;
  if (text.peek(2) != '-') {
    return take_date(text, stamp) || take_seconds(text, stamp);
  }
  if (!text.take_two_digits(month) || !text.take('-') || !text.take_two_digits(day) ||
      !text.take(' ') || !take_time_of_day(text, stamp) || !add_date(stamp, {}, month, day)) {
    return false;
  }
  // A zone says too little without a year.
  text.skip(text.peek(1) == '+' || text.peek(1) == '-' ? std::string_view(" +0000").size() : 0);
  return true;
}

/// A letter, and then `after`.
[[gnu::always_inline]] inline bool take_letter(TextCursor& text, char after, Entry& entry) {
  entry.level = text.peek(1) == after ? level_of_letter(text.peek()) : "";
  text.skip(entry.level.empty() ? 0 : 2);
  return !entry.level.empty();
}

/// A tag may hold colons, but none before a space.
[[gnu::always_inline]] inline bool take_logcat_tag(TextCursor text, Entry& entry) {
  const std::string_view start = text.rest();
  do {
    text.take_until(':');
  } while (text.take(':') && !text.empty() && text.peek() != ' ');
  const std::string_view tag = start.substr(0, start.size() - text.size());
  entry.tag = without_padding(tag.substr(0, tag.size() - 1));
  take_message(text, entry);
  return tag.ends_with(':');
}

/// "-v time": "I/Tag( 123): message". With "-v uid", the user and a colon come before the pid.
bool take_brief(TextCursor text, Entry& entry) {
  const std::size_t close = text.rest().find("):");
  const std::size_t open = text.rest().substr(0, close).rfind('(');
  if (close == std::string_view::npos || open == std::string_view::npos) {
    return false;
  }
  entry.tag = without_padding(text.rest().substr(0, open));
  const std::string_view ids = text.rest().substr(open + 1, close - open - 1);
  TextCursor id(ids.substr(ids.find(':') + 1));
  take_id(id, entry.pid);
  text.skip(close + 2);
  take_message(text, entry);
  return true;
}

/// Android Studio, after "pid-tid": "/package I/Tag: message", or " Tag package I  message".
bool take_studio(TextCursor text, Entry& entry) {
  if (text.take('/')) {
    text.take_until(' ');
    return text.take(' ') && take_letter(text, '/', entry) && take_logcat_tag(text, entry);
  }
  text.skip_spaces();
  entry.tag = text.take_until(' ');
  while (text.skip_spaces() && !take_letter(text, ' ', entry)) {
    text.take_until(' ');
  }
  take_message(text, entry);
  return !entry.level.empty();
}

/// "-v long": "[ TIME [uid:] pid: tid I/Tag ]", with the message on the next lines.
bool take_long(TextCursor text, Entry& entry) {
  if (!take_logcat_time(text, entry.stamp)) {
    return false;
  }
  if (std::ranges::count(text.rest().substr(0, text.rest().find('/')), ':') == 2) {
    text.take_until(':');
    text.skip(1);
  }
  if (!take_id(text, entry.pid) || !text.take(':') || !take_id(text, entry.tid) ||
      !text.take(' ') || !take_letter(text, '/', entry)) {
    return false;
  }
  entry.tag = without_padding(text.rest().substr(0, text.size() - 1));
  return text.rest().ends_with(']');
}

/// "-v threadtime": "TIME [uid] pid tid I Tag: message".
bool take_logcat(TextCursor text, Entry& entry) {
  if (text.take("[ ")) {
    return take_long(text, entry);
  }
  if (!take_logcat_time(text, entry.stamp) || !text.skip_spaces()) {
    return false;
  }
  if (take_letter(text, '/', entry)) {
    return take_brief(text, entry);
  }
  if (!is_decimal_digit(text.peek())) {
    text.take_until(' ');
  }
  if (!take_id(text, entry.pid)) {
    return false;
  }
  if (text.take('-')) {
    return take_id(text, entry.tid) && take_studio(text, entry);
  }
  if (!take_id(text, entry.tid) || !text.skip_spaces()) {
    return false;
  }
  if (is_decimal_digit(text.peek())) {
    entry.pid = entry.tid;
    take_id(text, entry.tid);
    text.take(' ');
  }
  return take_letter(text, ' ', entry) && take_logcat_tag(text, entry);
}

Parsed parse_logcat(std::string_view line, Entry& entry) {
  return take_logcat(TextCursor(line), entry) ? Parsed::surely : Parsed::no;
}

/// "00:00:01.234,567", a date, seconds as Linux has them, or raw ticks.
bool take_zephyr_time(TextCursor& text, TextTime& stamp) {
  std::uint64_t number = 0;
  if (take_time_of_day(text, stamp)) {
    stamp.form = TextTime::Form::elapsed;
  } else if (TextCursor rest = text; rest.take_digits(number, 18) >= 8 && rest.peek() == ']') {
    stamp = {static_cast<std::int64_t>(number), 1, TextTime::Form::counter};
    text = rest;
  } else if (!take_date(text, stamp) && !take_seconds(text, stamp)) {
    return false;
  }
  if (stamp.tick == millisecond && text.take(',')) {
    if (text.take_digits(number, 3) != 3 || stamp.nanoseconds > 8 * earliest_unix_time) {
      return false;
    }
    stamp.nanoseconds += static_cast<std::int64_t>(number) * microsecond;
    stamp.tick = microsecond;
  }
  return true;
}

/// "[TIME] <inf> [thread] module: message". With CONFIG_LOG_PRINTK, printk's lines have no level.
Parsed parse_zephyr(std::string_view line, Entry& entry) {
  TextCursor text(line);
  if (!text.take('[') || !take_zephyr_time(text, entry.stamp) || !text.take(']')) {
    return Parsed::no;
  }
  if (text.peek(5) != '>' || !text.take(" <")) {
    take_message(text, entry);
    const bool is_own_form = entry.stamp.form == TextTime::Form::elapsed && line[3] == ':' &&
                             entry.stamp.tick == microsecond;
    return is_own_form ? Parsed::surely : Parsed::no;
  }
  entry.level = level_of_letter(static_cast<char>(text.peek() & ~0x20));
  text.skip(std::string_view("inf> ").size());
  if (text.peek() == '[') {
    text.take_until(']');
    text.skip(2);
  }
  take_tagged_message(text, entry);
  return Parsed::surely;
}

/// Milliseconds, "10:12:51.035", or "24-06-19 10:12:51.035".
bool take_esp_time(TextCursor& text, TextTime& stamp) {
  constexpr unsigned first_year = 70;  // A clock that was never set shows 1970.
  unsigned year = 0;
  unsigned month = 0;
  unsigned day = 0;
  if (text.peek(2) == '-') {
    return text.take_two_digits(year) && text.take('-') && text.take_two_digits(month) &&
           text.take('-') && text.take_two_digits(day) && text.take(' ') &&
           take_time_of_day(text, stamp) &&
           add_date(stamp, static_cast<int>(year + (year < first_year ? 2000 : 1900)), month, day);
  }
  return text.peek(2) == ':' ? take_time_of_day(text, stamp)
                             : is_decimal_digit(text.peek()) && take_number(text, stamp, 6);
}

/// "I (1234) tag: message".
Parsed parse_esp_idf(std::string_view line, Entry& entry) {
  TextCursor text(line);
  if (text.peek() == 'A' || !take_letter(text, ' ', entry) || !text.take('(') ||
      !take_esp_time(text, entry.stamp) || !text.take(')') || !(text.take(' ') || text.empty())) {
    return Parsed::no;
  }
  return take_tagged_message(text, entry) ? Parsed::surely : Parsed::loosely;
}

bool take_bracketed(TextCursor& text, std::string_view& inside) {
  if (!text.take('[')) {
    return false;
  }
  inside = trim(text.take_until(']'));
  return text.take(']');
}

bool take_ros_level(TextCursor& text, Entry& entry) {
  TextCursor rest = text;
  std::string_view word;
  if (!take_bracketed(rest, word) || level_named(word) == word || !rest.take(' ')) {
    return false;
  }
  entry.level = level_named(word);
  text = rest;
  return true;
}

/// "[INFO] [1600000000.123456789] [node]: message". `ros2 launch` puts "[process-1] " before that,
/// and in launch.log its own time too, which counts where the line has no other.
Parsed parse_ros(std::string_view line, Entry& entry) {
  TextCursor text(line);
  const bool is_relayed = take_seconds(text, entry.stamp) && text.take(' ');
  if (!take_ros_level(text, entry)) {
    if (!take_bracketed(text, entry.tag)) {
      return Parsed::no;
    }
    text.take(' ');
    if (!take_ros_level(text, entry)) {
      entry.message = text.rest();
      return is_relayed && entry.stamp.form == TextTime::Form::utc ? Parsed::loosely : Parsed::no;
    }
  }
  TextTime own;
  if (TextCursor rest = text; rest.take('[') && take_seconds(rest, own)) {
    entry.stamp = own;
    rest.take_until(']');  // ROS 1 adds the simulated time.
    rest.take(']');
    rest.take(' ');
    text = rest;
  } else if (!is_relayed) {
    return Parsed::no;
  }
  take_bracketed(text, entry.tag);
  text.take(':');
  take_message(text, entry);
  return Parsed::surely;
}

template <Parsed (*Parse)(std::string_view, Entry&)>
LineParser parser_of() {
  return [](std::string_view line, Entry& entry) { return Parse(line, entry); };
}

}  // namespace

const std::vector<Grammar>& known_grammars() {
  using Layout = Grammar::Layout;
  // Of two that fit a file alike, the first is taken.
  static const std::vector<Grammar> grammars{
      {.name = "dmesg",
       .make_parser = parser_of<parse_dmesg>,
       .layout = Layout::serial,
       .anchor = '[',
       .banners = {"Linux version ", "Booting Linux on "},
       .is_in_order = true},
      {.name = "journal",
       .make_parser = parser_of<parse_journal>,
       .banners = {"-- Boot ", "-- Reboot "}},
      {.name = "journal JSON", .make_parser = journal_json_parser, .layout = Layout::rows},
      {.name = "logcat", .make_parser = parser_of<parse_logcat>},
      {.name = "Zephyr",
       .make_parser = parser_of<parse_zephyr>,
       .layout = Layout::serial,
       .anchor = '[',
       .banners = {"*** Booting "},
       .is_in_order = true,
       .hidden_tick = millisecond},  // Where its hardware clock is faster than 1 MHz.
      {.name = "ESP-IDF",
       .make_parser = parser_of<parse_esp_idf>,
       .layout = Layout::serial,
       .anchor = '(',
       .anchor_place = 2,
       .banners = {"rst:0x", "ESP-ROM:", "ets J"},
       .is_in_order = true,
       .hidden_tick = 10 * millisecond},  // FreeRTOS's, once its scheduler runs.
      {.name = "ROS", .make_parser = parser_of<parse_ros>},
  };
  return grammars;
}

}  // namespace tracebraid::log
