#include "formats/perfetto/read/rows/proto_json.hpp"

#include <algorithm>
#include <bit>

#include "base/digits.hpp"
#include "base/escape.hpp"
#include "model/json.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// Ends a list whose items each have a comma after them.
void close_list(TextBuffer& out, char bracket) {
  out.truncate(out.size() - (out.back() == ',' ? 1 : 0));
  out << bracket;
}

void append_unknown_field(TextBuffer& out, const ProtoReader& in, int depth) {
  if (in.wire() == Wire::bytes) {
    append_unknown_bytes(out, in.bytes(), depth);
  } else if (in.wire() == Wire::varint && is_small_negative(in.value())) {
    append_signed(out, in.signed_value());
  } else {
    append_unsigned(out, in.value());
  }
}

/// Whether the fields' numbers rise, as they mostly do, so that none repeats.
bool has_rising_fields(std::string_view message) {
  std::uint32_t previous = 0;
  for (ProtoReader in(message); in.next(); previous = in.field()) {
    if (in.field() <= previous) {
      return false;
    }
  }
  return true;
}

/// A field that repeats becomes an array.
void append_unknown_message(TextBuffer& out, std::string_view message, int depth) {
  out << '{';
  if (has_rising_fields(message)) {
    for (ProtoReader in(message); in.next(); out << ',') {
      append_unsigned(out << '"', in.field());
      append_unknown_field(out << "\":", in, depth + 1);
    }
    close_list(out, '}');
    return;
  }
  std::vector<ProtoReader> fields;
  fields.reserve(16);
  for (ProtoReader in(message); in.next();) {
    fields.push_back(in);
  }
  std::ranges::sort(fields, {},
                    [](const ProtoReader& in) { return std::pair(in.field(), in.raw().data()); });
  for (auto first = fields.begin(); first != fields.end();) {
    const auto last =
        std::ranges::upper_bound(first, fields.end(), first->field(), {}, &ProtoReader::field);
    const bool repeats = last - first > 1;
    append_unsigned(out << '"', first->field());
    out << (repeats ? "\":[" : "\":");
    for (; first != last; ++first) {
      append_unknown_field(out, *first, depth + 1);
      out << ',';
    }
    if (repeats) {
      close_list(out, ']');
      out << ',';
    }
  }
  close_list(out, '}');
}

/// DebugAnnotation.NestedValue, which old writers use.
std::string_view next_nested_key(ProtoReader& keys) {
  while (keys.next()) {
    if (keys.tag() == bytes_tag(2)) {
      return keys.bytes();
    }
  }
  return {};
}

void append_nested_value(TextBuffer& out, std::string_view value, int depth) {
  constexpr Tag entry = bytes_tag(3);
  constexpr Tag item = bytes_tag(4);
  if (depth > nesting_limit) {
    append_json_blob(out, value);
    return;
  }
  const std::uint64_t kind = value_in(value, varint_tag(1));
  if (kind == 1 || kind == 2) {
    out << (kind == 1 ? '{' : '[');
    ProtoReader keys(value);
    for (ProtoReader in(value); in.next();) {
      if (in.tag() != (kind == 1 ? entry : item)) {
        continue;
      }
      if (kind == 1) {
        append_json_string(out, next_nested_key(keys));
        out << ':';
      }
      append_nested_value(out, in.bytes(), depth + 1);
      out << ',';
    }
    close_list(out, kind == 1 ? '}' : ']');
    return;
  }
  for (ProtoReader in(value); in.next();) {
    switch (in.tag()) {
      case varint_tag(5): append_signed(out, in.signed_value()); return;
      case fixed64_tag(6): append_json_real(out, in.real()); return;
      case varint_tag(7): out << (in.value() != 0 ? "true" : "false"); return;
      case bytes_tag(8): append_json_string(out, in.bytes()); return;
      default: break;
    }
  }
  out << "null";
}

void append_annotation_children(TextBuffer& out, const Annotation& parent, const Packet& packet,
                                int depth) {
  const bool is_dictionary = parent.tag == tag::annotation::entry;
  out << (is_dictionary ? '{' : '[');
  for (ProtoReader in(parent.bytes); in.next();) {
    if (in.tag() == parent.tag) {
      const Annotation child(in.bytes(), packet);
      if (is_dictionary) {
        append_json_string(out, child.name);
        out << ':';
      }
      append_annotation(out, child, packet, depth + 1);
      out << ',';
    }
  }
  close_list(out, is_dictionary ? '}' : ']');
}

}  // namespace

bool is_plain_text(std::string_view bytes) {
  if (bytes.starts_with('\n')) {
    return false;  // A message whose first field is 1.
  }
  while (!bytes.empty()) {
    const auto first = static_cast<std::uint8_t>(bytes[0]);
    const std::size_t length = first < 0x80 ? 1 : utf8_length(bytes);
    if (length == 0 || (first < ' ' && first != '\n' && first != '\t' && first != '\r')) {
      return false;
    }
    bytes.remove_prefix(length);
  }
  return true;
}

void append_unknown_bytes(TextBuffer& out, std::string_view bytes, int depth) {
  if (is_plain_text(bytes)) {
    append_json_string(out, bytes);
  } else if (depth <= nesting_limit && is_message(bytes)) {
    append_unknown_message(out, bytes, depth);
  } else {
    append_json_blob(out, bytes);
  }
}

Annotation::Annotation(std::string_view annotation, const Packet& packet) : bytes(annotation) {
  ProtoReader in(annotation);
  in.for_each_field<tag::annotation::name_iid>([&]() __attribute__((always_inline)) {
    switch (in.tag()) {
      case tag::annotation::name: name = in.bytes(); break;
      case tag::annotation::name_iid:
        interned_name = packet.interned(Interned::annotation_name, in.value());
        name = interned_name != nullptr ? std::string_view(*interned_name) : "unnamed";
        break;
      case tag::annotation::text_iid:
        if (const Name found = packet.interned(Interned::annotation_text, in.value())) {
          tag = tag::annotation::text;
          text = *found;
        }
        break;
      case tag::annotation::boolean:
      case tag::annotation::unsigned_integer:
      case tag::annotation::signed_integer:
      case tag::annotation::real:
      case tag::annotation::pointer:
        tag = in.tag();
        number = in.value();
        break;
      case tag::annotation::text:
      case tag::annotation::json:
      case tag::annotation::nested:
      case tag::annotation::proto:
      case tag::annotation::entry:
      case tag::annotation::item:
        tag = in.tag();
        text = in.bytes();
        break;
      default: break;
    }
  });
  malformed = in.malformed();
}

void append_annotation(TextBuffer& out, const Annotation& annotation, const Packet& packet,
                       int depth) {
  if (depth > nesting_limit) {
    append_json_blob(out, annotation.bytes);
    return;
  }
  switch (annotation.tag) {
    case tag::annotation::boolean: out << (annotation.number != 0 ? "true" : "false"); break;
    case tag::annotation::unsigned_integer:
    case tag::annotation::pointer: append_unsigned(out, annotation.number); break;
    case tag::annotation::signed_integer:
      append_signed(out, static_cast<std::int64_t>(annotation.number));
      break;
    case tag::annotation::real:
      append_json_real(out, std::bit_cast<double>(annotation.number));
      break;
    case tag::annotation::text:
    case tag::annotation::json: append_json_string(out, annotation.text); break;
    case tag::annotation::nested: append_nested_value(out, annotation.text, depth); break;
    case tag::annotation::proto: append_unknown_bytes(out, annotation.text, depth); break;
    case tag::annotation::entry:
    case tag::annotation::item: append_annotation_children(out, annotation, packet, depth); break;
    default: out << "null";
  }
}

}  // namespace tracebraid::perfetto::reader
