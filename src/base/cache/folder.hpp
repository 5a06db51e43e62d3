#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/cache/section.hpp"

namespace tracebraid::cache {

/// The user's cache folder, with one file for each key. Any number of processes may share it.
struct Folder {
  static constexpr std::string_view file_pattern = "*.tracebraid-index";

  std::string path;
  std::uint64_t limit = 0;           ///< In bytes, for all files together.
  std::uint64_t smallest_input = 0;  ///< In bytes. What is smaller is as quick to read again.

  /// As the environment says; nothing if it names no home or allows no room.
  [[nodiscard]] static std::optional<Folder> of_user();

  [[nodiscard]] std::string file_for(std::string_view key) const;
  [[nodiscard]] std::optional<Section> read(std::string_view key) const;
  /// Makes the folder if need be. False if that fails, or someone else could write to it.
  [[nodiscard]] bool prepare() const;
  /// Removes the files that were used longest ago, until the rest is within the limit.
  void evict() const;
};

}  // namespace tracebraid::cache
