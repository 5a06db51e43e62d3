#include "formats/tables/model/slice_args.hpp"

#include <set>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "model/json.hpp"
#include "model/statement.hpp"

namespace tracebraid::tables {

void append_args(TextBuffer& out, const meaning::Slice& slice) {
  const EventRef begin = slice.begin_event;
  if (begin.row != nullptr && begin.type().name.starts_with(statement::prefix)) {
    if (const auto args = begin.type().find("args")) {
      append_json(out, begin.field(*args));
      return;
    }
  }

  std::set<std::string> taken;
  const auto add_key = [&](std::string_view name, std::string_view on_clash) {
    std::string key = valid_utf8(name);
    key.insert(0, taken.contains(key) ? on_clash : "");
    out << (taken.empty() ? "" : ",");
    append_json_string(out, claim_name(key, "#", taken));
    out << ':';
  };
  const auto add_payload = [&](EventRef event, std::string_view on_clash) {
    for (std::uint32_t slot = 0; event.row != nullptr && slot < event.type().fields.size();
         ++slot) {
      if (const Field& field = event.type().fields[slot]; field.scope == Scope::payload) {
        add_key(field.name, on_clash);
        append_json(out, event.field(slot));
      }
    }
  };

  out << '{';
  add_payload(begin, "");
  add_payload(slice.end_event, "end_");
  if (slice.notes != nullptr) {
    for (const auto& [name, value] : *slice.notes) {
      add_key(name, "");
      append_json_string(out, value);
    }
  }
  out << '}';
}

}  // namespace tracebraid::tables
