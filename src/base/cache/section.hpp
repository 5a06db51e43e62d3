#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The layout of one file of the index:
//
//   block ... block   contents   size and checksum of the contents, 8 bytes each
//
// The contents are the whole key, and the place and checksum of each block. So a reader checks all
// that it uses and reads nothing else, and a file under another's name is not mistaken for that.

namespace tracebraid::cache {

[[nodiscard]] std::uint64_t checksum(std::string_view bytes);

struct BlockPlace {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

/// What follows the blocks.
[[nodiscard]] std::string section_tail(std::string_view key, const std::vector<BlockPlace>& blocks);

/// Numbered blocks of bytes. Safe to use from many threads.
class Section {
public:
  /// Gives so many bytes from an offset on, or fewer if it cannot.
  using Read = std::function<std::string(std::uint64_t offset, std::size_t size)>;

  /// Nothing unless the file has this key and at least one block. `on_damage` hears of a block that
  /// turns out not to be what was written.
  [[nodiscard]] static std::optional<Section> open(Read read, std::uint64_t file_size,
                                                   std::string_view key,
                                                   std::function<void()> on_damage = nullptr);

  [[nodiscard]] std::size_t size() const { return blocks_.size(); }
  /// Nothing if it is damaged, or there is no such block.
  [[nodiscard]] std::optional<std::string> block(std::size_t number) const;
  [[nodiscard]] std::optional<std::string> last_block() const { return block(size() - 1); }

private:
  Section() = default;

  Read read_;
  std::function<void()> on_damage_;
  std::vector<BlockPlace> blocks_;
};

}  // namespace tracebraid::cache
