#include "formats/ctf/metadata/tsdl_lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "formats/ctf/metadata/metadata.hpp"
#include "formats/ctf/spelling.hpp"

namespace tracebraid::ctf {

void Lexer::skip_blanks() {
  while (at_ < source_.size()) {
    const std::string_view rest = source_.substr(at_);
    if (rest[0] == ' ' || (rest[0] >= '\t' && rest[0] <= '\r')) {
      line_ += rest[0] == '\n' ? 1 : 0;
      ++at_;
      continue;
    }
    std::size_t length = 0;
    if (rest.starts_with("//")) {
      length = std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      const std::size_t close = rest.find("*/", 2);
      if (close == std::string_view::npos) {
        throw MetadataError(line_, "the text ends inside a comment", true);
      }
      length = close + 2;
    } else {
      return;
    }
    line_ += static_cast<std::uint32_t>(std::count(rest.begin(), rest.begin() + length, '\n'));
    at_ += length;
  }
}

void Lexer::scan_integer(std::string_view digits) {
  const std::string_view spelling = digits;
  digits = digits.substr(0, digits.find_last_not_of("uUlL") + 1);
  int base = digits[0] == '0' ? 8 : 10;
  if (digits.starts_with("0x") || digits.starts_with("0X")) {
    base = 16;
    digits.remove_prefix(2);
  }
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, next_.integer, base);
  if (error != std::errc() || stop != end) {
    throw MetadataError(line_,
                        fmt::format("\"{:.40}\" is not an integer of at most 64 bits", spelling),
                        at_ == source_.size());
  }
}

char Lexer::scan_escape() {
  constexpr std::string_view letters = "abfnrtv";
  constexpr std::string_view controls = "\a\b\f\n\r\t\v";
  const bool is_hex = source_[at_] == 'x';
  // A third hexadecimal digit belongs to the escape only where the value still fits a byte.
  const bool has_two_digits = is_hex && !source_.substr(at_).starts_with("x0");
  const std::string_view digits = source_.substr(at_ + (is_hex ? 1 : 0), has_two_digits ? 2 : 3);
  unsigned code = 0;
  const auto [stop, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hex ? 16 : 8);
  if (error == std::errc()) {
    at_ = static_cast<std::size_t>(stop - source_.data());
    return static_cast<char>(code);
  }
  const char letter = source_[at_++];
  const std::size_t known = letters.find(letter);
  return known == std::string_view::npos ? letter : controls[known];
}

void Lexer::scan_literal() {
  const char quote = source_[at_++];
  while (at_ < source_.size()) {
    const char c = source_[at_++];
    if (c == quote) {
      next_.text.resize(std::min(next_.text.find('\0'), next_.text.size()));  // As in C.
      return;
    }
    if (c == '\0') {
      throw MetadataError(line_, "a string holds a NUL byte");
    }
    line_ += c == '\n' ? 1 : 0;
    next_.text += c == '\\' && at_ < source_.size() ? scan_escape() : c;
  }
  throw MetadataError(next_.line, "the text ends inside a string", true);
}

const Token& Lexer::scan() {
  skip_blanks();
  next_.line = line_;
  next_.integer = 0;
  next_.text.clear();
  const std::size_t start = at_;
  const std::string_view rest = source_.substr(at_);
  if (rest.empty()) {
    next_.kind = Token::Kind::end;
  } else if (rest[0] == '"' || rest[0] == '\'') {
    next_.kind = Token::Kind::text;
    scan_literal();
  } else if (is_word_character(rest[0])) {
    at_ += std::ranges::find_if_not(rest, is_word_character) - rest.begin();
    next_.kind = is_decimal_digit(rest[0]) ? Token::Kind::integer : Token::Kind::word;
    if (next_.kind == Token::Kind::integer) {
      scan_integer(rest.substr(0, at_ - start));
    }
  } else {
    next_.kind = Token::Kind::punctuation;
    at_ += rest.starts_with("...") ? 3 : rest.starts_with(":=") ? 2 : 1;
  }
  next_.spelling = rest.substr(0, at_ - start);
  has_next_ = true;
  return next_;
}

Token Lexer::take() {
  taken_line_ = peek().line;
  has_next_ = false;
  return std::move(next_);
}

bool Lexer::accept(std::string_view spelling) {
  if (!at(spelling)) {
    return false;
  }
  taken_line_ = next_.line;
  has_next_ = false;
  return true;
}

std::string_view Lexer::peek_flat_block() {
  constexpr std::size_t longest = 256;
  if (!at("{")) {
    return {};
  }
  const std::string_view rest = source_.substr(at_ - 1, longest);
  const std::string_view block = rest.substr(0, rest.find('}') + 1);
  const auto is_special = [](char c) {
    return c == '{' || c == '"' || c == '\'' || c == '/' || c == '\n';
  };
  return std::ranges::count_if(block, is_special) == 1 ? block : std::string_view();
}

void Lexer::skip_flat_block() {
  at_ += peek_flat_block().size() - 1;
  accept("{");
}

void Lexer::expect(std::string_view spelling) {
  if (!accept(spelling)) {
    expected(fmt::format("\"{}\"", spelling));
  }
}

std::string_view Lexer::word(std::string_view purpose) {
  if (peek().kind != Token::Kind::word) {
    expected(purpose);
  }
  return take().spelling;
}

void Lexer::expected(std::string_view wanted) {
  const Token& found = peek();
  const std::string what = found.kind == Token::Kind::end
                               ? "the end of the text"
                               : fmt::format("\"{}\"", found.spelling.substr(0, 40));
  std::string cause = fmt::format("expected {}, but found {}", wanted, what);
  std::ranges::replace(cause, '\0', '?');
  throw MetadataError(found.line, cause, at_ == source_.size());
}

void Lexer::fail(const std::string& cause) const {
  // A name that touches the end of the text may be the stump of another.
  throw MetadataError(taken_line_, cause, at_ == source_.size() && !source_.ends_with(';'));
}

}  // namespace tracebraid::ctf
