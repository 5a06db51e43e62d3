// Any text gives tokens that are parts of it, in order, and that read the same one at a time.

#include <cstdlib>

#include "base/bytes.hpp"
#include "formats/tables/sql_tokens.hpp"

namespace {

void require(bool holds) {
  if (!holds) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tracebraid::tables;
  std::string_view rest = tracebraid::as_text({data, size});
  const std::vector<SqlToken> tokens = sql_tokens(rest);
  int depth = 0;
  for (const SqlToken& token : tokens) {
    const auto skipped = static_cast<std::size_t>(token.spelling.data() - rest.data());
    require(!token.spelling.empty() && skipped < rest.size());
    require(sql_tokens(rest.substr(0, skipped)).empty());
    rest = rest.substr(skipped).substr(token.spelling.size());

    const std::vector<SqlToken> alone = sql_tokens(token.spelling);
    require(alone.size() == 1 && alone[0].kind == token.kind);
    require(alone[0].spelling == token.spelling && token.content().size() <= token.spelling.size());

    depth -= token.is(")") ? 1 : 0;
    require(token.depth == depth);
    depth += token.is("(") ? 1 : 0;
  }
  require(sql_tokens(rest).empty());
  require(tokens.empty() || sql_tokens(spelling_of(tokens)).size() == tokens.size());
  return 0;
}
