#include "formats/json/trace_event.hpp"

namespace tracebraid::json {
namespace {

/// A key of up to 8 bytes as a number to switch on.
constexpr std::uint64_t key_code(std::string_view key) {
  std::uint64_t code = 0;
  for (std::size_t index = key.size(); index-- > 0;) {
    code = code << 8U | static_cast<std::uint8_t>(key[index]);
  }
  return code;
}

/// The same of a key in padded text, or 0 for a longer one.
[[gnu::always_inline]] inline std::uint64_t padded_key_code(std::string_view key) {
  return key.size() > 8 ? 0
                        : load_little<std::uint64_t>(key.data()) &
                              low_bits(8 * static_cast<unsigned>(key.size()));
}

Value* rare_member(TraceEvent::Rare& rare, std::uint64_t code) {
  switch (code) {
    case key_code("id2"): return &rare.id2;
    case key_code("scope"): return &rare.scope;
    case key_code("s"): return &rare.s;
    case key_code("bp"): return &rare.bp;
    case key_code("bind_id"): return &rare.bind_id;
    case key_code("flow_in"): return &rare.flow_in;
    case key_code("flow_out"): return &rare.flow_out;
    default: return nullptr;
  }
}

[[gnu::always_inline]] inline Value& member_of(TraceEvent& event, std::uint64_t code,
                                               Value& other) {
  switch (code) {
    case key_code("ph"): return event.usual.ph;
    case key_code("name"): return event.usual.name;
    case key_code("cat"): return event.usual.cat;
    case key_code("ts"): return event.usual.ts;
    case key_code("dur"): return event.usual.dur;
    case key_code("tts"): return event.usual.tts;
    case key_code("tdur"): return event.usual.tdur;
    case key_code("pid"): return event.usual.pid;
    case key_code("tid"): return event.usual.tid;
    case key_code("id"): return event.usual.id;
    case key_code("args"): return event.usual.args;
    default: break;
  }
  Value* rare = rare_member(event.rare, code);
  event.has_rare = event.has_rare || rare != nullptr;
  return rare != nullptr ? *rare : other;
}

[[gnu::always_inline]] inline bool read_arguments(TraceEvent& event, Parser& in) {
  const char* const first = in.position();
  event.arguments.clear();
  const bool is_whole = in.read_members([&](const Value& key) __attribute__((always_inline)) {
    Argument& argument = event.arguments.emplace_back();
    argument.key = {key.type, key.has_escapes, key.text};
    return in.read(argument.value);
  });
  event.usual.args = {Value::Type::object, false, {first, in.position()}};
  return is_whole;
}

}  // namespace

bool TraceEvent::read(Parser& parser) {
  // Not `usual = {}`, for which GCC uses a string instruction that is slow to start.
  [](auto&... values) { ((values = {}), ...); }(usual.ph, usual.name, usual.cat, usual.ts,
                                                usual.dur, usual.tts, usual.tdur, usual.pid,
                                                usual.tid, usual.id, usual.args);
  if (has_rare) {
    rare = {};
  }
  has_rare = has_members = false;
  arguments.clear();
  Value other;
  Parser in = parser;  // A copy can stay in a register.
  const bool is_whole = in.read_members([&](const Value& key) __attribute__((always_inline)) {
    has_members = true;
    Value& member = member_of(*this, padded_key_code(key.text), other);
    return &member == &usual.args && in.peek() == '{' ? read_arguments(*this, in) : in.read(member);
  });
  parser = in;
  return is_whole;
}

}  // namespace tracebraid::json
