#include "reader/row_builder.hpp"

#include <algorithm>

namespace tracebraid {
namespace {

static_assert(static_cast<int>(FieldType::json) == static_cast<int>(Kind::json));

TypePtr type_of_field(FieldType type) {
  return type == FieldType::address ? address_type() : plain_type(static_cast<Kind>(type));
}

EventClass class_of_shape(Shape shape) {
  constexpr ShapePart type_bits = 7;
  static_assert(alignof(std::string) > type_bits &&
                static_cast<ShapePart>(FieldType::address) <= type_bits);
  EventClass type{.name = *std::bit_cast<Name>(shape[1])};
  type.fields.reserve(shape.size() - 2);
  for (const ShapePart part : shape.subspan(2)) {
    type.fields.push_back({*std::bit_cast<Name>(part & ~type_bits),
                           type_of_field(static_cast<FieldType>(part & type_bits)),
                           type.fields.size() < static_cast<std::uint32_t>(shape[0])
                               ? Scope::event
                               : Scope::payload});
  }
  return type;
}

}  // namespace

const EventClass& ClassRegistry::look_up(Shape shape, std::uint64_t hash) {
  const std::scoped_lock lock(mutex_);
  const auto [first, last] = classes_.equal_range(hash);
  auto entry = std::find_if(first, last, [&](const auto& known) {
    return std::mismatch(shape.begin(), shape.end(), known.second.words.begin()).first ==
           shape.end();
  });
  if (entry == last) {
    entry =
        classes_.emplace(hash, ShapedClass{{shape.begin(), shape.end()}, class_of_shape(shape)});
    entry->second.words.push_back(std::bit_cast<ShapePart>(&entry->second.type));
  }
  recent_[hash >> (64 - recent_bits)].store(entry->second.words.data(), std::memory_order_release);
  return entry->second.type;
}

void RowBuilder::grow() {
  // A buffer that grows takes along only what is committed.
  const std::size_t first = batch_.slots.size();
  batch_.slots.commit(slots_ + fields_);
  slots_ = batch_.slots.room(room_) - fields_;
  batch_.slots.truncate(first);
  room_ *= 2;
  shape_.resize(room_ + 2);
}

}  // namespace tracebraid
