#include "analysis/code/ranges.hpp"

namespace tracebraid::analysis {
namespace {

std::string_view text_if_any(ValueRef optional) {
  return optional.size() != 0 ? optional[0].text() : "";
}

Isa isa_named(std::string_view name) {
  for (const Isa isa : {Isa::a32, Isa::t32, Isa::a64}) {
    if (name_of(isa) == name) {
      return isa;
    }
  }
  return Isa::other;
}

}  // namespace

std::optional<RangeTable::Slots> RangeTable::slots_of(const EventClass& type) {
  bool has_all = type.name == "range";
  const auto slot = [&](std::string_view name, Kind kind) {
    const std::optional<std::uint32_t> found = type.find(name);
    has_all = has_all && found && type.fields[*found].type->kind == kind;
    return found.value_or(0);
  };
  using enum Kind;
  const Slots slots{slot("start", unsigned_integer),
                    slot("end", unsigned_integer),
                    slot("instructions", unsigned_integer),
                    slot("taken", boolean),
                    slot("isa", text),
                    slot("function", optional),
                    slot("image", optional),
                    slot("image_address", optional)};
  return has_all ? std::optional(slots) : std::nullopt;
}

std::optional<RangeTable::Run> RangeTable::read(EventRef event) {
  const std::optional<Slots>& slots = classes_.get(event.type(), slots_of);
  if (!slots) {
    return std::nullopt;
  }
  const ValueRef in_image = event.field(slots->image_address);
  const std::uint64_t loaded_at = event.field(slots->start).as_unsigned();
  const std::uint64_t start = in_image.size() != 0 ? in_image[0].as_unsigned() : loaded_at;
  const std::uint64_t end = start + (event.field(slots->end).as_unsigned() - loaded_at);
  const std::uint64_t instructions = event.field(slots->instructions).as_unsigned();
  const std::string_view image = text_if_any(event.field(slots->image));
  const bool is_taken = event.field(slots->taken).as_unsigned() != 0;

  for (auto [known, last] = by_start_.equal_range(start); known != last; ++known) {
    const CodeRange& range = ranges_[known->second];
    if (range.span.end == end && range.instructions == instructions && range.image == image &&
        (!image.empty() || range.function == text_if_any(event.field(slots->function)))) {
      return Run{known->second, is_taken};
    }
  }
  const auto index = static_cast<std::uint32_t>(ranges_.size());
  ranges_.push_back({std::string(image),
                     std::string(text_if_any(event.field(slots->function))),
                     {start, end, isa_named(event.field(slots->isa).text())},
                     instructions});
  by_start_.emplace(start, index);
  return Run{index, is_taken};
}

}  // namespace tracebraid::analysis
