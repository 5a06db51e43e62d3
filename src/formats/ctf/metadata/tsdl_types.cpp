#include "formats/ctf/metadata/tsdl_types.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "formats/ctf/limits.hpp"
#include "formats/ctf/spelling.hpp"

namespace tracebraid::ctf {
namespace {

/// In the order of Root.
constexpr std::string_view root_prefixes[root_count] = {
    "trace.packet.header.",  "stream.packet.context.", "stream.event.header.",
    "stream.event.context.", "event.context.",         "event.fields."};

bool declares_tag(Lexer& lexer) {
  return lexer.at("struct") || lexer.at("variant") || lexer.at("enum");
}

/// Drops the escaping underscores, except where two members would then have one name.
void choose_shown_names(std::vector<MemberClass>& members) {
  std::vector<MemberClass*> shortest_first;
  shortest_first.reserve(members.size());
  for (MemberClass& member : members) {
    shortest_first.push_back(&member);
  }
  std::ranges::stable_sort(shortest_first, {},
                           [](const MemberClass* member) { return member->name.size(); });
  std::set<std::string_view> taken;
  for (MemberClass* member : shortest_first) {
    const std::string_view plain = unescaped(member->name);
    member->shown_name = taken.contains(plain) ? member->name : plain;
    taken.insert(member->shown_name);
  }
}

bool has_encoding(const Attributes& attributes) {
  return attributes.choice("encoding", {{"none", 0}, {"utf8", 1}, {"ascii", 1}}) == 1U;
}

/// The part that integers and floating-point numbers share.
FieldClass scalar_class(Shape shape, Uint128 bits, const Attributes& attributes,
                        std::uint32_t line) {
  return {.shape = shape,
          .place = line,
          .alignment = attributes.natural("align").value_or(bits % 8 == 0 ? 8 : 1),
          .bits = static_cast<unsigned>(std::min<Uint128>(bits, ~0U)),
          .byte_order = attributes.byte_order()};
}

}  // namespace

const MemberClass* find_tsdl_member(const FieldClass& type, std::string_view name) {
  auto found = std::ranges::find(type.members, name, &MemberClass::name);
  if (found == type.members.end()) {
    found = std::ranges::find(type.members, name, &MemberClass::shown_name);
  }
  return found == type.members.end() ? nullptr : &*found;
}

std::vector<std::pair<const Label*, std::uint32_t>> arms_by_label(const FieldClass& variant,
                                                                  const FieldClass& tag) {
  if (!tag.is_integer() || tag.labels.empty()) {
    throw MetadataError(variant.place, "the tag of a variant must be an enumeration");
  }
  std::map<std::string_view, std::uint32_t> arms;
  for (const auto name : {&MemberClass::name, &MemberClass::shown_name}) {
    for (std::uint32_t arm = 0; arm < variant.members.size(); ++arm) {
      arms.emplace(variant.members[arm].*name, arm);
    }
  }
  std::vector<std::pair<const Label*, std::uint32_t>> choices;
  for (const Label& label : tag.labels) {
    if (const auto arm = arms.find(label.name); arm != arms.end()) {
      choices.emplace_back(&label, arm->second);
    }
  }
  if (choices.empty()) {
    throw MetadataError(variant.place, "no label of the variant's tag names one of its arms");
  }
  return choices;
}

void TypeParser::abandon_declaration() {
  scopes_.resize(1);
  depth_ = 0;
  open_assignments_ = 0;
  is_redefining_ = false;
}

void TypeParser::open_scope(bool is_structure) {
  lexer_.expect("{");
  scopes_.push_back({.is_structure = is_structure});
}

void TypeParser::define(const std::string& name, FieldClassPtr type) {
  if (!name.empty() && !scopes_.back().types.emplace(name, std::move(type)).second) {
    is_redefining_ = scopes_.size() == 1;
    lexer_.fail(fmt::format("the type \"{}\" is declared twice in one scope", name));
  }
}

FieldClassPtr TypeParser::named(const std::string& name) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->types.find(name); found != scope->types.end()) {
      return found->second;
    }
  }
  lexer_.fail(fmt::format("the type \"{}\" is not declared", name));
}

void TypeParser::declaration() {
  if (accept_alias()) {
    return;
  }
  if (!declares_tag(lexer_)) {
    lexer_.expected("a declaration");
  }
  while (declares_tag(lexer_)) {
    (void)specifier();
  }
  lexer_.expect(";");
}

Attributes TypeParser::block() {
  Attributes attributes;
  open_scope(false);
  while (!lexer_.accept("}")) {
    if (lexer_.at("typedef") || lexer_.at("typealias") || declares_tag(lexer_)) {
      declaration();
      continue;
    }
    std::string name = parse_dotted_name(lexer_, "an assignment or \"}\"");
    if (lexer_.accept(":=")) {
      const std::uint32_t line = lexer_.line();
      ++open_assignments_;
      FieldClassPtr type = specifier();
      --open_assignments_;
      attributes.add({std::move(name), line, Attribute::Kind::type, 0, {}, std::move(type)});
    } else {
      lexer_.expect("=");
      Attribute value = parse_attribute_value(lexer_, std::move(name));
      const Attribute* before = attributes.find(value.name);
      if (before != nullptr && before->kind == value.kind && before->text == value.text &&
          before->integer == value.integer) {
        metadata_.forgive(value.line, fmt::format("\"{}\" must be set only once", value.name));
      } else {
        attributes.add(std::move(value));
      }
    }
    lexer_.expect(";");
  }
  scopes_.pop_back();
  return attributes;
}

bool TypeParser::accept_alias() {
  if (lexer_.accept("typealias")) {
    FieldClassPtr type = dimensions(specifier(), 0);
    lexer_.expect(":=");
    define(alias_name(true), std::move(type));
  } else if (lexer_.accept("typedef")) {
    const FieldClassPtr base = specifier();
    do {
      auto [name, type] = declarator(base);
      define(name, std::move(type));
    } while (lexer_.accept(","));
  } else {
    return false;
  }
  lexer_.expect(";");
  return true;
}

FieldClassPtr TypeParser::specifier() {
  using Parse = FieldClassPtr (TypeParser::*)();
  static constexpr std::pair<std::string_view, Parse> parsers[] = {
      {"integer", &TypeParser::integer},  {"floating_point", &TypeParser::real},
      {"string", &TypeParser::string},    {"enum", &TypeParser::enumeration},
      {"struct", &TypeParser::structure}, {"variant", &TypeParser::variant}};
  if (++depth_ > max_nesting) {
    lexer_.fail(fmt::format("types nest more than {} deep", max_nesting));
  }
  lexer_.accept("const");
  const auto* parser = std::ranges::find_if(
      parsers, [&](const auto& candidate) { return lexer_.accept(candidate.first); });
  FieldClassPtr type =
      parser != std::end(parsers) ? (this->*parser->second)() : named(alias_name(false));
  lexer_.accept("const");
  --depth_;
  return type;
}

// In "unsigned long count", only the declared aliases tell where the name of the type ends.
std::string TypeParser::alias_name(bool is_new) {
  constexpr std::size_t longest_name = 1024;
  std::string name;
  while (name.size() < longest_name &&
         (lexer_.peek().kind == Token::Kind::word || lexer_.at("*"))) {
    if (lexer_.accept("const")) {
      continue;
    }
    const std::string_view word = lexer_.peek().spelling;
    if (is_tsdl_keyword(word)) {
      break;
    }
    const std::string longer = name + (name.empty() ? "" : " ") + std::string(word);
    if (is_new && !name.empty()) {
      alias_prefixes_.insert(longer);
    } else if (!name.empty() && !is_c_type_word(word) && !alias_prefixes_.contains(longer)) {
      break;
    }
    name = longer;
    lexer_.take();
  }
  if (name.empty()) {
    lexer_.expected("the name of a type");
  }
  return name;
}

std::string TypeParser::tag_name(std::string_view keyword) {
  if (lexer_.peek().kind != Token::Kind::word) {
    return {};
  }
  return fmt::format("{} {}", keyword, lexer_.take().spelling);
}

std::pair<std::string, FieldClassPtr> TypeParser::declarator(FieldClassPtr type) {
  unsigned parentheses = 0;
  while (lexer_.accept("(")) {
    ++parentheses;
  }
  const std::string_view name = lexer_.word("a name");
  if (is_reserved_word(name)) {
    metadata_.forgive(lexer_.line(),
                      fmt::format("\"{0}\" is a keyword; as a name, write it \"_{0}\"", name));
  }
  return {std::string(name), dimensions(std::move(type), parentheses)};
}

FieldClassPtr TypeParser::dimensions(FieldClassPtr type, unsigned parentheses) {
  std::vector<FieldClass> arrays;
  while (arrays.size() <= max_nesting && (parentheses != 0 || lexer_.at("["))) {
    if (parentheses != 0 && lexer_.accept(")")) {
      --parentheses;
      continue;
    }
    lexer_.expect("[");
    FieldClass array{.shape = Shape::array, .place = lexer_.line()};
    if (lexer_.peek().kind == Token::Kind::integer) {
      array.length = lexer_.take().integer;
    } else {
      auto [location, length] = reference();
      if (length != nullptr && !length->is_integer()) {
        lexer_.fail("the length of a sequence must be an integer field");
      }
      array.location = std::move(location);
    }
    lexer_.expect("]");
    arrays.push_back(std::move(array));
  }
  for (auto array = arrays.rbegin(); array != arrays.rend(); ++array) {
    if (type->is_character && type->bits == 8 && type->alignment == 8) {
      array->shape = Shape::sized_text;
    } else {
      array->element = std::move(type);
    }
    type = finish(std::move(*array));
  }
  return type;
}

void TypeParser::add_member(std::string name, FieldClassPtr type) {
  LexicalScope& scope = scopes_.back();
  if (scope.member_index.contains(name)) {
    const std::string cause = fmt::format("the field \"{}\" is declared twice", name);
    if (!scope.is_structure) {
      lexer_.fail(cause);
    }
    metadata_.forgive(lexer_.line(), cause);
    name += fmt::format("#{}", 1 + ++scope.repeats[name]);
  }
  scope.member_index.emplace(name, scope.members.size());
  scope.members.push_back({std::move(name), {}, std::move(type), ++last_serial_});
}

std::vector<MemberClass> TypeParser::members(bool is_structure) {
  open_scope(is_structure);
  while (!lexer_.accept("}")) {
    if (accept_alias()) {
      continue;
    }
    const bool may_stand_alone = declares_tag(lexer_);
    const FieldClassPtr base = specifier();
    if (may_stand_alone && lexer_.accept(";")) {
      continue;
    }
    do {
      auto [name, type] = declarator(base);
      add_member(std::move(name), std::move(type));
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }
  std::vector<MemberClass> result = std::move(scopes_.back().members);
  scopes_.pop_back();
  choose_shown_names(result);
  return result;
}

// Returns the class of the field as well, where the enclosing structures tell it.
std::pair<Location, const FieldClass*> TypeParser::reference() {
  const std::string name = parse_dotted_name(lexer_, "the name of a field");
  Location location;
  if (name.starts_with("env.")) {
    return {{.in_environment = true, .path = {name.substr(4)}}, nullptr};
  }
  std::string_view path = name;
  for (std::size_t root = 0; root < root_count; ++root) {
    if (name.starts_with(root_prefixes[root])) {
      location.origin = static_cast<Root>(root);
      path.remove_prefix(root_prefixes[root].size());
    }
  }
  for (const std::string_view step : split(path, '.')) {
    location.path.emplace_back(step);
  }
  if (location.origin) {
    return {std::move(location), nullptr};
  }
  const std::string& first = *location.path[0];
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    auto found = scope->member_index.find(first);
    if (found == scope->member_index.end()) {
      found = scope->member_index.find("_" + first);
    }
    if (scope->is_structure && found != scope->member_index.end()) {
      if (scope->repeats.contains(found->first)) {
        lexer_.fail(fmt::format("two earlier fields are named \"{}\"", first));
      }
      const MemberClass& member = scope->members[found->second];
      location.anchor = member.serial;
      return {location, location.path.size() == 1 ? member.type.get() : nullptr};
    }
  }
  // In a root, the path may go through a member whose name has yet to be read.
  if (open_assignments_ == 0) {
    lexer_.fail(fmt::format("no earlier field is named \"{}\"", first));
  }
  return {std::move(location), nullptr};
}

// A kernel's metadata spells out the same few integers thousands of times.
FieldClassPtr TypeParser::integer() {
  const std::string_view text = lexer_.peek_flat_block();
  // What declares or names a type means something else in another scope.
  if (text.empty() || text.find(":=") != text.npos || text.find("type") != text.npos) {
    return new_integer();
  }
  FieldClassPtr& known = integers_[text];
  if (!known) {
    return known = new_integer();
  }
  auto copy = std::make_shared<FieldClass>(*known);
  copy->place = lexer_.line();
  lexer_.skip_flat_block();
  return copy;
}

FieldClassPtr TypeParser::new_integer() {
  const std::uint32_t line = lexer_.line();
  const Attributes attributes = block();
  const std::optional<std::uint64_t> size = attributes.natural("size");
  if (!size) {
    throw MetadataError(line, "an integer needs a \"size\"");
  }
  FieldClass type = scalar_class(Shape::integer, *size, attributes, line);
  type.is_signed = attributes.flag("signed");
  type.is_character = has_encoding(attributes);
  const Attributes::Choices bases = {
      {"decimal", 10}, {"dec", 10},         {"d", 10},   {"i", 10}, {"u", 10},
      {"10", 10},      {"hexadecimal", 16}, {"hex", 16}, {"x", 16}, {"p", 16},
      {"16", 16},      {"octal", 8},        {"oct", 8},  {"o", 8},  {"8", 8},
      {"binary", 2},   {"bin", 2},          {"b", 2},    {"2", 2}};
  type.base = attributes.choice("base", bases).value_or(10);
  if (const std::optional<std::string> map = attributes.text("map")) {
    const std::vector<std::string_view> parts = split(*map, '.');
    if (parts.size() != 3 || parts[0] != "clock" || parts[2] != "value") {
      throw MetadataError(line, "\"map\" must have the form clock.NAME.value");
    }
    type.clock = parts[1];
  }
  return finish(std::move(type));
}

FieldClassPtr TypeParser::real() {
  const std::uint32_t line = lexer_.line();
  const Attributes attributes = block();
  const std::uint64_t exponent = attributes.natural("exp_dig").value_or(0);
  const std::uint64_t mantissa = attributes.natural("mant_dig").value_or(0);
  constexpr std::pair<std::uint64_t, std::uint64_t> formats[] = {{5, 11}, {8, 24}, {11, 53}};
  if (std::ranges::count(formats, std::pair(exponent, mantissa)) == 0) {
    throw MetadataError(line, fmt::format("a floating-point number with exp_dig {} and mant_dig {} "
                                          "is not supported, only IEEE 754 binary16, 32 and 64",
                                          exponent, mantissa));
  }
  return finish(scalar_class(Shape::real, exponent + mantissa, attributes, line));
}

FieldClassPtr TypeParser::string() {
  const std::uint32_t line = lexer_.line();
  if (lexer_.at("{")) {
    (void)has_encoding(block());
  }
  return finish({.shape = Shape::terminated_text, .place = line});
}

FieldClassPtr TypeParser::enumeration() {
  const std::string name = tag_name("enum");
  if (!name.empty() && !lexer_.at(":") && !lexer_.at("{")) {
    return named(name);
  }
  const FieldClassPtr container = lexer_.accept(":") ? specifier() : named("int");
  if (!container->is_integer() || !container->labels.empty()) {
    lexer_.fail("an enumeration must be based on an integer type");
  }
  FieldClass type = *container;
  type.is_character = false;
  lexer_.expect("{");
  Int128 next = 0;
  do {
    if (!type.labels.empty() && lexer_.at("}")) {
      break;
    }
    std::string label = lexer_.peek().kind == Token::Kind::text
                            ? lexer_.take().text
                            : std::string(lexer_.word("a label"));
    IntegerRange range{next, next};
    if (lexer_.accept("=")) {
      range.first = parse_signed_integer(lexer_);
      range.last = lexer_.accept("...") ? parse_signed_integer(lexer_) : range.first;
    }
    next = range.last + 1;
    type.labels.push_back(make_label(std::move(label), range, type, lexer_.line()));
  } while (lexer_.accept(","));
  lexer_.expect("}");
  FieldClassPtr result = finish(std::move(type));
  define(name, result);
  return result;
}

FieldClassPtr TypeParser::structure() {
  FieldClass type{.shape = Shape::structure, .place = lexer_.line()};
  const std::string name = tag_name("struct");
  if (!name.empty() && !lexer_.at("{")) {
    return named(name);
  }
  type.members = members(true);
  if (lexer_.accept("align")) {
    lexer_.expect("(");
    if (lexer_.peek().kind != Token::Kind::integer) {
      lexer_.expected("an alignment in bits");
    }
    type.alignment = lexer_.take().integer;
    lexer_.expect(")");
  }
  FieldClassPtr result = finish(std::move(type));
  define(name, result);
  return result;
}

FieldClassPtr TypeParser::variant() {
  FieldClass type{.shape = Shape::variant, .place = lexer_.line()};
  const std::string name = tag_name("variant");
  const FieldClass* tag = nullptr;
  if (lexer_.accept("<")) {
    std::tie(type.location, tag) = reference();
    lexer_.expect(">");
  }
  const bool is_new = name.empty() || lexer_.at("{");
  if (!is_new && !type.location) {
    return named(name);
  }
  type.members = is_new ? members(false) : named(name)->members;
  copied_parts_ += type.members.size() + (tag != nullptr ? tag->labels.size() : 0);
  if (copied_parts_ > max_declared_fields) {
    lexer_.fail(fmt::format("variants have more than {} choices", max_declared_fields));
  }
  if (tag != nullptr) {
    (void)arms_by_label(type, *tag);
  }
  FieldClassPtr result = finish(std::move(type));
  define(is_new ? name : "", result);
  return result;
}

}  // namespace tracebraid::ctf
