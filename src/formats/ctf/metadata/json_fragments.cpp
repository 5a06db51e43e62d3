// CTF 2 metadata: JSON objects, each after a record separator (RFC 7464).

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "base/text.hpp"
#include "formats/ctf/limits.hpp"
#include "formats/ctf/metadata/parse.hpp"

namespace tracebraid::ctf {
namespace {

using Json = nlohmann::ordered_json;

template <typename T>
using Names = std::initializer_list<std::pair<std::string_view, T>>;

const Names<Root> origin_names = {{"packet-header", Root::packet_header},
                                  {"packet-context", Root::packet_context},
                                  {"event-record-header", Root::event_header},
                                  {"event-record-common-context", Root::common_context},
                                  {"event-record-specific-context", Root::specific_context},
                                  {"event-record-payload", Root::payload}};

const Names<Role> role_names = {{"packet-magic-number", Role::magic},
                                {"metadata-stream-uuid", Role::uuid},
                                {"data-stream-class-id", Role::stream_class_id},
                                {"data-stream-id", Role::stream_id},
                                {"packet-total-length", Role::total_length},
                                {"packet-content-length", Role::content_length},
                                {"default-clock-timestamp", Role::event_time},
                                {"packet-end-default-clock-timestamp", Role::end_time},
                                {"discarded-event-record-counter-snapshot", Role::discarded_events},
                                {"packet-sequence-number", Role::sequence_number},
                                {"event-record-class-id", Role::event_class_id}};

const Names<Encoding> encoding_names = {{"utf-8", Encoding::utf8},
                                        {"utf-16le", Encoding::utf16le},
                                        {"utf-16be", Encoding::utf16be},
                                        {"utf-32le", Encoding::utf32le},
                                        {"utf-32be", Encoding::utf32be}};

const Names<Shape> shape_names = {{"fixed-length-bit-array", Shape::integer},
                                  {"fixed-length-bit-map", Shape::integer},
                                  {"fixed-length-unsigned-integer", Shape::integer},
                                  {"fixed-length-signed-integer", Shape::integer},
                                  {"fixed-length-boolean", Shape::boolean},
                                  {"fixed-length-floating-point-number", Shape::real},
                                  {"variable-length-unsigned-integer", Shape::varint},
                                  {"variable-length-signed-integer", Shape::varint},
                                  {"null-terminated-string", Shape::terminated_text},
                                  {"static-length-string", Shape::sized_text},
                                  {"dynamic-length-string", Shape::sized_text},
                                  {"static-length-blob", Shape::blob},
                                  {"dynamic-length-blob", Shape::blob},
                                  {"structure", Shape::structure},
                                  {"static-length-array", Shape::array},
                                  {"dynamic-length-array", Shape::array},
                                  {"variant", Shape::variant},
                                  {"optional", Shape::optional}};

/// What LTTng and babeltrace call the levels that CTF 1.8 numbers from 0.
constexpr std::string_view log_level_names[] = {
    "emergency",    "alert",      "critical",       "error",         "warning",
    "notice",       "info",       "debug:system",   "debug:program", "debug:process",
    "debug:module", "debug:unit", "debug:function", "debug:line",    "debug"};

/// Blanks the commas before a closing bracket, which some producers write, and bounds the nesting.
std::string strict_json(std::string_view text, std::uint32_t fragment) {
  constexpr unsigned json_levels_per_class = 4;
  std::string json(text);
  std::size_t comma = std::string::npos;
  unsigned depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (in_string) {
      at += c == '\\' ? 1 : 0;
      in_string = c != '"';
      continue;
    }
    if ((c == '{' || c == '[') && ++depth > json_levels_per_class * max_nesting) {
      throw MetadataError(fragment, fmt::format("types nest more than {} deep", max_nesting));
    }
    if ((c == '}' || c == ']') && depth != 0) {
      --depth;
      if (comma != std::string::npos) {
        json[comma] = ' ';
      }
    }
    in_string = c == '"';
    if (static_cast<unsigned char>(c) > ' ') {
      comma = c == ',' ? at : std::string::npos;
    }
  }
  return json;
}

class FragmentParser {
public:
  Metadata parse(std::string_view text) {
    metadata_.major = 2;
    std::vector<std::string_view> fragments = split(text, '\x1e');
    std::erase(fragments, std::string_view());
    std::unordered_set<std::string_view> seen;
    for (const std::string_view fragment : fragments) {
      ++place_;
      if (!seen.insert(fragment).second) {
        metadata_.forgive_repeat(place_);
        continue;
      }
      Json json;
      try {
        json = Json::parse(strict_json(fragment, place_));
      } catch (const Json::exception& error) {
        const std::string_view what = error.what();
        require(place_ == fragments.size() && metadata_.has_events(),
                fmt::format("it is not JSON: {:.200}", what.substr(what.find(' ') + 1)));
        metadata_.remarks.push_back({Severity::damage, "ctf.truncated_metadata", place_,
                                     "the last fragment is not whole; the others are used",
                                     "Copy the trace again"});
        break;
      }
      apply(json);
    }
    require(!metadata_.streams.empty() || has_trace_,
            "the metadata has neither a trace class nor a data stream class");
    require(!metadata_.streams.empty(), "the metadata has no data stream class");
    if (!metadata_.has_events()) {
      metadata_.refuse_if_any_is_left_out();
    }
    return std::move(metadata_);
  }

private:
  void require(bool condition, const std::string& cause) const {
    if (!condition) {
      throw MetadataError(place_, cause);
    }
  }

  void require_kind(bool condition, std::string_view key, std::string_view kind) const {
    if (!condition) {
      throw MetadataError(place_, fmt::format("\"{}\" must be {}", key, kind));
    }
  }

  static const Json* find(const Json& object, const char* key) {
    const auto found = object.find(key);
    return found == object.end() ? nullptr : &*found;
  }

  const Json& get(const Json& object, const char* key) const {
    const Json* value = find(object, key);
    require_kind(value != nullptr, key, "present");
    return *value;
  }

  /// An array or an object, as `empty` is; `empty` itself where the key is absent.
  const Json& container(const Json& object, const char* key, const Json& empty) const {
    const Json* value = find(object, key);
    require_kind(value == nullptr || value->type() == empty.type(), key,
                 empty.is_array() ? "an array" : "an object");
    return value != nullptr ? *value : empty;
  }
  const Json& list(const Json& object, const char* key) const {
    return container(object, key, empty_array_);
  }
  const Json& table(const Json& object, const char* key) const {
    return container(object, key, empty_object_);
  }

  Int128 integer(const Json& value, std::string_view key) const {
    require_kind(value.is_number_integer(), key, "an integer of at most 64 bits");
    return value.is_number_unsigned() ? Int128{value.get<std::uint64_t>()}
                                      : Int128{value.get<std::int64_t>()};
  }

  std::uint64_t natural(const Json& object, const char* key,
                        std::optional<std::uint64_t> fallback = {}) const {
    if (fallback && find(object, key) == nullptr) {
      return *fallback;
    }
    const Int128 value = integer(get(object, key), key);
    require_kind(value >= 0, key, "zero or more");
    return static_cast<std::uint64_t>(value);
  }

  std::string text(const Json& object, const char* key, const char* fallback = nullptr) const {
    if (fallback != nullptr && find(object, key) == nullptr) {
      return fallback;
    }
    const Json& value = get(object, key);
    require_kind(value.is_string(), key, "a string");
    return value.get<std::string>();
  }

  template <typename T>
  T look_up(Names<T> names, std::string_view name, std::string_view what) const {
    const auto found = std::ranges::find(names, name, &std::pair<std::string_view, T>::first);
    if (found == names.end()) {
      throw MetadataError(place_, fmt::format("\"{}\" is not a known {}", name, what));
    }
    return found->second;
  }

  void refuse_extensions(const Json& object) const {
    for (const auto& space : table(object, "extensions").items()) {
      require_kind(space.value().is_object(), "extensions", "an object of objects");
      if (!space.value().empty()) {
        require(false, fmt::format("the extension \"{}\" of the namespace \"{}\" is not supported",
                                   space.value().begin().key(), space.key()));
      }
    }
  }

  /// Namespace, name and UID as one string; empty without a UID.
  std::string identity(const Json& object) const {
    const std::string uid = text(object, "uid", "");
    // A UUID says it all, and equals what a CTF 1.8 trace on the same clock declares.
    if (uid.empty() || (uid.size() == 36 && std::ranges::count(uid, '-') == 4)) {
      return lower_case(uid);
    }
    return fmt::format("{}/{}/{}", text(object, "namespace", ""), text(object, "name", ""), uid);
  }

  std::vector<IntegerRange> ranges(const Json& set, std::string_view key) const {
    require_kind(set.is_array() && !set.empty(), key, "an array of ranges");
    std::vector<IntegerRange> result;
    for (const Json& range : set) {
      require_kind(range.is_array() && range.size() == 2, key, "an array of pairs");
      result.push_back({integer(range[0], key), integer(range[1], key)});
    }
    return result;
  }

  Location location(const Json& json) const {
    Location result;
    if (find(json, "origin") != nullptr) {
      result.origin = look_up(origin_names, text(json, "origin"), "origin");
    }
    for (const Json& step : list(json, "path")) {
      require_kind(step.is_null() || step.is_string(), "path", "an array of names and nulls");
      result.path.push_back(step.is_null() ? std::nullopt : std::optional(step.get<std::string>()));
    }
    require_kind(!result.path.empty() && result.path.back(), "path",
                 "an array that ends in a name");
    return result;
  }

  void read_bit_layout(const Json& json, FieldClass& type) const {
    type.bits = static_cast<unsigned>(std::min<std::uint64_t>(natural(json, "length"), ~0U));
    type.alignment = natural(json, "alignment", 1);
    const bool big = look_up<bool>({{"little-endian", false}, {"big-endian", true}},
                                   text(json, "byte-order"), "byte order");
    type.byte_order = big ? ByteOrder::big : ByteOrder::little;
    if (find(json, "bit-order") != nullptr) {
      type.reversed_bits = big != look_up<bool>({{"first-to-last", false}, {"last-to-first", true}},
                                                text(json, "bit-order"), "bit order");
    }
  }

  void read_integer(const Json& json, std::string_view name, FieldClass& type) const {
    type.is_signed = name.ends_with("-signed-integer");
    type.labels_are_bits = name.ends_with("bit-map");
    const std::uint64_t base =
        natural(json, "preferred-display-base", name.ends_with("integer") ? 10 : 16);
    require_kind(base == 2 || base == 8 || base == 10 || base == 16, "preferred-display-base",
                 "2, 8, 10 or 16");
    type.base = static_cast<unsigned>(base);
    // A mapping may reach beyond what the field can hold.
    const FieldClass widest{.is_signed = type.is_signed};
    for (const auto& entry : table(json, type.labels_are_bits ? "flags" : "mappings").items()) {
      for (IntegerRange range : ranges(entry.value(), entry.key())) {
        if (!type.is_signed && range.last >= 0) {
          range.first = std::max<Int128>(range.first, 0);
        }
        type.labels.push_back(make_label(entry.key(), range, widest, place_));
      }
    }
  }

  void read_members(const Json& json, FieldClass& type) {
    const bool is_variant = type.shape == Shape::variant;
    std::map<std::string, unsigned> uses;
    for (const Json& entry : list(json, is_variant ? "options" : "member-classes")) {
      refuse_extensions(entry);
      const std::string position = std::to_string(type.members.size());
      const std::string name = text(entry, "name", is_variant ? position.c_str() : nullptr);
      // Some producers repeat a name, which a row of fields cannot.
      const unsigned use = ++uses[name];
      type.members.push_back({name, use == 1 ? name : fmt::format("{}#{}", name, use),
                              field_class(get(entry, "field-class"))});
      if (is_variant) {
        type.members.back().ranges =
            ranges(get(entry, "selector-field-ranges"), "selector-field-ranges");
      }
    }
    require(!is_variant || !type.members.empty(), "a variant needs at least one option");
  }

  void read_compound(const Json& json, FieldClass& type) {
    if (type.shape == Shape::variant || type.shape == Shape::optional) {
      type.location = location(get(json, "selector-field-location"));
    } else {
      type.alignment = natural(json, "minimum-alignment", 1);
    }
    if (type.shape == Shape::structure || type.shape == Shape::variant) {
      read_members(json, type);
      return;
    }
    type.element =
        field_class(get(json, type.shape == Shape::array ? "element-field-class" : "field-class"));
    if (const Json* set = find(json, "selector-field-ranges")) {
      type.ranges = ranges(*set, "selector-field-ranges");
    }
  }

  FieldClassPtr field_class(const Json& json) {
    if (json.is_string()) {
      const auto& alias = json.get_ref<const std::string&>();
      require(aliases_.contains(alias), fmt::format("the alias \"{}\" is not declared", alias));
      return aliases_[alias];
    }
    refuse_extensions(json);
    const std::string name = text(json, "type");
    FieldClass type{.shape = look_up(shape_names, name, "type of field class"), .place = place_};
    if (type.is_fixed_scalar()) {
      read_bit_layout(json, type);
    } else if (name.starts_with("static-length")) {
      type.length = natural(json, "length");
    } else if (name.starts_with("dynamic-length")) {
      type.location = location(get(json, "length-field-location"));
    }
    if (type.is_integer()) {
      read_integer(json, name, type);
    } else if (name.ends_with("string")) {
      type.encoding = look_up(encoding_names, text(json, "encoding", "utf-8"), "encoding");
    } else if (type.shape >= Shape::structure) {
      read_compound(json, type);
    }
    for (const Json& role : list(json, "roles")) {
      require_kind(role.is_string(), "roles", "an array of strings");
      type.roles.push_back(look_up(role_names, role.get<std::string>(), "role"));
    }
    return finish(std::move(type));
  }

  FieldClassPtr root(const Json& object, const char* key) {
    const Json* json = find(object, key);
    FieldClassPtr type = json != nullptr ? field_class(*json) : nullptr;
    require_kind(!type || type->shape == Shape::structure, key, "a structure");
    return type;
  }

  void apply(const Json& json) {
    using Apply = void (FragmentParser::*)(const Json&);
    const std::string type = text(json, "type");
    require((type == "preamble") == (place_ == 1), "the preamble must come first, and only once");
    refuse_extensions(json);
    (this->*look_up<Apply>({{"preamble", &FragmentParser::preamble},
                            {"field-class-alias", &FragmentParser::alias},
                            {"trace-class", &FragmentParser::trace},
                            {"clock-class", &FragmentParser::clock},
                            {"data-stream-class", &FragmentParser::stream},
                            {"event-record-class", &FragmentParser::event_or_remark}},
                           type, "type of fragment"))(json);
  }

  void preamble(const Json& json) {
    const std::uint64_t version = natural(json, "version");
    require(version == 2, fmt::format("CTF {} is not supported, only 1.8 and 2", version));
    if (find(json, "uuid") == nullptr) {
      return;
    }
    const Json& bytes = list(json, "uuid");
    Uuid& uuid = metadata_.uuid.emplace();
    require_kind(bytes.size() == uuid.size(), "uuid", "16 bytes");
    for (std::size_t index = 0; index < uuid.size(); ++index) {
      const Int128 byte = integer(bytes[index], "uuid");
      require_kind(byte >= 0 && byte <= 255, "uuid", "16 bytes");
      uuid[index] = static_cast<std::uint8_t>(byte);
    }
    metadata_.identity = uuid_text(uuid);
  }

  void alias(const Json& json) {
    const std::string name = text(json, "name");
    require(aliases_.emplace(name, field_class(get(json, "field-class"))).second,
            fmt::format("the alias \"{}\" is declared twice", name));
  }

  void trace(const Json& json) {
    require(!has_trace_, "there is a second trace class");
    has_trace_ = true;
    if (std::string own = identity(json); !own.empty()) {
      metadata_.identity = std::move(own);
    }
    auto& environment = metadata_.trace.environment;
    for (const auto& entry : table(json, "environment").items()) {
      if (entry.value().is_string()) {
        environment.emplace_back(entry.key(), entry.value().get<std::string>());
      } else if (const Int128 value = integer(entry.value(), entry.key());
                 value > std::numeric_limits<std::int64_t>::max()) {
        environment.emplace_back(entry.key(), fmt::format("{}", value));
      } else {
        environment.emplace_back(entry.key(), static_cast<std::int64_t>(value));
      }
    }
    metadata_.packet_header = root(json, "packet-header-field-class");
  }

  void clock(const Json& json) {
    const std::string id = text(json, "id");
    const Json& offset = table(json, "offset-from-origin");
    const Json* seconds = find(offset, "seconds");
    Clock declared{.name = text(json, "name", id.c_str()),
                   .frequency = natural(json, "frequency"),
                   .precision = natural(json, "precision", 0),
                   .offset_seconds = static_cast<std::int64_t>(
                       std::min<Int128>(seconds != nullptr ? integer(*seconds, "seconds") : 0,
                                        std::numeric_limits<std::int64_t>::max())),
                   .offset_ticks = natural(offset, "cycles", 0),
                   .identity = identity(json)};
    require_kind(declared.frequency != 0, "frequency", "more than 0");
    if (const Json* origin = find(json, "origin"); origin != nullptr && origin->is_object()) {
      // Clocks that count from one named origin compare, each by its own offset.
      declared.identity = fmt::format("origin {}/{}/{}", text(*origin, "namespace", ""),
                                      text(*origin, "name"), text(*origin, "uid"));
    } else if (origin != nullptr) {
      declared.absolute = look_up<bool>({{"unix-epoch", true}}, text(json, "origin"), "origin");
    }
    require(metadata_.clocks.emplace(id, std::move(declared)).second,
            fmt::format("the clock \"{}\" is declared twice", id));
  }

  void stream(const Json& json) {
    const std::uint64_t id = natural(json, "id", 0);
    DataStreamClass declared{
        .place = place_,
        .clock = text(json, "default-clock-class-id", ""),
        .packet_context = root(json, "packet-context-field-class"),
        .event_header = root(json, "event-record-header-field-class"),
        .event_context = root(json, "event-record-common-context-field-class")};
    require(metadata_.streams.emplace(id, std::move(declared)).second,
            fmt::format("two data stream classes have the id {}", id));
  }

  std::optional<std::int64_t> log_level(const Json& json) const {
    for (const Json& space : table(json, "attributes")) {
      const Json* level = find(space, "log-level");
      if (level == nullptr || !level->is_string()) {
        continue;
      }
      const auto* found = std::ranges::find(log_level_names, level->get<std::string>());
      if (found != std::end(log_level_names)) {
        return found - std::begin(log_level_names);
      }
    }
    return std::nullopt;
  }

  void event(const Json& json) {
    const std::uint64_t id = natural(json, "id", 0);
    const std::uint64_t stream_id = natural(json, "data-stream-class-id", 0);
    const auto owner = metadata_.streams.find(stream_id);
    require(owner != metadata_.streams.end(),
            fmt::format("no earlier data stream class has the id {}", stream_id));
    EventRecordClass declared{.name = text(json, "name", "<unknown>"),
                              .place = place_,
                              .log_level = log_level(json),
                              .context = root(json, "specific-context-field-class"),
                              .payload = root(json, "payload-field-class")};
    metadata_.add_event(owner->second, id, std::move(declared));
  }

  void event_or_remark(const Json& json) {
    try {
      event(json);
    } catch (const MetadataError& error) {
      metadata_.leave_out(error);
    }
  }

  const Json empty_array_ = Json::array();
  const Json empty_object_ = Json::object();
  Metadata metadata_;
  std::map<std::string, FieldClassPtr> aliases_;
  std::uint32_t place_ = 0;
  bool has_trace_ = false;
};

}  // namespace

Metadata parse_json_fragments(std::string_view text) { return FragmentParser().parse(text); }

}  // namespace tracebraid::ctf
