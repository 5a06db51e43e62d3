#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

// The constants and words of CTF that both the reader and the writer need.

namespace tracebraid::ctf {

/// In `env` of every trace that tracebraid writes: the widest bound of its times.
inline constexpr std::string_view merged_trace_key = "tracebraid_error_ns";

inline constexpr std::uint32_t packet_magic = 0xC1FC1FC1;

[[nodiscard]] constexpr bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

[[nodiscard]] constexpr bool is_word_character(char c) {
  return is_decimal_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Words of C that may make up the name of an alias, as in "unsigned long".
inline constexpr std::string_view c_type_words[] = {"char",     "double", "float",    "int",
                                                    "long",     "short",  "void",     "signed",
                                                    "unsigned", "_Bool",  "_Complex", "_Imaginary"};
inline constexpr std::string_view tsdl_keywords[] = {
    "align",   "callsite", "clock",  "const",  "enum",  "env",       "event",   "floating_point",
    "integer", "stream",   "string", "struct", "trace", "typealias", "typedef", "variant"};

[[nodiscard]] constexpr bool is_c_type_word(std::string_view word) {
  return std::ranges::find(c_type_words, word) != std::end(c_type_words);
}

[[nodiscard]] constexpr bool is_tsdl_keyword(std::string_view word) {
  return std::ranges::find(tsdl_keywords, word) != std::end(tsdl_keywords);
}

/// Whether a field needs an underscore in front to have this name.
[[nodiscard]] constexpr bool is_reserved_word(std::string_view word) {
  return is_tsdl_keyword(word) || is_c_type_word(word);
}

/// A name without its first underscore, which only escapes keywords.
[[nodiscard]] constexpr std::string_view unescaped(std::string_view name) {
  return name.substr(name.starts_with('_') ? 1 : 0);
}

}  // namespace tracebraid::ctf
