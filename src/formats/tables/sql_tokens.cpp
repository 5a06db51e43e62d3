#include "formats/tables/sql_tokens.hpp"

#include <algorithm>
#include <cassert>
#include <cctype>

#include "base/text.hpp"

namespace tracebraid::tables {
namespace {

bool is_word_byte(unsigned char byte) {
  return byte >= 0x80 || std::isalnum(byte) != 0 || byte == '_';
}

std::size_t word_length(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_byte) - text.begin());
}

/// Of the blank or the comment that `text` begins with; 0 if there is none.
std::size_t filler_length(std::string_view text) {
  if (text.starts_with("--")) {
    return std::min(text.find_first_of("\r\n"), text.size());
  }
  std::size_t at = 0;
  for (int open = 0; at < text.size() && (open > 0 || (at == 0 && text.starts_with("/*")));) {
    const std::string_view pair = text.substr(at, 2);
    open += pair == "/*" ? 1 : 0;
    open -= pair == "*/" ? 1 : 0;
    at += pair == "/*" || pair == "*/" ? 2 : 1;
  }
  return at == 0 && std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : at;
}

/// A quote inside is doubled or, where `has_escapes`, follows a backslash.
std::size_t quoted_length(std::string_view text, bool has_escapes) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text[0] && !text.substr(at + 1).starts_with(text[0])) {
      return at + 1;
    }
    at += text[at] == text[0] || (has_escapes && text[at] == '\\') ? 1 : 0;
  }
  return text.size();
}

/// The "$tag$" that `text` begins with, if any.
std::string_view dollar_quote(std::string_view text) {
  const std::size_t end = 1 + word_length(text.substr(1));
  return text[0] == '$' && text.substr(end).starts_with('$') ? text.substr(0, end + 1) : "";
}

SqlToken first_token(std::string_view text) {
  using Kind = SqlToken::Kind;
  if (text[0] == '\'' || text[0] == '"') {
    return {text[0] == '"' ? Kind::quoted_name : Kind::string,
            text.substr(0, quoted_length(text, false))};
  }
  if (text.starts_with("E'") || text.starts_with("e'")) {
    return {Kind::string, text.substr(0, 1 + quoted_length(text.substr(1), true))};
  }
  if (const std::string_view quote = dollar_quote(text); !quote.empty()) {
    const std::size_t close = std::min(text.find(quote, quote.size()), text.size());
    return {Kind::string, text.substr(0, close + quote.size())};
  }
  const std::size_t length = word_length(text);
  return {length != 0 ? Kind::word : Kind::other, text.substr(0, std::max<std::size_t>(length, 1))};
}

}  // namespace

bool SqlToken::is(std::string_view keyword) const {
  return spelling.size() == keyword.size() && lower_case(spelling) == keyword;
}

std::string SqlToken::content() const {
  if (spelling[0] != '\'' && spelling[0] != '"') {
    return std::string(spelling);
  }
  std::string text;
  for (std::size_t at = 1; at + 1 < spelling.size(); at += spelling[at] == spelling[0] ? 2 : 1) {
    text += spelling[at];
  }
  return text;
}

std::vector<SqlToken> sql_tokens(std::string_view sql) {
  std::vector<SqlToken> tokens;
  for (int depth = 0; !sql.empty();) {
    if (const std::size_t filler = filler_length(sql); filler != 0) {
      sql.remove_prefix(filler);
      continue;
    }
    SqlToken& token = tokens.emplace_back(first_token(sql));
    depth -= token.is(")") ? 1 : 0;
    token.depth = depth;
    depth += token.is("(") ? 1 : 0;
    sql.remove_prefix(token.spelling.size());
  }
  return tokens;
}

std::string_view spelling_of(std::span<const SqlToken> tokens) {
  assert(!tokens.empty());
  return {tokens.front().spelling.begin(), tokens.back().spelling.end()};
}

}  // namespace tracebraid::tables
