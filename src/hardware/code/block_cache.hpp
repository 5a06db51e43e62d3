#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "base/bytes.hpp"
#include "hardware/code/memory.hpp"
#include "hardware/isa/instruction.hpp"

namespace tracebraid::coresight {

/// Instructions that run one after the other. Only the last may branch.
struct Block {
  /// Why there is no more of it.
  enum class End : std::uint8_t { complete, missing_memory, too_long, unknown_isa };

  /// What taking the last instruction does, where that is known to be all that there is to record.
  enum class Shortcut : std::uint8_t { none, call, indirect_call, function_return };

  /// By whether the last instruction is taken: the block that follows, where it is known and going
  /// there leaves nothing to record. Most of a trace is followed through these alone.
  Block* quiet[2] = {};
  std::uint32_t instructions = 0;
  FunctionId function = no_function;  ///< That holds `start`.
  /// The block that followed last time, quietly or not.
  Block* next[2] = {};
  Place start;
  std::uint64_t end = 0;  ///< The address after the last instruction.
  Instruction last;
  FunctionId last_function = no_function;  ///< That holds the last instruction.
  std::uint32_t view = 0;
  End ending = End::complete;
  Shortcut shortcut = Shortcut::none;
  bool starts_function = false;

  [[nodiscard]] Place after() const { return {end, start.isa}; }
  [[nodiscard]] std::uint64_t last_address() const { return end - last.size; }
};

/// Where a walk through the code ends, if the memory does not end first.
struct WalkLimit {
  bool at_waypoint = true;
  /// On reaching or passing the address this far from the start.
  std::uint64_t bytes = std::numeric_limits<std::uint64_t>::max();
  std::uint32_t instructions = std::numeric_limits<std::uint32_t>::max();
};

/// How a protocol cuts code into the blocks that its atoms stand for.
struct BlockRules {
  WaypointRules waypoints;
  bool single_instructions = false;  ///< An atom for every instruction, as in ETMv3.
  /// A longer way to the next waypoint means that the code is not what ran.
  std::uint32_t longest = 1U << 16U;
};

/// Remembers the way from each address to its next waypoint, so that code is classified once.
/// For one thread.
class BlockCache {
public:
  BlockCache(const Memory& memory, const BlockRules& rules);
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache();

  /// Chooses the images that the other members read.
  void select(const Context& context);

  /// The block from `place` to the next waypoint. It stays where it is until `clear`.
  [[nodiscard]] Block* at(Place place) {
    for (std::size_t slot = slot_of(place.address, view_);;
         slot = (slot + 1) & (table_.size() - 1)) {
      Block* block = table_[slot];
      if (block == nullptr) {
        return add(place);
      }
      if (block->start == place && block->view == view_) {
        return block;
      }
    }
  }

  /// A block that ends elsewhere. It is not remembered.
  [[nodiscard]] Block walk(Place place, const WalkLimit& limit);
  [[nodiscard]] std::optional<Instruction> instruction_at(Place place);
  [[nodiscard]] FunctionId function_at(std::uint64_t address) const {
    return named_at(address).function;
  }
  [[nodiscard]] Memory::Named named_at(std::uint64_t address) const {
    return memory_.named_at(*seen_, address);
  }
  [[nodiscard]] Memory::Located locate(std::uint64_t address) const {
    return memory_.locate(*seen_, address);
  }
  /// Stands for what is selected: the same number, the same code.
  [[nodiscard]] std::uint32_t view() const { return view_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }

  /// Claims the memory of the blocks that were added. False if there is none: `clear` is then due.
  [[nodiscard]] bool make_room();
  void clear();

private:
  [[nodiscard]] std::size_t slot_of(std::uint64_t address, std::uint32_t view) const {
    return ((address + view) * hash_multiplier >> 32U) & (table_.size() - 1);
  }
  Block* add(Place place);
  void insert(Block& block);
  [[nodiscard]] std::optional<Instruction> fetch(Place place, Bytes& ahead);

  const Memory& memory_;
  BlockRules rules_;
  MemoryReader reader_;
  std::map<Memory::View, std::uint32_t> views_;
  const Memory::View* seen_ = nullptr;
  std::uint32_t view_ = 0;
  std::deque<Block> blocks_;
  std::vector<Block*> table_;  ///< Open addressing, at most half full.
  std::size_t borrowed_ = 0;   ///< Blocks, of the room that all caches share.
};

}  // namespace tracebraid::coresight
