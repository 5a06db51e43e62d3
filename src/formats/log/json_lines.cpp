#include "formats/log/json_lines.hpp"

#include <simdjson.h>

#include "base/text.hpp"
#include "formats/log/line_cleaner.hpp"

namespace tracebraid::log {
namespace {

namespace ondemand = simdjson::ondemand;

bool read_member(ondemand::field field, Value& member) {
  ondemand::json_type type{};
  if (field.unescaped_key().get(member.name) != simdjson::SUCCESS ||
      field.value().type().get(type) != simdjson::SUCCESS) {
    return false;
  }
  member.is_text = type == ondemand::json_type::string;
  if (member.is_text) {
    return field.value().get_string().get(member.text) == simdjson::SUCCESS;
  }
  const bool is_read =
      simdjson::to_json_string(field.value()).get(member.text) == simdjson::SUCCESS;
  member.text = type == ondemand::json_type::null ? "" : trim(member.text);
  return is_read;
}

class JournalParser {
public:
  Parsed operator()(std::string_view line, Entry& entry) {
    if (line.find("\"__REALTIME_TIMESTAMP\"") == std::string_view::npos) {
      return Parsed::no;
    }
    has_time_ = false;
    const bool is_object = objects_.read(line, [&](const Value& member) { take(member, entry); });
    return is_object && has_time_ ? Parsed::surely : Parsed::no;
  }

private:
  void take(const Value& member, Entry& entry) {
    const std::string_view name = member.name;
    if (name == "__REALTIME_TIMESTAMP") {
      TextCursor text(member.text);
      has_time_ = take_number(text, entry.stamp, 3);
    } else if (name == "MESSAGE") {
      entry.message = cleaner_.clean(member.is_text ? member.text : bytes_of(member.text));
    } else if (name == "SYSLOG_IDENTIFIER" || (name == "_COMM" && entry.tag.empty())) {
      entry.tag = member.text;
    } else if (name == "PRIORITY" && parse_unsigned(member.text)) {
      entry.level = level_of_priority(*parse_unsigned(member.text));
    } else if (name == "_PID") {
      entry.pid = parse_unsigned(member.text);
    } else if (name == "TID") {
      entry.tid = parse_unsigned(member.text);
    }
  }

  /// A message with colour codes or other unprintable bytes is written as "[27,91,...]".
  std::string_view bytes_of(std::string_view array) {
    bytes_.clear();
    TextCursor text(array);
    for (std::uint64_t byte = 0; text.take('[') || text.take(',');) {
      text.skip_spaces();
      if (text.take_digits(byte, 3) == 0) {
        return array;
      }
      bytes_ += static_cast<char>(byte);
    }
    return bytes_;
  }

  JsonObjects objects_;
  LineCleaner cleaner_;
  std::string bytes_;
  bool has_time_ = false;
};

}  // namespace

struct JsonObjects::State {
  ondemand::parser parser;
  std::string padded;
};

JsonObjects::JsonObjects() : state_(std::make_shared<State>()) {}

bool JsonObjects::read(std::string_view line, const std::function<void(const Value&)>& take) {
  line = trim(line.substr(line.starts_with('\x1E') ? 1 : 0));  // RFC 7464 marks each record so.
  if (!line.starts_with('{') || !line.ends_with('}')) {
    return false;
  }
  std::string& padded = state_->padded.assign(line).append(simdjson::SIMDJSON_PADDING, ' ');
  ondemand::document document;
  ondemand::object object;
  if (state_->parser.iterate(padded.data(), line.size(), padded.size()).get(document) !=
          simdjson::SUCCESS ||
      document.get_object().get(object) != simdjson::SUCCESS) {
    return false;
  }
  for (auto each : object) {
    ondemand::field field;
    Value member;
    if (std::move(each).get(field) != simdjson::SUCCESS || !read_member(field, member)) {
      return false;
    }
    if (member.is_text || !member.text.empty()) {
      take(member);
    }
  }
  return document.current_location().error() == simdjson::OUT_OF_BOUNDS;  // Nothing follows it.
}

LineParser journal_json_parser() { return JournalParser(); }

}  // namespace tracebraid::log
