#include "meaning/vocabulary.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tracebraid::meaning {

bool matches_any(std::string_view globs, std::string_view name) {
  return std::ranges::any_of(split(globs, ' '),
                             [&](std::string_view glob) { return glob_matches(glob, name); });
}

void Vocabulary::on_any(std::string_view events, Handler handler, Then then) {
  terms_.push_back(
      {events, then, [handler = std::move(handler)](const Fields& /*fields*/, Handler& made) {
         made = handler;
         return true;
       }});
}

bool Vocabulary::bind_terms(const Fields& fields, std::vector<Handler>& handlers) const {
  for (const Term& term : terms_) {
    Handler handler;
    if (!matches_any(term.events, fields.event_name()) || !term.make(fields, handler)) {
      continue;
    }
    if (handler) {
      handlers.push_back(std::move(handler));
    }
    if (term.then == Then::stop) {
      return true;
    }
  }
  return false;
}

}  // namespace tracebraid::meaning
