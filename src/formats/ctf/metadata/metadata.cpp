#include "formats/ctf/metadata/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/ctf/limits.hpp"

namespace tracebraid::ctf {
namespace {

constexpr std::string_view left_out_code = "ctf.bad_declaration";

// More than any file holds, and far from overflowing.
constexpr std::uint64_t endless_bits = std::uint64_t{1} << 60U;

std::uint64_t capped_bits(Uint128 bits) {
  return static_cast<std::uint64_t>(std::min<Uint128>(bits, endless_bits));
}

Kind shown_kind(const FieldClass& type) {
  switch (type.shape) {
    case Shape::integer:
    case Shape::varint: return type.is_signed ? Kind::signed_integer : Kind::unsigned_integer;
    case Shape::boolean: return Kind::boolean;
    case Shape::real: return Kind::real;
    case Shape::terminated_text:
    case Shape::sized_text: return Kind::text;
    case Shape::blob: return Kind::blob;
    case Shape::structure: return Kind::structure;
    case Shape::array: return Kind::array;
    case Shape::variant: return Kind::variant;
    case Shape::optional: break;
  }
  return Kind::optional;
}

TypePtr shown_type(const FieldClass& type) {
  Type shown{.kind = shown_kind(type),
             .bits = type.bits,
             .base = type.base,
             .labels = type.labels,
             .labels_are_bits = type.labels_are_bits,
             .element = type.element ? type.element->shown : nullptr};
  for (const MemberClass& member : type.members) {
    shown.members.push_back({member.shown_name, member.type->shown});
  }
  return std::make_shared<const Type>(std::move(shown));
}

void check_sizes(const FieldClass& type) {
  if (!std::has_single_bit(type.alignment) || type.alignment > max_alignment) {
    throw MetadataError(type.place,
                        fmt::format("an alignment must be a power of two up to {}, not {}",
                                    max_alignment, type.alignment));
  }
  if (type.shape == Shape::real && type.bits != 16 && type.bits != 32 && type.bits != 64) {
    throw MetadataError(type.place, fmt::format("a floating-point number of {} bits is not "
                                                "supported, only one of 16, 32 or 64",
                                                type.bits));
  }
  if (type.bits == 0 || type.bits > 64) {
    throw MetadataError(
        type.place,
        fmt::format("an integer of {} bits is not supported, only one of 1 to 64", type.bits));
  }
}

void measure(FieldClass& type) {
  const auto take_in = [&](const FieldClass& part) {
    type.depth = std::max(type.depth, part.depth + 1);
    type.whole_bytes = type.whole_bytes && part.whole_bytes;
    if (type.shape == Shape::structure || type.shape == Shape::array) {
      type.alignment = std::max(type.alignment, part.alignment);
    }
  };
  Uint128 sum = 0;
  for (const MemberClass& member : type.members) {
    take_in(*member.type);
    sum += member.type->least_bits;
  }
  if (type.element) {
    take_in(*type.element);
  }
  const Uint128 length = type.location ? 0 : type.length;
  if (type.is_fixed_scalar()) {
    type.least_bits = type.bits;
    type.whole_bytes = type.bits % 8 == 0;
  } else if (type.shape == Shape::structure) {
    type.least_bits = capped_bits(sum);
  } else if (type.shape == Shape::array) {
    type.least_bits = capped_bits(length * type.element->least_bits);
  } else if (type.shape == Shape::sized_text || type.shape == Shape::blob) {
    type.least_bits = capped_bits(length * 8);
    type.alignment = std::max<std::uint64_t>(type.alignment, 8);
  } else if (type.shape == Shape::varint || type.shape == Shape::terminated_text) {
    type.least_bits = 8;
    type.alignment = 8;
  }
}

}  // namespace

FieldClassPtr finish(FieldClass type) {
  check_sizes(type);
  measure(type);
  if (type.depth > max_nesting) {
    throw MetadataError(type.place, fmt::format("types nest more than {} deep", max_nesting));
  }
  type.shown = shown_type(type);
  return std::make_shared<const FieldClass>(std::move(type));
}

Label make_label(std::string name, IntegerRange range, const FieldClass& type,
                 std::uint32_t place) {
  const Int128 count = Int128{1} << std::min(type.bits, 64U);
  const Int128 least = type.is_signed ? -count / 2 : 0;
  if (range.first > range.last) {
    throw MetadataError(place, fmt::format("the range of \"{}\" ends before it begins", name));
  }
  if (range.first < least || range.last >= least + count) {
    throw MetadataError(place,
                        fmt::format("the values of \"{}\" do not fit {} integer of {} bits", name,
                                    type.is_signed ? "a signed" : "an unsigned", type.bits));
  }
  return {std::move(name), static_cast<std::uint64_t>(range.first),
          static_cast<std::uint64_t>(range.last)};
}

bool Metadata::has_events() const {
  return std::ranges::any_of(streams,
                             [](const auto& entry) { return !entry.second.events.empty(); });
}

void Metadata::add_event(DataStreamClass& stream, std::uint64_t id, EventRecordClass event) {
  if (stream.events.erase(id) == 0 && !stream.disputed_ids.contains(id)) {
    stream.events.emplace(id, std::move(event));
    return;
  }
  stream.disputed_ids.insert(id);
  leave_out({event.place, fmt::format("two {} of one stream have the id {}",
                                      is_tsdl() ? "events" : "event record classes", id)});
}

void Metadata::forgive(std::uint32_t place, std::string cause) {
  remarks.push_back({Severity::damage, "ctf.metadata_flaw", place, std::move(cause),
                     "Nothing is lost by it. Correct the metadata for other readers"});
}

void Metadata::forgive_repeat(std::uint32_t place) {
  forgive(place, "this is declared twice, word for word");
}

void Metadata::leave_out(const MetadataError& error) {
  remarks.push_back({Severity::damage, std::string(left_out_code), error.place, error.what(),
                     "Events that need this declaration cannot be read until it is corrected"});
}

void Metadata::refuse_if_any_is_left_out() const {
  const auto first = std::ranges::find(remarks, left_out_code, &Remark::code);
  if (first != remarks.end()) {
    throw MetadataError(first->place, first->cause);
  }
}

std::string uuid_text(const Uuid& uuid) {
  std::string text;
  for (std::size_t index = 0; index < uuid.size(); ++index) {
    const bool dash = index == 4 || index == 6 || index == 8 || index == 10;
    text += fmt::format("{}{:02x}", dash ? "-" : "", uuid[index]);
  }
  return text;
}

}  // namespace tracebraid::ctf
