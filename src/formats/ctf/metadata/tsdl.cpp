// The top-level blocks of TSDL. They may come in any order, so events find their streams last.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_set>

#include "base/text.hpp"
#include "formats/ctf/metadata/parse.hpp"
#include "formats/ctf/metadata/tsdl_types.hpp"

namespace tracebraid::ctf {
namespace {

void check_signature(std::string_view text) {
  constexpr std::string_view signature = "/* CTF ";
  if (!text.starts_with(signature)) {
    return;
  }
  text.remove_prefix(signature.size());
  const std::string_view version = text.substr(0, text.find_first_not_of("0123456789."));
  if (!version.empty() && version != "1.8" && !version.starts_with("1.8.")) {
    throw MetadataError(1, fmt::format("CTF {:.20} is not supported, only 1.8 and 2", version));
  }
}

constexpr std::array<std::string_view, 6> block_keywords{"event", "stream", "trace",
                                                         "env",   "clock",  "callsite"};

/// Goes past one declaration without reading it, and returns its tokens with a blank after each.
/// None if it has no end.
std::optional<std::string> skip_declaration(Lexer& lexer) {
  std::string words;
  try {
    // A block may lack its ";".
    const bool is_block = std::ranges::any_of(
        block_keywords, [&](std::string_view keyword) { return lexer.at(keyword); });
    for (int depth = 0; lexer.peek().kind != Token::Kind::end;) {
      const std::string_view word = lexer.take().spelling;
      words.append(word).append(" ");
      depth += word == "{" ? 1 : 0;
      depth -= word == "}" ? 1 : 0;
      if (depth == 0 && (word == ";" || (word == "}" && is_block && !lexer.at(";")))) {
        return words;
      }
    }
  } catch (const MetadataError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

/// Of the declaration that `text` begins with.
std::optional<std::string> words_of(std::string_view text) {
  Lexer lexer(text);
  return skip_declaration(lexer);
}

class BlockParser {
public:
  explicit BlockParser(std::string_view text)
      : text_(text), lexer_(text), types_(lexer_, metadata_) {}

  Metadata parse() {
    try {
      while (lexer_.peek().kind != Token::Kind::end) {
        declaration_or_remark();
      }
    } catch (const MetadataError& error) {
      if (!error.is_cut_short || events_.empty()) {
        metadata_.refuse_if_any_is_left_out();  // It may be the cause.
        throw;
      }
      metadata_.remarks.push_back({Severity::damage, "ctf.truncated_metadata", error.place,
                                   "the metadata is cut short; its whole declarations are used",
                                   "Copy the trace again"});
    }
    if (!has_trace_) {
      throw MetadataError(lexer_.line(), "the metadata has no \"trace\" block");
    }
    attach_events();
    if (!metadata_.has_events()) {
      metadata_.refuse_if_any_is_left_out();
    }
    // LTTng leaves "absolute" out, though its offset is to the Unix epoch.
    if (metadata_.trace.setting("tracer_name").starts_with("lttng")) {
      for (auto& entry : metadata_.clocks) {
        entry.second.absolute = true;
      }
    }
    return std::move(metadata_);
  }

private:
  struct LooseEvent {
    std::optional<std::uint64_t> stream;
    std::uint64_t id;
    EventRecordClass type;
    std::string_view text;  // From its declaration on.
  };

  void declaration_or_remark() {
    if (lexer_.accept(";")) {
      metadata_.forgive(lexer_.line(), "a \";\" stands alone");
      return;
    }
    const Lexer start = lexer_;
    declaration_text_ = {lexer_.peek().spelling.begin(), text_.end()};
    const bool is_essential = lexer_.at("trace") || lexer_.at("stream") || lexer_.at("clock");
    try {
      declaration();
      unspelled_.push_back(declaration_text_);
    } catch (const MetadataError& error) {
      lexer_ = start;
      const std::uint32_t line = lexer_.peek().line;
      const std::optional<std::string> words = skip_declaration(lexer_);
      if (words && was_declared(*words)) {
        metadata_.forgive_repeat(line);
      } else if (words && !is_essential && !types_.failed_on_redefinition()) {
        metadata_.leave_out(error);
      } else {
        throw;
      }
      types_.abandon_declaration();
    }
  }

  /// Sound metadata never comes here, and so is not spelled out a second time.
  bool was_declared(const std::string& words) {
    for (const std::string_view text : std::exchange(unspelled_, {})) {
      declared_.insert(words_of(text).value_or(""));
    }
    return declared_.contains(words);
  }

  void end_block() {
    if (lexer_.peek().kind == Token::Kind::word) {
      metadata_.forgive(lexer_.line(), "a \";\" is missing after \"}\"");
    } else {
      lexer_.expect(";");
    }
  }

  /// The UUID of a block, which is not needed to read anything.
  std::optional<Uuid> uuid_of(const Attributes& attributes) {
    try {
      return attributes.uuid("uuid");
    } catch (const MetadataError& error) {
      metadata_.forgive(error.place, error.what());
      return std::nullopt;
    }
  }

  void declaration() {
    using Apply = void (BlockParser::*)(const Attributes&);
    static constexpr std::pair<std::string_view, Apply> blocks[] = {
        {"event", &BlockParser::event}, {"stream", &BlockParser::stream},
        {"trace", &BlockParser::trace}, {"env", &BlockParser::environment},
        {"clock", &BlockParser::clock}, {"callsite", nullptr}};
    for (const auto& [keyword, apply] : blocks) {
      if (lexer_.accept(keyword)) {
        line_ = lexer_.line();
        const Attributes attributes = types_.block();
        end_block();
        if (apply != nullptr) {
          (this->*apply)(attributes);
        }
        return;
      }
    }
    types_.declaration();
  }

  void require(bool condition, const std::string& cause) const {
    if (!condition) {
      throw MetadataError(line_, cause);
    }
  }

  void trace(const Attributes& attributes) {
    require(!has_trace_, "there is a second \"trace\" block");
    has_trace_ = true;
    const std::uint64_t major = attributes.natural("major").value_or(1);
    const std::uint64_t minor = attributes.natural("minor").value_or(8);
    require(major == 1 && minor == 8,
            fmt::format("CTF {}.{} is not supported, only 1.8 and 2", major, minor));
    metadata_.byte_order = attributes.byte_order();
    require(metadata_.byte_order != ByteOrder::of_trace,
            "the trace needs a \"byte_order\" of le or be");
    metadata_.uuid = uuid_of(attributes);
    metadata_.identity = metadata_.uuid ? uuid_text(*metadata_.uuid) : "";
    metadata_.packet_header = attributes.structure("packet.header");
  }

  void environment(const Attributes& attributes) {
    for (const Attribute& entry : attributes.all()) {
      require(entry.kind != Attribute::Kind::type, "\"env\" holds only integers and strings");
      if (entry.kind == Attribute::Kind::integer &&
          entry.integer <= std::numeric_limits<std::int64_t>::max()) {
        metadata_.trace.environment.emplace_back(entry.name,
                                                 static_cast<std::int64_t>(entry.integer));
      } else {
        metadata_.trace.environment.emplace_back(entry.name, entry.text);
      }
    }
  }

  void clock(const Attributes& attributes) {
    const std::optional<Uuid> uuid = uuid_of(attributes);
    const Clock declared{
        .name = attributes.text("name").value_or(""),
        .frequency = attributes.natural("freq").value_or(Clock().frequency),
        .precision = attributes.natural("precision").value_or(0),
        .offset_seconds = static_cast<std::int64_t>(std::min<Int128>(
            attributes.integer("offset_s").value_or(0), std::numeric_limits<std::int64_t>::max())),
        .offset_ticks = attributes.integer("offset").value_or(0),
        .absolute = attributes.flag("absolute"),
        .identity = uuid ? uuid_text(*uuid) : ""};
    require(!declared.name.empty(), "a clock needs a \"name\"");
    require(declared.frequency != 0, "a clock's \"freq\" cannot be 0");
    require(metadata_.clocks.emplace(declared.name, declared).second,
            fmt::format("the clock \"{}\" is declared twice", declared.name));
  }

  void stream(const Attributes& attributes) {
    const std::uint64_t id = attributes.natural("id").value_or(0);
    DataStreamClass declared{.place = line_,
                             .packet_context = attributes.structure("packet.context"),
                             .event_header = attributes.structure("event.header"),
                             .event_context = attributes.structure("event.context")};
    require(metadata_.streams.emplace(id, std::move(declared)).second,
            fmt::format("two streams have the id {}", id));
  }

  void event(const Attributes& attributes) {
    const std::optional<std::string> name = attributes.text("name");
    require(name.has_value(), "an event needs a \"name\"");
    std::optional<Int128> level = attributes.integer("loglevel");
    if (attributes.find("loglevel.identifier") != nullptr ||
        attributes.find("loglevel.value") != nullptr) {
      level = level ? level : attributes.integer("loglevel.value");
      metadata_.remarks.push_back(
          {Severity::warning, "ctf.draft_loglevel", line_,
           "\"loglevel.identifier\" and \"loglevel.value\" are from a draft of CTF 1.8, which now "
           "has \"loglevel\"",
           "Write that in the metadata"});
    }
    EventRecordClass type{.name = *name,
                          .place = line_,
                          .context = attributes.structure("context"),
                          .payload = attributes.structure("fields")};
    if (level) {
      type.log_level = static_cast<std::int64_t>(*level);
    }
    events_.push_back({attributes.natural("stream_id"), attributes.natural("id").value_or(0),
                       std::move(type), declaration_text_});
  }

  void attach_events() {
    auto& streams = metadata_.streams;
    if (streams.empty()) {
      streams[0];
    }
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::string_view> first_texts;
    for (LooseEvent& loose : events_) {
      const std::uint32_t line = loose.type.place;
      const auto owner = loose.stream ? streams.find(*loose.stream) : streams.begin();
      if (!loose.stream && streams.size() != 1) {
        metadata_.leave_out(
            {line, "an event needs a \"stream_id\" where there are several streams"});
      } else if (owner == streams.end()) {
        metadata_.leave_out(
            {line, fmt::format("no stream has the id {}", loose.stream.value_or(0))});
      } else if (const auto [first, is_new] =
                     first_texts.try_emplace({owner->first, loose.id}, loose.text);
                 !is_new && !owner->second.disputed_ids.contains(loose.id) &&
                 words_of(first->second) == words_of(loose.text)) {
        metadata_.forgive_repeat(line);
      } else {
        metadata_.add_event(owner->second, loose.id, std::move(loose.type));
      }
    }
  }

  std::string_view text_;
  Lexer lexer_;
  Metadata metadata_;
  TypeParser types_;
  std::string_view declaration_text_;        // From the open declaration on.
  std::vector<std::string_view> unspelled_;  // The same of those that are not yet in `declared_`.
  std::unordered_set<std::string> declared_;
  std::vector<LooseEvent> events_;
  std::uint32_t line_ = 0;
  bool has_trace_ = false;
};

}  // namespace

Metadata parse_tsdl(std::string_view text) {
  check_signature(text);
  return BlockParser(text).parse();
}

}  // namespace tracebraid::ctf
