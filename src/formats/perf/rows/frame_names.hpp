#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/perf/symbols.hpp"
#include "model/batch.hpp"

namespace tracebraid::perf {

/// Names the addresses of one batch. Samples repeat few of them, so each is looked up about once.
class FrameNames {
public:
  struct Names {
    /// Without a symbol, "libc.so.6+0x29d90" with the offset in that file, or else the address.
    Slot function = 0;
    Slot image = 0;
  };

  FrameNames(const Symbols& symbols, Batch& batch) : symbols_(symbols), batch_(batch) {}

  [[gnu::always_inline]] Names at(CpuMode mode, Processes::Layout layout, std::uint64_t address) {
    const std::uint64_t where = std::uint64_t{layout.space} << 34U |
                                std::uint64_t{layout.mappings} << 2U | static_cast<unsigned>(mode);
    Known& known = known_[hash_with(where, address) >> (64 - known_bits)];
    if (known.address != address || known.where != where) [[unlikely]] {
      known = {address, where, look_up(mode, layout, address)};
    }
    return known.names;
  }

  /// `text` outlives this object, and is stored about once.
  [[gnu::always_inline]] Slot store(const std::string& text) {
    Stored& stored =
        stored_[hash_with(0, reinterpret_cast<std::uintptr_t>(&text)) >> (64 - stored_bits)];
    if (stored.text != &text) [[unlikely]] {
      stored = {&text, batch_.store(text)};
    }
    return stored.slot;
  }

private:
  static constexpr unsigned known_bits = 12;
  static constexpr unsigned stored_bits = 10;

  struct Known {
    std::uint64_t address = 0;
    std::uint64_t where = ~std::uint64_t{0};
    Names names;
  };

  struct Stored {
    const std::string* text = nullptr;
    Slot slot = 0;
  };

  Names look_up(CpuMode mode, Processes::Layout layout, std::uint64_t address);

  const Symbols& symbols_;
  Batch& batch_;
  std::vector<Known> known_{std::size_t{1} << known_bits};
  std::vector<Stored> stored_{std::size_t{1} << stored_bits};
};

}  // namespace tracebraid::perf
