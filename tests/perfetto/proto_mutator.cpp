#include "perfetto/proto_mutator.hpp"

#include <random>
#include <vector>

// There is no schema: bytes that parse as a message are taken for one. Nor does this use the
// reader's own parser, whose faults would then hide from the fuzzer.

namespace tracebraid::testing {
namespace {

enum class Wire : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };

struct ProtoField {
  std::uint64_t number = 0;
  Wire wire = Wire::varint;
  std::uint64_t value = 0;  ///< Of a varint.
  std::string bytes;        ///< Of the others.
};

using ProtoMessage = std::vector<ProtoField>;

std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return value;
    }
  }
  return std::nullopt;
}

void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) {
    out += static_cast<char>(value | 0x80U);
  }
  out += static_cast<char>(value);
}

std::optional<ProtoMessage> parse_proto(std::string_view bytes) {
  ProtoMessage fields;
  while (!bytes.empty()) {
    const std::uint64_t tag = take_varint(bytes).value_or(0);
    ProtoField field{.number = tag >> 3U, .wire = static_cast<Wire>(tag & 7U)};
    std::optional<std::uint64_t> value;
    switch (field.wire) {
      case Wire::varint:
      case Wire::delimited: value = take_varint(bytes); break;
      case Wire::fixed64: value = 8; break;
      case Wire::fixed32: value = 4; break;
    }
    if (field.number == 0 || !value || (field.wire != Wire::varint && *value > bytes.size())) {
      return std::nullopt;
    }
    field.value = *value;
    field.bytes = bytes.substr(0, field.wire == Wire::varint ? 0 : *value);
    bytes.remove_prefix(field.bytes.size());
    fields.push_back(std::move(field));
  }
  return fields;
}

std::string serialized(const ProtoMessage& fields) {
  std::string out;
  for (const ProtoField& field : fields) {
    append_varint(out, field.number << 3U | static_cast<unsigned>(field.wire));
    if (field.wire == Wire::varint || field.wire == Wire::delimited) {
      append_varint(out, field.wire == Wire::varint ? field.value : field.bytes.size());
    }
    out += field.bytes;
  }
  return out;
}

ProtoMessage inner_message(const ProtoField& field) {
  return field.wire == Wire::delimited ? parse_proto(field.bytes).value_or(ProtoMessage{})
                                       : ProtoMessage{};
}

class ProtoMutator {
public:
  explicit ProtoMutator(std::uint32_t seed) : random_(seed) {}

  std::size_t below(std::size_t count) { return random_() % count; }

  /// `relatives` are fields that the same path leads to elsewhere, so they make sense here too.
  void mutate(ProtoMessage& fields, const ProtoMessage& relatives, int depth = 0) {
    if (fields.empty()) {
      fields = relatives;
      return;
    }
    ProtoField& field = fields[below(fields.size())];
    ProtoMessage inner = depth < 16 ? inner_message(field) : ProtoMessage{};
    if (!inner.empty() && below(6) != 0) {
      const ProtoMessage& cousins = below(2) == 0 ? fields : relatives;
      mutate(inner, inside_one_of(cousins, field.number), depth + 1);
      field.bytes = serialized(inner);
      return;
    }
    const auto place = fields.begin() + static_cast<std::ptrdiff_t>(below(fields.size()));
    const ProtoField relative = relatives.empty() ? field : relatives[below(relatives.size())];
    switch (below(12)) {
      case 0: fields.erase(place); break;
      case 1: fields.insert(place, 1 + below(3), ProtoField(field)); break;
      case 2: std::swap(*place, field); break;
      case 3:
      case 4: fields.insert(place, relative); break;
      case 5: field.number = below(2) == 0 ? field.number + 1 : 1 + below(600); break;
      case 6: fields.insert(place, {.number = 1 + below(64), .value = below(8)}); break;
      default: change_value(field, relative); break;
    }
  }

private:
  ProtoMessage inside_one_of(const ProtoMessage& fields, std::uint64_t number) {
    for (std::size_t start = random_(), step = 0; step < fields.size(); ++step) {
      if (const ProtoField& field = fields[(start + step) % fields.size()];
          field.number == number) {
        return inner_message(field);
      }
    }
    return {};
  }

  void change_value(ProtoField& field, const ProtoField& relative) {
    if (field.wire == Wire::varint) {
      const std::uint64_t power = std::uint64_t{1} << (below(2) == 0 ? 63 - below(2) : below(64));
      const std::uint64_t values[] = {below(8),        field.value + below(33) - 16,
                                      power,           power - 1,
                                      0 - field.value, relative.value};
      field.value = values[below(std::size(values))];
    } else if (field.wire == Wire::delimited && (field.bytes.empty() || below(2) == 0)) {
      const std::string piece = relative.bytes.substr(below(relative.bytes.size() + 1), below(8));
      field.bytes.replace(below(field.bytes.size() + 1), below(4), piece);
    } else {
      field.bytes[below(field.bytes.size())] = static_cast<char>(random_());
    }
  }

  std::minstd_rand random_;
};

}  // namespace

std::optional<std::string> mutate_proto(std::string_view message, std::string_view donor,
                                        std::uint32_t seed) {
  std::optional<ProtoMessage> fields = parse_proto(message);
  if (!fields) {
    return std::nullopt;
  }
  const ProtoMessage relatives = parse_proto(donor).value_or(*fields);
  ProtoMutator mutator(seed);
  for (std::size_t count = 1 + mutator.below(3); count > 0; --count) {
    mutator.mutate(*fields, relatives);
  }
  return serialized(*fields);
}

}  // namespace tracebraid::testing
