#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/diagnostics.hpp"
#include "hardware/code/block_cache.hpp"
#include "model/batch.hpp"

namespace tracebraid::coresight {

/// Where an instruction comes from, as the values of fields in one batch.
struct SourceSlots {
  Slot file = 0;  ///< Like `line`: of the instruction, in the innermost inlined function.
  Slot line = 0;
  Slot inlined = 0;
  Slot outer_file = 0;  ///< Like `outer_line`: in the function that is not inlined.
  Slot outer_line = 0;
  Slot image = 0;
  Slot image_address = 0;
};

/// Looks each address up in the DWARF once, and stores what it found once in each batch.
class SourcePlaces {
public:
  explicit SourcePlaces(const BlockCache& code) : code_(code) {}

  void begin_batch(Batch& batch);
  /// In the context that the code has selected. Valid until the next call.
  [[nodiscard]] const SourceSlots& at(std::uint64_t address) {
    const Key key{address, code_.view()};
    Recent& recent = recent_[address * hash_multiplier >> (64 - recent_bits)];
    if (recent.key != key || recent.batch != batch_serial_) [[unlikely]] {
      recent = {key, batch_serial_, find(key)};
    }
    return recent.slots;
  }
  /// Tells of DWARF that could not be read.
  void report(Diagnostics& diagnostics) const;

private:
  struct Key {
    std::uint64_t address;
    std::uint32_t view;

    bool operator==(const Key&) const = default;
    struct Hash {
      std::size_t operator()(const Key& key) const {
        return key.address ^ key.view * hash_multiplier;
      }
    };
  };

  struct Known {
    Memory::Located located;
    std::vector<SourceFrame> frames;
    std::uint64_t batch = 0;  ///< The serial number of the batch that `slots` are for.
    SourceSlots slots;
  };

  /// In front of `known_`, whose look-up would take as long as all the rest of a call's row.
  struct Recent {
    Key key{};
    std::uint64_t batch = 0;
    SourceSlots slots;
  };
  static constexpr unsigned recent_bits = 9;

  [[nodiscard]] SourceSlots find(Key key);
  [[nodiscard]] SourceSlots store(const Known& known);
  [[nodiscard]] Slot store_text(std::string_view text);
  [[nodiscard]] Slot store_one(Slot value);

  const BlockCache& code_;
  Batch* batch_ = nullptr;
  std::uint64_t batch_serial_ = 0;
  std::vector<Recent> recent_{1U << recent_bits};
  std::unordered_map<Key, Known, Key::Hash> known_;
  std::unordered_map<const char*, Slot> texts_in_batch_;
  std::set<const DebugInfo*> consulted_;
};

}  // namespace tracebraid::coresight
