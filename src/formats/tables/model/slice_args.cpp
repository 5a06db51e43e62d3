#include "formats/tables/model/slice_args.hpp"

#include "base/escape.hpp"
#include "base/text.hpp"
#include "model/json.hpp"
#include "model/statement.hpp"

namespace tracebraid::tables {
namespace {

std::string next_json_key(std::string_view name, std::string_view on_clash,
                          std::set<std::string>& taken) {
  std::string key = valid_utf8(name);
  key.insert(0, taken.contains(key) ? on_clash : "");
  return written_by([&](TextBuffer& out) {
    out << (taken.empty() ? "" : ",");
    append_json_string(out, claim_name(key, "#", taken));
    out << ':';
  });
}

}  // namespace

void ArgsWriter::append(TextBuffer& out, const meaning::Slice& slice) {
  const EventRef begin = slice.begin_event;
  if (begin.row != nullptr && begin.type().name.starts_with(statement::prefix)) {
    if (const auto args = begin.type().find("args")) {
      append_json(out, begin.field(*args));
      return;
    }
  }

  const Keys& keys = keys_of(slice);
  out << '{';
  for (const Key& key : keys.of_begin) {
    append_json(out << key.json, begin.field(key.slot));
  }
  for (const Key& key : keys.of_end) {
    append_json(out << key.json, slice.end_event.field(key.slot));
  }
  if (slice.notes != nullptr) {
    std::set<std::string> taken = keys.taken;
    for (const auto& [name, value] : *slice.notes) {
      append_json_string(out << next_json_key(name, "", taken), value);
    }
  }
  out << '}';
}

const ArgsWriter::Keys& ArgsWriter::keys_of(const meaning::Slice& slice) {
  const auto class_of = [](EventRef event) {
    return event.row != nullptr ? &event.type() : nullptr;
  };
  const auto [entry, is_new] =
      keys_.try_emplace({class_of(slice.begin_event), class_of(slice.end_event)});
  Keys& keys = entry->second;
  const auto payload_of = [&](const EventClass* type, std::string_view on_clash) {
    std::vector<Key> payload;
    for (std::uint32_t slot = 0; type != nullptr && slot < type->fields.size(); ++slot) {
      if (const Field& field = type->fields[slot]; field.scope == Scope::payload) {
        payload.push_back({slot, next_json_key(field.name, on_clash, keys.taken)});
      }
    }
    return payload;
  };
  if (is_new) {
    keys.of_begin = payload_of(entry->first.first, "");
    keys.of_end = payload_of(entry->first.second, "end_");
  }
  return keys;
}

}  // namespace tracebraid::tables
