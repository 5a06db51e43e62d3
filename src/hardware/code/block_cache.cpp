#include "hardware/code/block_cache.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace tracebraid::coresight {
namespace {

// There is a cache for each core and thread. A few may grow large enough for a large program, but
// not a hundred at once.
constexpr std::size_t blocks_for_each_cache = 120'000;
constexpr std::size_t shared_bytes = std::size_t{128} << 20U;
std::atomic<std::size_t> blocks_beyond_their_own;

}  // namespace

BlockCache::BlockCache(const Memory& memory, const BlockRules& rules)
    : memory_(memory), rules_(rules), reader_(memory) {
  clear();
  select({});
}

BlockCache::~BlockCache() { blocks_beyond_their_own -= borrowed_; }

void BlockCache::select(const Context& context) {
  const auto entry =
      views_.try_emplace(memory_.view(context), static_cast<std::uint32_t>(views_.size())).first;
  seen_ = &entry->first;
  view_ = entry->second;
}

/// `ahead` holds bytes from `place` on, or none, and is moved past the instruction.
std::optional<Instruction> BlockCache::fetch(Place place, Bytes& ahead) {
  std::uint32_t word = 0;
  std::size_t known = 0;
  if (ahead.size() >= sizeof word) {
    word = load_little<std::uint32_t>(ahead.data());
    known = sizeof word;
  } else {
    // An instruction may lie across two pages or two dumps, or end where the memory ends.
    for (; known < sizeof word; ++known) {
      const Bytes byte = reader_.read(*seen_, place.address + known);
      if (byte.empty()) {
        break;
      }
      word |= std::uint32_t{byte[0]} << (8 * known);
    }
    ahead = reader_.read(*seen_, place.address);
  }

  Instruction instruction;
  switch (place.isa) {
    case Isa::a32: instruction = classify_a32(word, place.address, rules_.waypoints); break;
    case Isa::a64: instruction = classify_a64(word, place.address, rules_.waypoints); break;
    case Isa::t32:
      instruction =
          classify_t32(static_cast<std::uint16_t>(word), static_cast<std::uint16_t>(word >> 16U),
                       place.address, rules_.waypoints);
      break;
    case Isa::other: return std::nullopt;
  }
  if (instruction.size > known) {
    return std::nullopt;
  }
  ahead = ahead.subspan(std::min<std::size_t>(instruction.size, ahead.size()));
  return instruction;
}

std::optional<Instruction> BlockCache::instruction_at(Place place) {
  Bytes ahead = reader_.read(*seen_, place.address);
  return fetch(place, ahead);
}

Block BlockCache::walk(Place place, const WalkLimit& limit) {
  constexpr std::uint64_t longest_walk = 1U << 20U;

  const Memory::Named named = named_at(place.address);
  Block block{.function = named.function, .start = place, .end = place.address, .view = view_};
  block.starts_function = block.function != no_function && named.entry == place.address;
  const std::uint64_t longest = limit.at_waypoint ? rules_.longest : longest_walk;
  Bytes ahead = reader_.read(*seen_, place.address);
  while (block.end - place.address < limit.bytes && block.instructions < limit.instructions) {
    if (block.end - place.address > longest) {
      block.ending = Block::End::too_long;
      break;
    }
    const std::optional<Instruction> instruction = fetch(block.after(), ahead);
    if (!instruction) {
      block.ending = place.isa == Isa::other ? Block::End::unknown_isa : Block::End::missing_memory;
      break;
    }
    block.last = *instruction;
    block.end += instruction->size;
    ++block.instructions;
    if (limit.at_waypoint && instruction->waypoint != Waypoint::none) {
      break;
    }
  }
  block.last_function = function_at(block.end - 1);
  return block;
}

Block* BlockCache::add(Place place) {
  WalkLimit limit;
  if (rules_.single_instructions) {
    limit.instructions = 1;
  }
  blocks_.push_back(walk(place, limit));
  if (2 * blocks_.size() > table_.size()) {
    table_.assign(4 * table_.size(), nullptr);
    for (Block& block : blocks_) {
      insert(block);
    }
  } else {
    insert(blocks_.back());
  }
  return &blocks_.back();
}

void BlockCache::insert(Block& block) {
  std::size_t slot = slot_of(block.start.address, block.view);
  while (table_[slot] != nullptr) {
    slot = (slot + 1) & (table_.size() - 1);
  }
  table_[slot] = &block;
}

bool BlockCache::make_room() {
  const std::size_t needed = blocks_.size() - std::min(blocks_.size(), blocks_for_each_cache);
  const std::size_t more = needed - std::exchange(borrowed_, needed);
  return more == 0 || (blocks_beyond_their_own += more) * sizeof(Block) <= shared_bytes;
}

void BlockCache::clear() {
  blocks_beyond_their_own -= std::exchange(borrowed_, 0);
  blocks_.clear();
  table_.assign(1024, nullptr);
}

}  // namespace tracebraid::coresight
