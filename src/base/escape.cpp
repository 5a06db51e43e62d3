#include "base/escape.hpp"

#include <array>
#include <cstdint>
#include <cstring>

#include "base/bytes.hpp"
#include "base/digits.hpp"

namespace tracebraid {
namespace {

using ByteSet = std::array<bool, 256>;

constexpr ByteSet printable_ascii_except(std::string_view special) {
  ByteSet set{};
  for (std::size_t byte = ' '; byte <= '~'; ++byte) {
    set[byte] = special.find(static_cast<char>(byte)) == std::string_view::npos;
  }
  return set;
}

/// Of a well-formed character.
std::uint32_t code_point_of(std::string_view character) {
  const std::size_t lead_bits = character.size() == 1 ? 7 : 7 - character.size();
  std::uint32_t code = static_cast<std::uint8_t>(character[0]) & ((1U << lead_bits) - 1);
  for (const char next : character.substr(1)) {
    code = code << 6U | (static_cast<std::uint8_t>(next) & 0x3FU);
  }
  return code;
}

/// The C1 controls, and what breaks a line or turns the direction of the text after it: the line
/// and paragraph separators, and the bidirectional embeddings, overrides and isolates.
bool steers_display(std::uint32_t code) {
  return code < 0xA0 || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

/// Copies what is in `plain` and every well-formed non-ASCII character that only shows itself, and
/// hands the rest to `escape(character, well_formed)`.
template <typename Escape>
void append_escaped(TextBuffer& out, std::string_view text, const ByteSet& plain, Escape escape) {
  while (!text.empty()) {
    char* to = out.room(text.size());
    std::size_t run = 0;
    for (; run < text.size() && plain[static_cast<std::uint8_t>(text[run])]; ++run) {
      to[run] = text[run];
    }
    out.commit(to + run);
    text.remove_prefix(run);
    if (text.empty()) {
      return;
    }
    const std::size_t length = utf8_length(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(length, 1));
    if (length > 1 && !steers_display(code_point_of(character))) {
      out << character;
    } else {
      escape(character, length != 0);
    }
    text.remove_prefix(character.size());
  }
}

/// Writes the escapes that C and JSON share. False if `byte` has none.
bool append_short_escape(TextBuffer& out, char byte) {
  constexpr std::string_view raw = "\"\\\n\r\t";
  constexpr std::string_view letter = "\"\\nrt";
  const std::size_t index = raw.find(byte);
  if (index != std::string_view::npos) {
    out << '\\' << letter[index];
  }
  return index != std::string_view::npos;
}

void append_c_escaped(TextBuffer& out, std::string_view text, const ByteSet& plain) {
  append_escaped(out, text, plain, [&](std::string_view character, bool /*well_formed*/) {
    for (const char byte : character) {
      if (!append_short_escape(out, byte)) {
        append_hex(out << "\\x", {&byte, 1});
      }
    }
  });
}

constexpr ByteSet plain_anywhere = printable_ascii_except("");
constexpr ByteSet plain_in_quotes = printable_ascii_except("\"\\");

/// Sets the top bit of some byte if any of the eight is not in `plain_in_quotes`.
constexpr std::uint64_t special_in_quotes(std::uint64_t bytes) {
  constexpr std::uint64_t ones = 0x0101'0101'0101'0101U;
  return bytes | (bytes + ones) | (bytes - ' ' * ones) | ((bytes ^ '"' * ones) - ones) |
         ((bytes ^ '\\' * ones) - ones);
}

/// Most text needs no escape, which shows eight bytes at a time. Returns false if this does.
[[gnu::always_inline]] inline bool append_in_quotes_if_plain(TextBuffer& out,
                                                             std::string_view text) {
  const char* const from = text.data();
  const std::size_t size = text.size();
  char* const to = out.room(size + 2) + 1;
  std::uint64_t special = 0;
  if (size >= 8) {
    const auto copy = [&](std::size_t at) {
      special |= special_in_quotes(load_little<std::uint64_t>(from + at));
      std::memcpy(to + at, from + at, 8);
    };
    for (std::size_t at = 0; at + 8 < size; at += 8) {
      copy(at);
    }
    copy(size - 8);
  } else if (size >= 4) {
    special = special_in_quotes(std::uint64_t{load_little<std::uint32_t>(from)} << 32U |
                                load_little<std::uint32_t>(from + size - 4));
    std::memcpy(to, from, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else {
    for (std::size_t at = 0; at < size; ++at) {
      special |= plain_in_quotes[static_cast<std::uint8_t>(from[at])] ? 0 : 0x80;
      to[at] = from[at];
    }
  }
  if ((special & 0x8080'8080'8080'8080U) != 0) {
    return false;
  }
  to[-1] = to[size] = '"';
  out.commit(to + size + 1);
  return true;
}

}  // namespace

std::size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  if (lead < 0x80) {
    return 1;
  }
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) {
    return 0;
  }
  for (const char next : text.substr(1, length - 1)) {
    if ((static_cast<std::uint8_t>(next) & 0xC0U) != 0x80) {
      return 0;
    }
  }
  const std::uint32_t code = code_point_of(text.substr(0, length));
  constexpr std::array<std::uint32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < smallest[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

std::string valid_utf8(std::string_view text) {
  TextBuffer out;
  append_escaped(out, text, plain_anywhere, [&](std::string_view character, bool well_formed) {
    out << (well_formed ? character : replacement_character);
  });
  return std::string(view(out));
}

void append_json_string(TextBuffer& out, std::string_view text) {
  if (append_in_quotes_if_plain(out, text)) {
    return;
  }
  out << '"';
  append_escaped(out, text, plain_in_quotes, [&](std::string_view character, bool well_formed) {
    if (!well_formed) {
      out << replacement_character;
    } else if (!append_short_escape(out, character.back())) {
      append_in_base(out << "\\u", code_point_of(character), 4, lower_digits, 4);
    }
  });
  out << '"';
}

void append_printable(TextBuffer& out, std::string_view text) {
  append_c_escaped(out, text, plain_anywhere);
}

std::string printable(std::string_view text) {
  return written_by([&](TextBuffer& out) { append_printable(out, text); });
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    lines += printable(text.substr(0, end)) + "\n";
    text.remove_prefix(end + 1);
  }
  return lines + printable(text);
}

void append_quoted(TextBuffer& out, std::string_view text) {
  if (!append_in_quotes_if_plain(out, text)) {
    append_c_escaped(out << '"', text, plain_in_quotes);
    out << '"';
  }
}

void append_csv_cell(TextBuffer& out, std::string_view text) {
  static constexpr ByteSet plain = printable_ascii_except("\"");
  const std::size_t first = text.find_first_not_of(' ');
  const bool is_formula = first != std::string_view::npos &&
                          std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  // Some spreadsheets split at semicolons, which would start a new cell.
  const bool needs_quotes = text.find_first_of(",;\"") != std::string_view::npos;
  out << (needs_quotes ? "\"" : "") << (is_formula ? "'" : "");
  append_escaped(out, text, plain, [&](std::string_view character, bool /*well_formed*/) {
    if (character == "\"") {
      out << "\"\"";
    } else {
      append_printable(out, character);
    }
  });
  out << (needs_quotes ? "\"" : "");
}

std::string html_escaped(std::string_view text) {
  static constexpr ByteSet plain = printable_ascii_except("<>&\"'");
  TextBuffer out;
  append_escaped(out, text, plain, [&](std::string_view character, bool /*well_formed*/) {
    if (plain_anywhere[static_cast<std::uint8_t>(character[0])]) {
      append_hex(out << "&#x", character);
      out << ';';
    } else {
      append_printable(out, character);
    }
  });
  return std::string(view(out));
}

}  // namespace tracebraid
