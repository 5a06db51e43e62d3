#include "formats/ftrace/text/event_text.hpp"

#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/ftrace/cursor.hpp"
#include "formats/ftrace/names.hpp"
#include "formats/ftrace/text/named_values.hpp"
#include "reader/field_names.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid::ftrace {
namespace {

/// The text inside the comment by which a graph shows another event, or else all of `head.rest`.
std::string_view event_text_of(const LineHead& head) {
  const std::size_t open =
      head.kind == LineHead::Kind::graph ? head.rest.find_first_not_of(" |") : head.rest.npos;
  if (open == head.rest.npos || !head.rest.substr(open).starts_with("/* ")) {
    return head.rest;
  }
  const std::string_view text = head.rest.substr(open + 3);
  return text.substr(0, text.rfind(" */"));
}

/// The kernel names the function that wrote a marker, or its address if it may not show that.
[[gnu::always_inline]] inline bool take_marker_label(Cursor& in) {
  Cursor ahead = in;
  std::uint64_t address = 0;
  if (ahead.take("print:")) {
    ahead.skip_spaces();
  }
  if (!ahead.take("tracing_mark_write:") &&
      !(in.rest.starts_with('0') && ahead.take_hexadecimal(address) && ahead.take(":"))) {
    return false;
  }
  ahead.take(" ");
  in = ahead;
  return true;
}

bool is_stack(std::string_view text) {
  return text.starts_with("<stack trace>") || text.starts_with("<user stack trace>") ||
         text.starts_with("kernel_stack:") || text.starts_with("user_stack:");
}

/// "+ 12.345 us", whose first character marks a long one.
std::optional<std::int64_t> duration_in(std::string_view column) {
  Cursor in{column};
  in.take_while([](char c) { return !is_digit(c); });
  return in.rest.empty() ? std::nullopt : parse_duration(in.rest);
}

/// A call is indented by two spaces, and two more for each around it.
std::size_t take_depth(Cursor& in) { return std::max<std::size_t>(in.skip_spaces() / 2, 1) - 1; }

}  // namespace

std::string_view marker_of(const LineHead& head) {
  Cursor in{event_text_of(head)};
  return take_marker_label(in) ? in.rest : std::string_view();
}

bool is_decoration(const LineHead& head) {
  return head.kind == LineHead::Kind::graph && head.rest.find("=====") < head.rest.find('|');
}

std::optional<Reading> leaf_end(const LineHead& head) {
  if (head.kind != LineHead::Kind::graph && !head.rest.starts_with("funcgraph_entry")) {
    return std::nullopt;
  }
  const std::size_t bar = head.rest.find('|');
  const bool is_leaf = bar != head.rest.npos && head.rest.find(");", bar) != head.rest.npos;
  const auto duration = is_leaf ? duration_in(head.rest.substr(0, bar)) : std::nullopt;
  if (!duration || !head.time) {
    return std::nullopt;
  }
  const std::uint64_t start = head.time->reading;
  return Reading{std::max(start, start + (head.time->step == 0 ? 0 : *duration))};
}

void EventText::read_leaf_end(const LineHead& head) {
  head_ = &head;
  close();
  begin(own_name::leaf_exit);
  Cursor in{head.rest.substr(head.rest.find('|') + 1)};
  row_.field(own_name::depth, FieldType::signed_integer, take_depth(in));
}

bool EventText::extend(std::string_view line) {
  const std::string_view frame = trim(line);
  if (open_ == Open::nothing ||
      !(open_ == Open::stack ? frame.starts_with("=>") : looks_like_text(line))) {
    return false;
  }
  // The field is the last of the batch, and so is its text.
  TextBuffer& bytes = row_.batch().bytes;
  Slot& field = row_.batch().slots.back();
  if (open_ == Open::marker) {
    bytes << '\n' << line;
  } else {
    bytes.truncate(bytes.size() - 1);
    append_json_string(bytes << (bytes.back() == '[' ? "" : ","), trim(frame.substr(2)));
    bytes << ']';
  }
  field = pack(start_of(field), bytes.size() - start_of(field));
  return true;
}

void EventText::read(const LineHead& head) {
  head_ = &head;
  close();
  const std::string_view text = event_text_of(head);
  const bool is_call = head.kind == LineHead::Kind::graph && text.data() == head.rest.data();
  if (!is_call || !read_graph(text)) {
    read_event(text);
  }
}

inline void EventText::begin(const std::string& name) {
  row_.begin(&name);
  row_.context(field_name::cpu, FieldType::unsigned_integer, head_->cpu);
  if (head_->pid) {
    row_.context(field_name::pid, FieldType::signed_integer, *head_->pid);
  }
  if (head_->task) {
    row_.context(field_name::tid, FieldType::signed_integer, head_->task->tid);
  }
}

void EventText::read_event(std::string_view text) {
  Cursor in{text};
  if (take_marker_label(in)) {
    read_marker(in.rest);
    return;
  }
  const std::string_view name = in.take_word();
  if (!name.empty() && in.take(":")) [[likely]] {
    in.skip_spaces();
    read_named_event(name, in.rest);
  } else if (is_stack(text)) {
    read_stack(text.starts_with("<user") ? own_name::user_stack : own_name::kernel_stack);
  } else if (name.starts_with("sys_") && read_system_call(name.substr(4), in.rest)) {
    return;
  } else if (const std::size_t arrow = text.find(" <-"); arrow != text.npos) {
    begin(own_name::function);
    row_.text(own_name::ip, text.substr(0, arrow));
    row_.text(own_name::parent_ip, text.substr(arrow + 3));
  } else {
    read_marker(text);  // A graph shows a marker with nothing before it.
  }
}

void EventText::read_named_event(std::string_view name, std::string_view text) {
  if (name.starts_with("funcgraph_") && read_graph(text)) {
    return;
  }
  const std::string& kept = row_.name(name);
  if (name == own_name::kernel_stack || name == own_name::user_stack) {
    read_stack(kept);
    return;
  }
  begin(kept);
  const auto [known, is_new] = spellings_.try_emplace(&kept);
  if (is_new) {
    known->second = spellings_of(name);
  }
  while (text.ends_with(' ')) {
    text.remove_suffix(1);
  }
  for (const Spelling& spelling : known->second) {
    if (spelling.read(text, row_)) {
      return;
    }
  }
  Cursor result{text};
  if (std::uint64_t value = 0;
      name.starts_with("sys_exit_") && result.take_hexadecimal(value) && result.rest.empty()) {
    row_.field(own_name::ret, FieldType::signed_integer, value);
  } else {
    add_named_values(text, NumberBase::decimal, row_);
  }
}

/// The kernel prints sys_enter_read as "sys_read(fd: 3, ...)", and its exit as "sys_read -> 0x1".
bool EventText::read_system_call(std::string_view name, std::string_view text) {
  Cursor in{text};
  if (in.take("(") && in.rest.ends_with(')')) {
    begin(row_.name(std::string("sys_enter_").append(name)));
    in.rest.remove_suffix(1);
    add_named_values(in.rest, NumberBase::hexadecimal, row_);
    return true;
  }
  std::uint64_t result = 0;
  if (!in.take(" -> ") || !in.take_hexadecimal(result)) {
    return false;
  }
  begin(row_.name(std::string("sys_exit_").append(name)));
  row_.field(own_name::ret, FieldType::signed_integer, result);
  return true;
}

/// A duration if the call has ended, a bar, and the call: "0.541 us |    kfree();".
bool EventText::read_graph(std::string_view text) {
  const std::size_t bar = text.find('|');
  if (bar == text.npos) {
    return false;
  }
  read_call(text.substr(bar + 1));
  if (const std::optional<std::int64_t> duration = duration_in(text.substr(0, bar))) {
    row_.field(own_name::duration, FieldType::signed_integer, *duration);
  }
  return true;
}

void EventText::read_call(std::string_view text) {
  Cursor in{text};
  const std::size_t depth = take_depth(in);
  const bool is_exit = in.take("}");
  begin(is_exit ? own_name::funcgraph_exit : own_name::funcgraph_entry);
  if (!is_exit || in.take(" /* ")) {
    row_.text(own_name::func, in.take_while([](char c) { return c != '(' && c != ' '; }));
  }
  row_.field(own_name::depth, FieldType::signed_integer, depth);
}

void EventText::read_stack(const std::string& name) {
  begin(name);
  row_.json(own_name::caller, [](TextBuffer& out) { out << "[]"; });
  open_ = Open::stack;
}

void EventText::read_marker(std::string_view text) {
  begin(own_name::print);
  row_.text(own_name::buf, text);
  open_ = Open::marker;
}

}  // namespace tracebraid::ftrace
