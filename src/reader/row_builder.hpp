#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/bytes.hpp"
#include "model/batch.hpp"
#include "reader/names.hpp"

// Many formats declare no event classes: each event has the fields that it happens to have. So a
// row is built field by field, and its class is then looked up by the list of names and types.

namespace tracebraid {

/// A reading as rows have it.
struct RowTime {
  ClockIndex clock = no_clock;
  Reading reading{};
  std::int64_t error = 0;
};

enum class FieldType : std::uint8_t {
  unsigned_integer,
  signed_integer,
  real,
  boolean,
  text,
  blob,
  json,
  address,
};

/// The address of a name, with a FieldType in its low bits.
using ShapePart = std::uint64_t;

/// One word with the numbers of all fields and of context fields; the event's name; its fields.
using Shape = std::span<const ShapePart>;

/// All classes of a source. Safe to use from many threads.
class ClassRegistry {
public:
  [[nodiscard, gnu::always_inline]] const EventClass& find_or_add(Shape shape, std::uint64_t hash) {
    const ShapePart* known = recent_[hash >> (64 - recent_bits)].load(std::memory_order_acquire);
    // Not memcmp, whose wide loads would wait for the narrow stores that have just made `shape`.
    if (known != nullptr && std::mismatch(shape.begin(), shape.end(), known).first == shape.end())
        [[likely]] {
      return *std::bit_cast<const EventClass*>(known[shape.size()]);
    }
    return look_up(shape, hash);
  }

private:
  static constexpr unsigned recent_bits = 14;

  struct ShapedClass {
    std::vector<ShapePart> words;  // Its shape, and then the address of `type`.
    EventClass type;
  };

  const EventClass& look_up(Shape shape, std::uint64_t hash);

  std::array<std::atomic<const ShapePart*>, 1U << recent_bits> recent_{};
  std::mutex mutex_;
  std::unordered_multimap<std::uint64_t, ShapedClass> classes_;
};

/// Adds rows to one batch.
class RowBuilder {
public:
  RowBuilder(ClassRegistry& classes, NamePool& names, Batch& batch)
      : classes_(classes), names_(names), batch_(batch) {}

  [[gnu::always_inline]] void begin(Name name) {
    fields_ = contexts_ = 0;
    slots_ = batch_.slots.room(room_);
    hash_ = shape_[1] = std::bit_cast<ShapePart>(name);
  }
  /// These come before the payload.
  [[gnu::always_inline]] void context(const std::string& name, FieldType type, Slot value) {
    field(name, type, value);
    contexts_ = fields_;
  }
  /// `name` must stay where it is.
  [[gnu::always_inline]] void field(const std::string& name, FieldType type, Slot value) {
    if (fields_ == room_) [[unlikely]] {
      grow();
    }
    const ShapePart part = std::bit_cast<ShapePart>(&name) | static_cast<ShapePart>(type);
    hash_ = std::rotl(hash_, 11) + part;
    slots_[fields_] = value;
    shape_[2 + fields_++] = part;
  }
  void text(const std::string& name, std::string_view value) {
    field(name, FieldType::text, batch_.store(value));
  }
  /// A field whose JSON `write(buffer)` appends.
  template <typename Write>
  void json(const std::string& name, Write&& write) {
    const std::size_t start = batch_.bytes.size();
    write(batch_.bytes);
    field(name, FieldType::json, pack(start, batch_.bytes.size() - start));
  }

  [[gnu::always_inline]] void finish(std::uint32_t stream, RowTime time) {
    shape_[0] = ShapePart{fields_} << 32U | contexts_;
    const EventClass& type =
        classes_.find_or_add({shape_.data(), fields_ + 2}, hash_ * hash_multiplier);
    Row& row = *batch_.rows.extend(1);
    row.type = &type;
    row.reading = time.reading;
    row.time = no_time;
    row.error = time.error;
    row.clock = time.clock;
    row.stream = stream;
    row.first_slot = static_cast<std::uint32_t>(batch_.slots.size());
    batch_.slots.commit(slots_ + fields_);
  }

  [[nodiscard]] const std::string& name(std::string_view text) { return *names_(text); }
  [[nodiscard]] NameCache& names() { return names_; }
  [[nodiscard]] Batch& batch() { return batch_; }

private:
  void grow();

  ClassRegistry& classes_;
  NameCache names_;
  Batch& batch_;

  // The row that is being built. Its slots lie in the batch's spare room until `finish`.
  std::uint32_t room_ = 32;
  std::uint32_t fields_ = 0;
  std::uint32_t contexts_ = 0;
  std::vector<ShapePart> shape_ = std::vector<ShapePart>(room_ + 2);
  Slot* slots_ = nullptr;
  std::uint64_t hash_ = 0;
};

}  // namespace tracebraid
