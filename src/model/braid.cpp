#include "model/braid.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tracebraid {

Selection Selection::without_fields() const {
  Selection bare = *this;
  bare.values = bare.fields = false;
  return bare;
}

bool Selection::wants(std::string_view event_name) const {
  return events.empty() || std::ranges::any_of(events, [&](const std::string& glob) {
           return glob_matches(glob, event_name);
         });
}

}  // namespace tracebraid
