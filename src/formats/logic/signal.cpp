#include "formats/logic/signal.hpp"

#include <array>
#include <cassert>

#include "model/gap.hpp"

namespace tracebraid::logic {

Signal::Signal(std::string name, const TypePtr& value)
    : known_{.name = std::move(name),
             .fields = {{"value", value ? value : plain_type(Kind::text)}}} {
  if (value) {
    unknown_ = {.name = known_.name,
                .fields = {{"value", optional_of(value)}, {"state", plain_type(Kind::text)}}};
  }
}

TypePtr bits_type(unsigned width) {
  static const std::array<TypePtr, 64> types = [] {
    std::array<TypePtr, 64> all;
    for (unsigned bits = 1; bits <= all.size(); ++bits) {
      all[bits - 1] =
          std::make_shared<const Type>(Type{.bits = bits, .base = bits > 1 ? 16U : 10U});
    }
    return all;
  }();
  assert(width >= 1 && width <= types.size());
  return types[width - 1];
}

void Changes::set_text(std::uint32_t signal, std::string_view text) {
  if (!replace(signal, {std::hash<std::string_view>()(text), State::Kind::text})) {
    return;
  }
  const Signal& its = signals_[signal];
  const EventClass& type = its.is_numeric() ? its.unknown_ : its.known_;
  Slot* slots = batch_->add(type, 0, sample_clock, now_, error_);
  slots[0] = pack(0, 0);
  slots[type.fields.size() - 1] = batch_->store(text);
}

void Changes::add_gap(std::uint64_t lost_bytes) {
  tracebraid::add_gap(*batch_, 0, sample_clock, now_,
                      {.reason = "damaged recording", .lost_bytes = lost_bytes});
}

}  // namespace tracebraid::logic
