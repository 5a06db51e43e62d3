#include "base/cache/section.hpp"

#include <array>

#include "base/cache/packing.hpp"

namespace tracebraid::cache {
namespace {

constexpr std::size_t trailer_size = 2 * sizeof(std::uint64_t);

std::optional<std::string> read_checked(const Section::Read& read, const BlockPlace& place) {
  std::string bytes = read(place.offset, place.size);
  const bool is_intact = bytes.size() == place.size && checksum(bytes) == place.checksum;
  return is_intact ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace

/// Any good hash will do, as only the build that wrote a section reads it.
std::uint64_t checksum(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

std::string section_tail(std::string_view key, const std::vector<BlockPlace>& blocks) {
  std::string tail = packed(key, blocks);
  const std::array<std::uint64_t, 2> trailer{tail.size(), checksum(tail)};
  return tail.append(reinterpret_cast<const char*>(trailer.data()), trailer_size);
}

std::optional<Section> Section::open(Read read, std::uint64_t file_size, std::string_view key,
                                     std::function<void()> on_damage) {
  const std::string trailer =
      file_size < trailer_size ? "" : read(file_size - trailer_size, trailer_size);
  if (trailer.size() != trailer_size) {
    return std::nullopt;
  }
  const auto contents_size = load_little<std::uint64_t>(trailer.data());
  if (contents_size > file_size - trailer_size) {
    return std::nullopt;
  }
  const std::uint64_t end = file_size - trailer_size - contents_size;
  const std::optional<std::string> contents =
      read_checked(read, {end, contents_size, load_little<std::uint64_t>(&trailer[8])});

  Section section;
  std::string_view stated_key;
  const auto is_inside = [end](const BlockPlace& block) {
    return block.offset <= end && block.size <= end - block.offset;
  };
  if (!contents || !unpack(*contents, NoLinks(), stated_key, section.blocks_) ||
      stated_key != key || section.blocks_.empty() ||
      !std::ranges::all_of(section.blocks_, is_inside)) {
    return std::nullopt;
  }
  section.read_ = std::move(read);
  section.on_damage_ = std::move(on_damage);
  return section;
}

std::optional<std::string> Section::block(std::size_t number) const {
  std::optional<std::string> bytes =
      number < blocks_.size() ? read_checked(read_, blocks_[number]) : std::nullopt;
  if (!bytes && on_damage_) {
    on_damage_();
  }
  return bytes;
}

}  // namespace tracebraid::cache
