#include "formats/ftrace/text/line_head.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/ftrace/cursor.hpp"

namespace tracebraid::ftrace {
namespace {

/// In bytes. No head is longer, so no more of a line is searched for one.
constexpr std::size_t longest_head = 256;
/// The width to which the name of a task is padded.
constexpr std::size_t task_name_width = 16;

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

[[gnu::always_inline]] inline std::string_view without_end_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

[[gnu::always_inline]] inline std::optional<std::uint32_t> take_below(Cursor& in,
                                                                      std::uint32_t limit) {
  const std::optional<std::uint64_t> number = in.take_decimal();
  return number && *number < limit ? std::optional(static_cast<std::uint32_t>(*number))
                                   : std::nullopt;
}

[[gnu::always_inline]] inline std::optional<std::uint32_t> take_id(Cursor& in) {
  return take_below(in, std::numeric_limits<std::int32_t>::max());
}

/// Seconds with a fraction, microseconds with "us", or a bare count.
[[gnu::always_inline]] inline std::optional<LineTime> take_time(Cursor& in) {
  constexpr std::array<std::uint32_t, 10> steps{
      1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1000, 100, 10, 1};
  constexpr std::uint64_t most_seconds = std::numeric_limits<std::int64_t>::max() / steps[0];
  const std::optional<std::uint64_t> whole = in.take_decimal();
  if (!whole) {
    return std::nullopt;
  }
  if (!in.take(".")) {
    return in.take("us") ? LineTime{*whole * 1000, 1000} : LineTime{*whole, 0};
  }
  const std::size_t before = in.rest.size();
  const std::optional<std::uint64_t> fraction = in.take_decimal();
  const std::size_t digits = before - in.rest.size();
  if (!fraction || digits >= steps.size() || *whole >= most_seconds) {
    return std::nullopt;
  }
  return LineTime{*whole * steps[0] + *fraction * steps[digits], steps[digits]};
}

/// "NAME-TID", whose name may hold anything.
[[gnu::always_inline]] inline std::optional<Task> task_of(std::string_view text) {
  text = without_end_blanks(text);
  std::size_t dash = text.size();
  while (dash > 0 && is_digit(text[dash - 1])) {
    --dash;
  }
  Cursor in{text.substr(dash)};
  const std::optional<std::uint32_t> tid = take_id(in);
  if (!tid || dash == 0 || text[dash - 1] != '-') {
    return std::nullopt;
  }
  Cursor name{text.substr(0, dash - 1)};
  name.skip_spaces();
  return Task{name.rest, *tid};
}

/// All that comes before the CPU.
[[gnu::always_inline]] inline bool read_task_columns(std::string_view text, LineHead& head) {
  text = without_end_blanks(text);
  if (const std::size_t open = text.ends_with(')') ? text.rfind('(') : text.npos;
      open != text.npos) {
    Cursor in{text.substr(open + 1)};
    in.skip_spaces();
    head.pid = take_id(in);  // Dashes where it is not known.
    text = text.substr(0, open);
  }
  head.task = task_of(text);
  if (head.task && head.task->name.size() > task_name_width) {
    Cursor name{head.task->name};
    const std::string_view instance = name.take_while([](char c) { return c != ':' && c != ' '; });
    if (name.take(": ")) {
      name.skip_spaces();
      head.instance = instance;
      head.task->name = name.rest;
    }
  }
  return head.task.has_value();
}

/// All that follows the CPU: perhaps flags, and the time.
[[gnu::always_inline]] inline bool read_time_columns(Cursor in, LineHead& head) {
  for (int column = 0; column < 2; ++column) {
    in.skip_spaces();
    Cursor ahead = in;
    head.time = take_time(ahead);
    // The latency format marks a long delay with a character before the colon.
    if (head.time && !ahead.rest.starts_with(':') && !ahead.rest.empty()) {
      ahead.rest.remove_prefix(head.time->step == 1000 ? 1 : 0);
    }
    if (head.time && ahead.take(":")) {
      ahead.skip_spaces();
      head.rest = ahead.rest;
      return true;
    }
    in.take_while([](char c) { return c != ' '; });
  }
  return false;
}

std::optional<LineHead> read_usual_head(std::string_view line) {
  const std::string_view start = line.substr(0, longest_head);
  for (std::size_t open = start.find('['); open != start.npos; open = start.find('[', open + 1)) {
    Cursor in{line.substr(open + 1)};
    const std::optional<std::uint32_t> cpu = take_below(in, most_cpus);
    LineHead head{.cpu = cpu.value_or(0)};
    if (cpu && in.take("]") && read_time_columns(in, head) &&
        read_task_columns(line.substr(0, open), head)) {
      return head;
    }
  }
  return std::nullopt;
}

std::optional<LineHead> read_latency_head(std::string_view line) {
  const std::string_view start = line.substr(0, longest_head);
  for (std::size_t dash = start.find('-'); dash != start.npos; dash = start.find('-', dash + 1)) {
    Cursor in{line.substr(dash + 1)};
    if (!take_id(in) || in.skip_spaces() == 0) {
      continue;
    }
    const std::string_view task = line.substr(0, line.size() - in.rest.size());
    const std::optional<std::uint32_t> cpu = take_below(in, most_cpus);
    LineHead head{.cpu = cpu.value_or(0)};
    if (cpu && !in.rest.starts_with(' ') && read_time_columns(in, head) &&
        read_task_columns(task, head)) {
      return head;
    }
  }
  return std::nullopt;
}

/// Takes a column of a graph's line that holds a time.
std::optional<LineTime> take_graph_time(Cursor& in) {
  Cursor ahead = in;
  ahead.skip_spaces();
  const std::optional<LineTime> time = take_time(ahead);
  ahead.skip_spaces();
  if (!time || !ahead.take("|")) {
    return std::nullopt;
  }
  in = ahead;
  return time;
}

std::optional<LineHead> read_graph_head(std::string_view line) {
  Cursor in{line};
  LineHead head{.kind = LineHead::Kind::graph, .time = take_graph_time(in)};
  in.skip_spaces();
  const std::optional<std::uint32_t> cpu = take_below(in, most_cpus);
  if (!cpu || !in.take(") ")) {
    return std::nullopt;
  }
  head.cpu = *cpu;
  const std::size_t bar = in.rest.find('|');
  if (const std::size_t arrow = in.rest.find(" => "); arrow < bar) {
    head.kind = LineHead::Kind::graph_switch;
    head.task = task_of(in.rest.substr(0, arrow));
    head.next_task = task_of(in.rest.substr(arrow + 4));
    return head.task && head.next_task ? std::optional(head) : std::nullopt;
  }
  if (bar == std::string_view::npos) {
    return std::nullopt;
  }
  head.task = task_of(in.rest.substr(0, bar));
  in.rest.remove_prefix(head.task ? bar + 1 : 0);
  Cursor flags = in;
  flags.skip_spaces();
  const std::string_view word = flags.take_while([](char c) { return c != ' ' && c != '|'; });
  const bool has_flags = !word.empty() && !word.ends_with('=') && !word.ends_with('>');
  head.rest = has_flags && flags.take(" |") ? flags.rest : in.rest;
  return head;
}

}  // namespace

std::optional<LineHead> read_head(std::string_view line) {
  std::optional<LineHead> head = read_usual_head(line);
  if (!head && !line.starts_with('#')) [[unlikely]] {
    head = read_graph_head(line);
    head = head ? head : read_latency_head(line);
  }
  return head;
}

std::optional<LostEvents> read_lost_events(std::string_view line) {
  const std::size_t start = line.find("CPU:");
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  Cursor in{line.substr(start + 4)};
  const std::optional<std::uint32_t> cpu = take_below(in, most_cpus);
  if (!cpu || !in.take(" [")) {
    return std::nullopt;
  }
  in.take("LOST ");
  const std::uint64_t count = in.take_decimal().value_or(0);
  in.skip_spaces();
  const std::string_view instance = trim(line.substr(0, start));
  return in.take("EVENTS")
             ? std::optional(LostEvents{*cpu, count, instance.substr(0, instance.find(':'))})
             : std::nullopt;
}

bool is_remark(std::string_view line) {
  static constexpr std::array<std::string_view, 8> starts{
      "#", "-----", "cpus=", "version = ", "CPU ", "TRACE:", "capturing trace", "Version = "};
  line = trim(line);
  return line.empty() || std::ranges::any_of(starts, [&](std::string_view start) {
           return line.starts_with(start);
         });
}

}  // namespace tracebraid::ftrace
