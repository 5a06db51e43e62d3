// A window needs the reaches that cross its two edges. They are kept in blocks of about the same
// length and time, so few blocks of each length lie across any one time.

#include "formats/perfetto/write/cut/kept_survey.hpp"

#include <array>
#include <bit>

#include "base/cache/packing.hpp"

namespace tracebraid::perfetto::relay {
namespace {

constexpr std::size_t reach_block_bytes = std::size_t{16} * 1024;
constexpr unsigned bits_in_a_length = 3;

/// The last block of the section.
struct SurveyContents {
  std::vector<TimeSpan> spans;  ///< By block.
  Outline outline;
};

// They wrap, since a reach may last for ever.
std::int64_t step_between(std::uint64_t from, std::uint64_t to) {
  return static_cast<std::int64_t>(to - from);
}
template <typename T>
T stepped(T from, std::int64_t step) {
  return static_cast<T>(static_cast<std::uint64_t>(from) + static_cast<std::uint64_t>(step));
}

class ReachWriter {
public:
  explicit ReachWriter(const cache::Index& index) : section_(index) {}

  void add(const Reach& reach) {
    if (!section_.is_on()) {
      return;
    }
    const TimeSpan span = reach.span();
    const auto length = static_cast<std::uint64_t>(step_between(span.first, span.last));
    Block& block = blocks_[std::bit_width(length) / bits_in_a_length];
    block.bytes(step_between(block.last.time, reach.time),
                step_between(reach.time, reach.as_far_as),
                step_between(block.last.item.position, reach.item.position), reach.item.index);
    block.last = reach;
    block.span = {std::min(block.span.first, span.first), std::max(block.span.last, span.last)};
    if (block.bytes.bytes().size() >= reach_block_bytes) {
      end(block);
    }
  }

  void commit(const Outline& outline) {
    if (section_.is_on()) {
      std::ranges::for_each(blocks_, [&](Block& block) { end(block); });
      section_.add_block(cache::packed(spans_, outline));
      section_.commit();
    }
  }

private:
  struct Block {
    cache::Packer<> bytes;
    Reach last;
    TimeSpan span{end_of_time, no_time};
  };

  void end(Block& block) {
    section_.add_block(block.bytes.bytes());
    spans_.push_back(block.span);
    block = Block();
  }

  cache::SectionWriter section_;
  std::array<Block, 64 / bits_in_a_length + 1> blocks_;  // By length.
  std::vector<TimeSpan> spans_;
};

void read_reaches(std::string_view block, const TakeReach& take_reach) {
  Reach reach;
  for (cache::Unpacker in(block); !in.is_at_end(); take_reach(reach)) {
    reach.time = stepped(reach.time, in.next<std::int64_t>());
    reach.as_far_as = stepped(reach.time, in.next<std::int64_t>());
    reach.item.position = stepped(reach.item.position, in.next<std::int64_t>());
    in(reach.item.index);
  }
}

std::optional<Outline> recall_survey(const cache::Index& index, TimeSpan window,
                                     const TakeReach& take_reach) {
  const std::optional<cache::Section> section = index.read();
  const std::optional<std::string> last = section ? section->last_block() : std::nullopt;
  SurveyContents contents;
  if (!section || !last || !cache::unpack(*last, cache::NoLinks(), contents)) {
    return std::nullopt;
  }
  for (std::size_t number = 0; number < contents.spans.size(); ++number) {
    if (const TimeSpan span = contents.spans[number];
        span.contains(window.first) || span.contains(window.last)) {
      const std::optional<std::string> block = section->block(number);
      if (!block) {
        return std::nullopt;
      }
      read_reaches(*block, take_reach);
    }
  }
  return std::move(contents.outline);
}

}  // namespace

Surroundings find_surroundings(const Relay& relay, TimeSpan window) {
  Surroundings found;
  const auto take_reach = [&](const Reach& reach) {
    if (reach.enters(window)) {
      found.reaches.push_back(reach);
    }
  };
  const cache::Index index = relay.braid().index().with(cache::packed("cut", relay.number()));
  if (std::optional<Outline> kept = recall_survey(index, window, take_reach)) {
    found.outline = std::move(*kept);
    return found;
  }
  ReachWriter writer(index);
  found.outline = survey(relay, [&](const Reach& reach) {
    take_reach(reach);
    writer.add(reach);
  });
  writer.commit(found.outline);
  return found;
}

}  // namespace tracebraid::perfetto::relay
