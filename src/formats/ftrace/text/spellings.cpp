#include "formats/ftrace/text/spellings.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <map>

#include "base/digits.hpp"
#include "base/text.hpp"
#include "formats/ftrace/cursor.hpp"

// Most events print "name=value" for each field, and need no entry here. These print other names
// than their fields have, or words for numbers, or are so frequent that speed counts.
//
// A field is {NAME:FORM}. Without a NAME it has the one before its "=", and "-" leaves it out.
//   i, u   a signed or unsigned number     x   an address in hexadecimal     X   another number so
//   c      the name of a task              s   any text                      l   a list of X
//   S, P   a task's state, as the kernel and as trace-cmd's plugin print it  d   a device, "8,13"
//   a|b|c  one of these words, for 0, 1 and 2

namespace tracebraid::ftrace {
namespace {

struct SpellingRow {
  std::string_view events;
  std::string_view pattern;
};

constexpr auto spelling_rows = std::to_array<SpellingRow>({
    {"sched_switch",
     "prev_comm={:c} prev_pid={:i} prev_prio={:i} prev_state={:S} ==> next_comm={:c} next_pid={:i} "
     "next_prio={:i}"},
    {"sched_switch",
     "{prev_comm:c}:{prev_pid:i} [{prev_prio:i}] {prev_state:P} ==> {next_comm:c}:{next_pid:i} "
     "[{next_prio:i}]"},
    {"sched_waking sched_wakeup sched_wakeup_new", "comm={:c} pid={:i} prio={:i} target_cpu={:i}"},
    {"sched_waking sched_wakeup sched_wakeup_new",
     "comm={:c} pid={:i} prio={:i} success={:i} target_cpu={:i}"},
    {"sched_wakeup sched_wakeup_new", "{comm:c}:{pid:i} [{prio:i}] CPU:{target_cpu:i}"},
    {"sched_wakeup sched_wakeup_new",
     "{comm:c}:{pid:i} [{prio:i}] success={:i} CPU:{target_cpu:i}"},
    {"sched_wakeup sched_wakeup_new",
     "{comm:c}:{pid:i} [{prio:i}]<CANT FIND FIELD success> CPU:{target_cpu:i}"},
    {"sched_blocked_reason", "pid={:i} iowait={io_wait:u} caller={:s}"},
    {"sched_process_fork",
     "comm={parent_comm:c} pid={parent_pid:i} child_comm={:c} child_pid={:i}"},
    {"task_newtask", "pid={:i} comm={:c} clone_flags={:x} oom_score_adj={:i}"},
    {"sys_enter", "NR {id:i} ({args:l})"},
    {"sys_exit", "NR {id:i} = {ret:i}"},
    {"signal_deliver", "sig={:i} errno={:i} code={:i} sa_handler={:x} sa_flags={:x}"},
    {"signal_generate",
     "sig={:i} errno={:i} code={:i} comm={:c} pid={:i} grp={group:i} res={result:i}"},

    {"irq_handler_entry", "irq={:i} name={:s}"},
    {"irq_handler_exit", "irq={:i} ret={:unhandled|handled}"},
    {"softirq_entry softirq_exit softirq_raise", "vec={:u} [action={-:s}]"},
    {"ipi_entry ipi_exit", "({reason:s})"},
    {"ipi_raise", "target_mask={:s} ({reason:s})"},
    {"workqueue_execute_start workqueue_execute_end",
     "work struct {work:x}: function {function:s}"},
    {"workqueue_execute_end workqueue_activate_work", "work struct {work:x}"},
    {"workqueue_activate_work", "work struct {work:x} function={:s}"},
    {"workqueue_queue_work",
     "work struct={work:x} function={:s} workqueue={:s} req_cpu={:i} cpu={:i}"},

    {"cpu_frequency cpu_idle", "state={:u} cpu_id={:u}"},
    {"cpu_frequency_limits", "min={min_freq:u} max={max_freq:u} cpu_id={:u}"},
    {"clock_enable clock_disable clock_set_rate", "{name:s} state={:u} cpu_id={:u}"},
    {"clk_set_rate", "{name:s} {rate:u}"},
    {"clk_enable clk_disable", "{name:s}"},
    {"suspend_resume", "{action:s}[{val:i}] {start:end|begin}"},
    {"rss_stat", "mm_id={:u} curr={:u} member={:i} size={:i}B"},
    {"rss_stat",
     "mm_id={:u} curr={:u} type=MM_{member:FILEPAGES|ANONPAGES|SWAPENTS|SHMEMPAGES} size={:i}B"},

    {"binder_transaction",
     "transaction={debug_id:i} dest_node={target_node:i} dest_proc={to_proc:i} "
     "dest_thread={to_thread:i} reply={:i} flags={:X} code={:X}"},
    {"binder_transaction_received", "transaction={debug_id:i}"},
    {"binder_transaction_alloc_buf", "transaction={debug_id:i} data_size={:u} offsets_size={:u}"},
    {"binder_transaction_alloc_buf",
     "transaction={debug_id:i} data_size={:u} offsets_size={:u} extra_buffers_size={:u}"},

    {"block_rq_issue block_rq_insert",
     "{dev:d} {rwbs:c} {bytes:u} ({cmd:c}) {sector:u} + {nr_sector:u}{-:c}[{comm:c}]"},
    {"block_rq_complete block_rq_requeue",
     "{dev:d} {rwbs:c} ({cmd:c}) {sector:u} + {nr_sector:u}{-:c}[{errors:i}]"},

    {"print", "{-:c}: {buf:s}"},
    {"bprint bputs", "{ip:c}: {buf:s}"},
    {"function", "ip={:c} parent_ip={:s}"},
    {"function", "{ip:s} <-- {parent_ip:s}"},
    {"function", "{ip:s}"},
});

constexpr std::size_t most_pieces = 8;
/// In bytes. The kernel's limit is 15, but text may show a worker's longer description.
constexpr std::size_t longest_task_name = 64;
/// How often a text may be tried longer, because it holds the characters that follow it.
constexpr int most_attempts = 4;

/// As Linux reports a state since 4.14. Older kernels print more letters, which refine these.
bool take_state(Cursor& in, std::string_view letters, std::uint64_t& state) {
  constexpr std::uint64_t preempted = 0x100;
  constexpr std::uint64_t dead = 0x10;
  if (in.take_decimal(state)) {
    return true;
  }
  const std::string_view text = in.take_while([](char c) { return c != ' '; });
  state = 0;
  for (const char c : text) {
    if (const std::size_t bit = letters.find(c); bit != letters.npos) {
      state |= 1U << bit;
    } else if (c == '+' || c == 'x') {
      state |= c == '+' ? preempted : dead;
    }
  }
  return !text.empty();
}

bool take_choice(Cursor& in, std::string_view words, std::uint64_t& number) {
  const std::string_view word = in.take_word();
  for (number = 0; !words.empty(); ++number) {
    const std::size_t end = std::min(words.find('|'), words.size());
    if (words.substr(0, end) == word) {
      return true;
    }
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return false;
}

[[gnu::always_inline]] inline bool take_number(Cursor& in, char form, std::string_view words,
                                               std::uint64_t& number) {
  if (form == 'i') [[likely]] {
    return in.take_signed(number);
  }
  switch (form) {
    case 'u': return in.take_decimal(number);
    case 'x':
    case 'X': return in.take_hexadecimal(number);
    case 'd': return in.take_device(number);
    case 'S': return take_state(in, "SDTtXZPI", number);
    case 'P': return take_state(in, "SDTtZXxW", number);
    default: return take_choice(in, words, number);
  }
}

FieldType type_of_form(char form) {
  switch (form) {
    case 'c':
    case 's': return FieldType::text;
    case 'l': return FieldType::json;
    case 'x': return FieldType::address;
    case 'u':
    case 'X':
    case 'd': return FieldType::unsigned_integer;
    default: return FieldType::signed_integer;
  }
}

constexpr bool is_spelt_out(FieldType type) {
  return type == FieldType::text || type == FieldType::json;
}

/// Not memcmp, whose call costs more than comparing a literal this short.
[[gnu::always_inline]] inline bool has_at(std::string_view text, std::size_t start,
                                          std::string_view literal) {
  if (start + literal.size() > text.size()) {
    return false;
  }
  const char* const at = text.data() + start;
  std::uint64_t difference = 0;
  if (literal.size() < 4) {
    for (std::size_t index = 0; index < literal.size(); ++index) {
      difference |= at[index] ^ literal[index];
    }
    return difference == 0;
  }
  const auto compare = [&](std::size_t index) {
    difference |=
        load_little<std::uint32_t>(at + index) ^ load_little<std::uint32_t>(&literal[index]);
  };
  compare(literal.size() - 4);
  for (std::size_t index = 0; index + 4 < literal.size() && difference == 0; index += 4) {
    compare(index);
  }
  return difference == 0;
}

void append_list(TextBuffer& out, std::string_view text) {
  out << '[';
  Cursor in{text};
  std::uint64_t item = 0;
  for (std::string_view separator; in.take_hexadecimal(item); in.take(", ")) {
    append_unsigned(out << std::exchange(separator, ","), item);
  }
  out << ']';
}

}  // namespace

struct Spelling::Found {
  const char* text;
  std::uint64_t number;  // Or the length of `text`.
};

Spelling::Spelling(std::string_view pattern) : opening_(pattern.substr(0, pattern.find('{'))) {
  std::string_view before = opening_;
  for (Cursor in{pattern.substr(opening_.size())}; in.take("{");) {
    std::string_view name = in.take_while([](char c) { return c != ':'; });
    if (name.empty()) {
      name = before.substr(before.rfind(' ') + 1);
      name.remove_suffix(1);
    }
    in.take(":");
    const std::string_view form = in.take_while([](char c) { return c != '}'; });
    in.take("}");
    before = in.take_while([](char c) { return c != '{'; });
    const char letter = form.size() == 1 ? form[0] : '|';
    pieces_.push_back(
        {std::string(name == "-" ? "" : name), letter, type_of_form(letter), form, before});
  }
  assert(pieces_.size() <= most_pieces);
}

bool Spelling::match(std::size_t index, std::string_view text, std::span<Found> found) const {
  Cursor in{text};
  for (; index < pieces_.size() && !is_spelt_out(pieces_[index].type); ++index) {
    const Piece& piece = pieces_[index];
    if (!take_number(in, piece.form, piece.words, found[index].number) ||
        !has_at(in.rest, 0, piece.after)) {
      return false;
    }
    in.rest.remove_prefix(piece.after.size());
  }
  text = {in.rest.data(), in.rest.size()};
  if (index == pieces_.size()) {
    return text.empty();
  }
  const std::string_view after = pieces_[index].after;
  if (index + 1 == pieces_.size()) {
    found[index] = {text.data(), text.size() - after.size()};
    return text.ends_with(after);
  }
  const std::string_view reach =
      pieces_[index].form == 'c' ? text.substr(0, longest_task_name) : text;
  int attempts = 0;
  for (std::size_t end = reach.find(after[0]); end != reach.npos && attempts < most_attempts;
       end = reach.find(after[0], end + 1)) {
    if (!has_at(text, end, after)) {
      continue;
    }
    if (match(index + 1, text.substr(end + after.size()), found)) {
      found[index] = {text.data(), end};
      return true;
    }
    ++attempts;
  }
  return false;
}

bool Spelling::read(std::string_view text, RowBuilder& row) const {
  std::array<Found, most_pieces> found;  // NOLINT(*-member-init): `match` sets all that is read.
  if (!has_at(text, 0, opening_) || !match(0, text.substr(opening_.size()), found)) {
    return false;
  }
  for (std::size_t index = 0; index < pieces_.size(); ++index) {
    const Piece& piece = pieces_[index];
    const Found& value = found[index];
    if (piece.name.empty()) {
      continue;
    }
    if (piece.type == FieldType::text) {
      row.text(piece.name, {value.text, value.number});
    } else if (piece.type == FieldType::json) {
      row.json(piece.name, [&](TextBuffer& out) { append_list(out, {value.text, value.number}); });
    } else {
      row.field(piece.name, piece.type, value.number);
    }
  }
  return true;
}

std::span<const Spelling> spellings_of(std::string_view event) {
  static const auto by_event = [] {
    std::map<std::string_view, std::vector<Spelling>> all;
    for (const SpellingRow& row : spelling_rows) {
      for (const std::string_view name : split(row.events, ' ')) {
        all[name].emplace_back(row.pattern);
      }
    }
    return all;
  }();
  const auto found = by_event.find(event);
  return found == by_event.end() ? std::span<const Spelling>() : found->second;
}

}  // namespace tracebraid::ftrace
